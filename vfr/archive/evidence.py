"""The little that an index keeps of a clip's tracks."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from vfr.pipeline.crop import from_snapshot, measured, quality, to_snapshot
from vfr.pipeline.describe import describe
from vfr.pipeline.gather import most_varied
from vfr.pipeline.join import Group, join
from vfr.pipeline.recipe import Recipe
from vfr.records import Box, Face, Floats, Snapshot, Track
from vfr.store.index import Kept, Presence
from vfr.vectors import unit

_CROPS_OF_A_PERSON = 8
_TRAIL_STEP_SECONDS = 0.4
_CODE_LENGTH = 128
_FACE_IN_PORTRAIT = 0.7

# One person's tracks in one clip.
Tracks = Sequence[Kept]


def condensed(tracks: Sequence[Track], recipe: Recipe) -> list[Tracks]:
    """A clip's tracks by person, each person with a few varied crops."""
    people: list[Tracks] = []
    for group in join(tracks, recipe):
        samples = [sample for track in group.tracks for sample in track.samples]
        chosen = most_varied(samples, _CROPS_OF_A_PERSON)
        people.append(
            [
                Kept(
                    _slim(track),
                    tuple(to_snapshot(s.crop, s.time) for s in track.samples if s in chosen),
                )
                for track in group.tracks
            ]
        )
    return people


def redescribed(kept: Tracks, recipe: Recipe) -> list[Tracks]:
    """A clip's tracks by person, from their crops. Those that `recipe` cannot see are left out."""
    crops: dict[Track, tuple[Snapshot, ...]] = {}
    for each in kept:
        placed = _placed(each.crops, recipe)
        if seen := placed or _placed([_from_portrait(each.track)], recipe):
            _, looks = describe(recipe, [from_snapshot(snapshot) for snapshot in seen])
            look = np.average(looks, axis=0, weights=[quality(s.face) for s in seen])
            crops[replace(each.track, look=look.astype(np.float32))] = placed
    return [
        [Kept(_slim(track), crops[track]) for track in group.tracks]
        for group in join(list(crops), recipe)
    ]


def faces_to_enrol(kept: Tracks, recipe: Recipe) -> Sequence[Snapshot]:
    """The crops, or for a brief face in a long clip, which has none, the portraits."""
    return [crop for each in kept for crop in each.crops] or _placed(
        [_from_portrait(each.track) for each in kept[:_CROPS_OF_A_PERSON]], recipe
    )


def presence_of(kept: Tracks, fingerprint: str) -> Presence:
    group = Group(tuple(each.track for each in kept))
    time, x, y = min(track.trail[0, :3].tolist() for track in group.tracks)
    # By content, time and place, so that it is the same in any index of this clip.
    key = hashlib.sha256(f"{fingerprint} {time:.2f} {x:.0f} {y:.0f}".encode()).hexdigest()[:12]
    seconds = sum(max(track.end - track.start, 0.0) for track in group.tracks)
    return Presence(key, seconds, group.look, codes_of(group.look), tuple(kept))


def codes_of(looks: Floats) -> Floats:
    """Looks in few values, with their lengths and nearly their angles (Johnson-Lindenstrauss)."""
    if looks.shape[-1] <= _CODE_LENGTH:
        return looks
    return unit(looks @ _signs(looks.shape[-1])) * np.linalg.norm(looks, axis=-1, keepdims=True)


@cache
def _signs(rows: int) -> Floats:
    """From a hash, because NumPy does not promise the same random numbers in every version."""
    noise = hashlib.shake_128(b"vfr").digest(rows * _CODE_LENGTH // 8)
    bits = np.unpackbits(np.frombuffer(noise, np.uint8))
    return bits.reshape(rows, _CODE_LENGTH).astype(np.float32) * 2 - 1


def _slim(track: Track) -> Track:
    _, firsts = np.unique((track.trail[:, 0] - track.start) // _TRAIL_STEP_SECONDS, True)
    trail = track.trail[np.union1d(firsts, len(track.trail) - 1)]
    return replace(track, trail=trail, look=track.look.astype(np.float16), samples=(), scores=None)


def _placed(snapshots: Sequence[Snapshot], recipe: Recipe) -> tuple[Snapshot, ...]:
    """Those in which the recipe's detector sees the face, with it placed as that detector would."""
    crops = ((each, measured(from_snapshot(each), recipe.detector)) for each in snapshots)
    return tuple(replace(each, face=crop.face) for each, crop in crops if crop)


def _from_portrait(track: Track) -> Snapshot:
    whole = Snapshot(track.portrait, Face(Box(0, 0, 1, 1)), track.start)
    side = len(from_snapshot(whole).image)
    return replace(whole, face=Face(Box.around((side / 2, side / 2), _FACE_IN_PORTRAIT * side)))

"""The little that an index keeps of a clip's tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from vfr.features.templates import clustered
from vfr.gallery.enrolment import conditions_of
from vfr.gallery.recipe import Recipe
from vfr.pipeline.accumulate import most_varied
from vfr.pipeline.crop import from_snapshot, placed, quality, to_snapshot
from vfr.records import Box, Face, Snapshot, Track
from vfr.store.index import Kept
from vfr.vectors import evenly

_CROPS_OF_A_PERSON = 8
_TRAJECTORY_STEP_SECONDS = 0.4
_FACE_IN_PORTRAIT = 0.7


def with_crops(tracks: Sequence[Track], recipe: Recipe) -> tuple[Track, ...]:
    """A few varied crops of each person, in place of the samples."""

    def packed(own: Sequence[Track]) -> Iterator[Track]:
        chosen = most_varied([each for track in own for each in track.samples], _CROPS_OF_A_PERSON)
        for track in own:
            crops = tuple(to_snapshot(s.crop, s.time) for s in track.samples if s in chosen)
            yield replace(track, samples=(), crops=crops)

    # Whether a track is a face may yet be settled by another piece of its clip.
    people = recipe.linker.link([replace(each, is_face=True) for each in tracks])
    crops = {track.number: track.crops for each in people for track in packed(each.tracks)}
    return tuple(replace(each, samples=(), crops=crops[each.number]) for each in tracks)


def condensed(tracks: Sequence[Track], recipe: Recipe) -> list[Kept]:
    """A clip's tracks by person, each person with a few of their crops."""

    def kept(own: Sequence[Track]) -> Kept:
        crops = [each for track in own for each in track.crops]
        chosen = {crops[at] for at in evenly(len(crops), _CROPS_OF_A_PERSON)}
        return {_slim(track): tuple(filter(chosen.__contains__, track.crops)) for track in own}

    return [kept(cluster.tracks) for cluster in recipe.linker.link(tracks)]


def redescribed(kept: Kept, recipe: Recipe, *, is_photo: bool) -> list[Kept]:
    """A clip's tracks by person, from their crops. Those that `recipe` cannot see are left out."""
    tracks = []
    for track, snapshots in kept.items():
        usable = placed(snapshots, recipe.detector)
        if seen := usable or placed([_from_portrait(track)], recipe.detector):
            _, rows = recipe.front_end.describe(list(map(from_snapshot, seen)), stills=is_photo)
            # The crops are a few of its faces, and stand for them all.
            weights = np.array([quality(each.face) for each in seen])
            weights *= track.weight / weights.sum()
            template = clustered(rows, weights, conditions_of(seen, recipe))
            tracks.append(replace(track, template=template, crops=usable))
    return [{_slim(t): t.crops for t in each.tracks} for each in recipe.linker.link(tracks)]


def faces_to_enrol(kept: Kept, recipe: Recipe) -> Sequence[Snapshot]:
    """The crops, or for a brief face in a long clip, which has none, the portraits."""
    portraits = map(_from_portrait, list(kept)[:_CROPS_OF_A_PERSON])
    return [crop for own in kept.values() for crop in own] or placed(portraits, recipe.detector)


def _slim(track: Track) -> Track:
    rows = track.trajectory
    _, firsts = np.unique((rows[:, 0] - track.start) // _TRAJECTORY_STEP_SECONDS, True)
    rows = rows[np.union1d(firsts, len(rows) - 1)]
    return replace(track, trajectory=rows, crops=(), scores=None, context=None)


def _from_portrait(track: Track) -> Snapshot:
    whole = Snapshot(track.portrait, Face(Box(0, 0, 1, 1)), track.start)
    side = len(from_snapshot(whole).image)
    return replace(whole, face=Face(Box.around((side / 2, side / 2), _FACE_IN_PORTRAIT * side)))

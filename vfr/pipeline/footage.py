"""Run a whole clip through the chain."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from vfr.media import open_clip
from vfr.paths import Progress
from vfr.pipeline.chain import Chain
from vfr.pipeline.gather import Score, gather, most_varied
from vfr.pipeline.recipe import Recipe
from vfr.records import Frame, Track

# Frames examined a second. A cut is then placed within 0.2 s.
_RATE = 7.5


@dataclass(frozen=True, eq=False)
class Footage:
    """All that later stages need of a clip."""

    path: Path
    is_photo: bool
    size: tuple[int, int]
    duration: float
    damage: str | None
    tracks: tuple[Track, ...]
    start_offset: float
    checksum: str | None


def examine(
    path: Path,
    recipe: Recipe,
    *,
    score: Score | None = None,
    keep: int = 0,
    keep_in_all: int | None = None,
    every_frame: bool = False,
    sparseness: float = 1.0,
    progress: Progress | None = None,
) -> Footage:
    """Find the tracks of a video, a photo or a folder of frames.

    Each keeps up to `keep` samples, or its share by weight of `keep_in_all` if that is less.
    """
    clip = open_clip(path)
    stills = clip.is_photo or clip.stills
    every_frame |= recipe.options.as_published

    def frames() -> Iterator[Frame]:
        with closing(clip.frames(None if every_frame or stills else _RATE)) as source:
            for frame in source:
                if progress and clip.expected_duration:
                    progress(path, min(frame.time / clip.expected_duration, 0.99))
                yield frame

    stretches = Chain(recipe, stills=stills, sparseness=0 if every_frame else sparseness).run(
        frames()
    )
    tracks: list[Track] = []
    for track in gather(stretches, score=score, fusion=recipe.options.fusion, keep=keep):
        tracks.append(track)
        if keep_in_all and sum(len(each.samples) for each in tracks) > 2 * keep_in_all:
            share = keep_in_all / sum(each.weight for each in tracks)
            tracks = [_thinned(each, round(each.weight * share)) for each in tracks]
    facts = clip.is_photo, clip.size, clip.duration, clip.damage
    return Footage(path, *facts, tuple(tracks), clip.start_offset, clip.checksum)


def _thinned(track: Track, most: int) -> Track:
    return replace(track, samples=tuple(most_varied(track.samples, most)))

"""Presences as the identifications that every output form takes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from vfr.archive.search import Hit
from vfr.records import Track
from vfr.results import Appearance, Identification, Reason
from vfr.store.index import Tables

# As in `identify`, a shorter break within one shot does not end an appearance.
_LONGEST_BREAK = 2.0


class Answers:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._problems = tables, tables.problems()

    def all(self, hits: Iterable[Hit]) -> list[Identification]:
        """The files with hits, then the others in which the person may be all the same."""
        found = self._files(hits)
        listed = {result.source for result in found}
        return found + [
            Identification(path, "error" if clip is None else "partial", problem)
            for path, (clip, problem) in self._problems.items()
            if path not in listed
        ]

    def nameless(self, presences: Iterable[int], label: str) -> list[Identification]:
        tracks = self._tables.tracks
        hits = (Hit(each, tracks(each), (), Reason.NO_MATCH) for each in presences)
        return self._files(hits, label)

    def _files(self, hits: Iterable[Hit], label: str | None = None) -> list[Identification]:
        """A result a file, in the order of its first hit."""
        by_clip: dict[int, list[Hit]] = {}
        for hit in hits:
            by_clip.setdefault(self._tables.clip_of(hit.presence), []).append(hit)
        return [result for clip, own in by_clip.items() for result in self._of(clip, own, label)]

    def _of(self, clip: int, hits: Sequence[Hit], label: str | None) -> Iterator[Identification]:
        content, best = self._tables.content(clip), hits[0]
        found = (_appearance(run, hit, label) for hit in hits for run in _runs(hit.tracks))
        in_order = sorted(found, key=lambda each: (each.start, each.trail[0, 1]))
        appearances = tuple(replace(each, track=n) for n, each in zip(count(1), in_order))
        for path in self._tables.paths(clip):
            _, problem = self._problems.get(path, (clip, None))
            yield Identification(
                path,
                "partial" if problem else "ok",
                problem,
                content.duration,
                content.size,
                None if best.doubt else best.candidates[0].name,
                best.doubt,
                best.candidates,
                appearances,
                content.start_offset,
            )


def _runs(tracks: Sequence[Track]) -> list[list[Track]]:
    runs: list[list[Track]] = []
    for track in sorted(tracks, key=lambda track: track.start):
        last = runs[-1][-1] if runs else None
        if last and last.shot == track.shot and track.start - last.end <= _LONGEST_BREAK:
            runs[-1].append(track)
        else:
            runs.append([track])
    return runs


def _appearance(run: Sequence[Track], hit: Hit, label: str | None) -> Appearance:
    best = max(run, key=lambda track: track.weight)
    first = hit.candidates[0] if hit.candidates else None
    name = first.name if first else None
    return Appearance(
        track=0,
        name=None if hit.doubt else name,
        label=label or f"{name}{'?' if hit.doubt else ''}",
        start=run[0].start,
        end=run[-1].end,
        score=first.score if first else 0.0,
        confidence=first.confidence if first else None,
        reason=hit.doubt,
        candidates=hit.candidates,
        trail=np.concatenate([track.trail for track in run]),
        portrait=best.portrait,
        look=best.look.astype(np.float32),
    )

"""Join the finished tracks of one person, and pick a clip's main subject."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vfr.pipeline.recipe import Recipe
from vfr.records import Floats, Track
from vfr.unknown import calibration_for, pair_cues
from vfr.unknown.cues import closeness

# The chance that a track is joined to anybody else's.
_FALSE_JOINS = 0.005
# A clip mostly stays with its subject, so far less is asked of a track to count as theirs
# if it takes over from them: within this many seconds, at about their size.
_FALSE_SUBJECT, _FALSE_TAKEOVER = 0.005, 0.5
_TAKEOVER_SECONDS, _TAKEOVER_GROWTH = 3.0, 1.35
# It may then lie only this much further from them than their own frames do, or than steady ones.
_SLACK, _STEADY = 0.2, 3.2
_SMALLEST_SHARE_OF_SUBJECT = 0.5


@dataclass(frozen=True, eq=False)
class Group:
    """Tracks taken to show one person."""

    tracks: tuple[Track, ...]

    @cached_property
    def weights(self) -> Floats:
        return np.array([track.weight for track in self.tracks], np.float32)

    @cached_property
    def look(self) -> Floats:
        return self.weights @ np.stack([track.look for track in self.tracks]) / self.weights.sum()

    @cached_property
    def side(self) -> float:
        """The face's usual size."""
        return float(np.median(np.concatenate([track.trail[:, 3] for track in self.tracks])))

    def overlaps(self, other: "Group") -> bool:
        return any(ours.overlaps(theirs) for ours in self.tracks for theirs in other.tracks)

    def adjoins(self, other: "Group") -> bool:
        sizes = sorted((self.side, other.side))
        return sizes[1] <= _TAKEOVER_GROWTH * sizes[0] and any(
            max(ours.start - theirs.end, theirs.start - ours.end) <= _TAKEOVER_SECONDS
            for ours in self.tracks
            for theirs in other.tracks
        )

    def prominence(self, size: tuple[int, int]) -> float:
        """Greater for a face that is in view longer, larger and nearer the middle."""
        total = 0.0
        for track in self.tracks:
            corners, sides = track.trail[:, 1:3], track.trail[:, 3:]
            offsets = (((corners + sides / 2) / size - 0.5) ** 2).sum(axis=1)
            presence = np.sqrt(sides.prod(axis=1)) * (0.05 + np.exp(-offsets / 0.3**2))
            total += presence.mean() * max(track.end - track.start, 0.01)
        return total


def pooled(groups: Sequence[Group]) -> Group:
    return Group(tuple(track for group in groups for track in group.tracks))


def join(tracks: Sequence[Track], recipe: Recipe) -> list[Group]:
    """Group the tracks by person. In doubt they stay apart."""
    gauge = calibration_for(recipe.look).pair
    groups: list[Group] = []
    looks = np.empty((len(tracks), len(tracks[0].look) if tracks else 0), np.float32)
    for track in sorted(tracks, key=lambda track: -track.weight):
        alone, place = Group((track,)), len(groups)
        if groups and not recipe.options.categories:
            evidence = gauge.evidence(pair_cues(track.look[None], looks[: len(groups)]))[0]
            alike = np.flatnonzero(evidence >= gauge.bar(_FALSE_JOINS / len(groups)))
            ranked = alike[np.argsort(-evidence[alike])]
            place = next((index for index in ranked if not groups[index].overlaps(alone)), place)
        groups[place : place + 1] = [pooled([*groups[place : place + 1], alone])]
        looks[place] = groups[place].look
    return groups


def main_subject(groups: Sequence[Group], size: tuple[int, int], recipe: Recipe) -> list[Group]:
    """The most prominent group, then those that are probably the same person."""
    if not groups:
        return []
    gauge = calibration_for(recipe.look).pair
    bar = gauge.bar(_FALSE_SUBJECT / max(len(groups) / 10, 1))
    lead, *rest = sorted(groups, key=lambda group: -group.prominence(size))
    subject = [lead]
    rest = [group for group in rest if group.side >= _SMALLEST_SHARE_OF_SUBJECT * lead.side]
    while rest := [group for group in rest if not group.overlaps(subject[-1])]:
        so_far, looks = pooled(subject), np.stack([group.look for group in rest])
        cues = pair_cues(so_far.look[None], looks)
        evidence = gauge.evidence(cues)[0]
        scatter = closeness(np.minimum(np.linalg.norm(looks, axis=1), np.linalg.norm(so_far.look)))
        near = cues["direction"][0] >= np.minimum(scatter, _STEADY) - _SLACK
        near &= evidence >= gauge.bar(_FALSE_TAKEOVER)
        fitting = (
            index
            for index in np.argsort(-evidence)
            if recipe.options.as_published
            or evidence[index] >= bar
            or (near[index] and so_far.adjoins(rest[index]))
        )
        if (best := next(fitting, None)) is None:
            break
        subject.append(rest.pop(best))
    return subject

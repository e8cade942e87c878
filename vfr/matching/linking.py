"""Link the finished tracks of one person, and pick a clip's main subject."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vfr.matching.calibration import Calibrator
from vfr.matching.templates import closeness
from vfr.records import Floats, Track
from vfr.vectors import unit

# The chance that a face is put with somebody else's: in a clip, or with a name.
FALSE_LINKS = 0.01
# Within a shot, one person's good faces match far better than is asked of other days' faces.
# One that falls this far short, in log odds, is likelier a look-alike's.
LOOK_ALIKE_GAP = 8.0
# A clip mostly stays with its subject, so far less is asked of a track to count as theirs
# if it takes over from them: within this many seconds.
_FALSE_TAKEOVER = 0.5
_TAKEOVER_SECONDS = 3.0
# It may then lie only this much further from them than their own frames do, or than steady ones.
_SLACK, _STEADY = 0.2, 3.2
_SMALLEST_SHARE_OF_SUBJECT = 0.5


@dataclass(frozen=True, eq=False)
class Cluster:
    """Tracks taken to show one person."""

    tracks: tuple[Track, ...]
    # What a user has said: by enrolled person, whether this is them.
    labels: Mapping[int, bool] = field(default_factory=dict)

    @cached_property
    def weights(self) -> Floats:
        return np.array([track.weight for track in self.tracks], np.float32)

    @cached_property
    def template(self) -> Floats:
        return (
            self.weights @ np.stack([track.template for track in self.tracks]) / self.weights.sum()
        )

    @cached_property
    def side(self) -> float:
        """The face's usual size."""
        return float(np.median(np.concatenate([track.trajectory[:, 3] for track in self.tracks])))

    @cached_property
    def spans(self) -> Floats:
        return np.array([track.trajectory[[0, -1], 0] for track in self.tracks])

    def gap(self, other: Cluster) -> float:
        """The least time between a track of each."""
        ours, theirs = self.spans[:, None], other.spans
        return float(np.maximum(ours[..., 0] - theirs[:, 1], theirs[:, 0] - ours[..., 1]).min())

    def overlaps(self, other: Cluster) -> bool:
        return self.gap(other) <= 0

    def prominence(self, size: tuple[int, int]) -> float:
        """Greater for a face that is in view longer, larger and nearer the middle."""
        total = 0.0
        for track in self.tracks:
            corners, sides = track.trajectory[:, 1:3], track.trajectory[:, 3:]
            offsets = (((corners + sides / 2) / size - 0.5) ** 2).sum(axis=1)
            sizes = np.sqrt(sides.prod(axis=1)) * (0.05 + np.exp(-offsets / 0.3**2))
            total += sizes.mean() * max(track.end - track.start, 0.01)
        return total


def pooled(clusters: Sequence[Cluster]) -> Cluster:
    return Cluster(tuple(track for each in clusters for track in each.tracks))


@dataclass(frozen=True)
class Linker:
    calibrator: Calibrator  # of pairs
    links: bool = True  # not where labels are categories
    one_person: bool = False  # a clip shows one person, and faces in view with them are others

    def link(self, tracks: Sequence[Track]) -> list[Cluster]:
        """The tracks by person. In doubt they stay apart."""
        if not (self.links and tracks):
            return [Cluster((track,)) for track in tracks]
        tracks = sorted(tracks, key=lambda track: -track.weight)
        starts, ends = Cluster(tuple(tracks)).spans.T
        shots, calibrator = np.array([track.shot for track in tracks]), self.calibrator
        members: list[list[Track]] = []
        homes, weights = np.zeros(len(tracks), int), np.zeros(len(tracks))
        templates = np.zeros((len(tracks), len(tracks[0].template)), np.float32)
        for at, track in enumerate(tracks):
            if home := len(members):
                both = np.array([track.weight]), weights[:home]
                scores = calibrator.compare_among(track.template[None], templates[:home], both)[0]
                scores[homes[:at][(starts[:at] <= ends[at]) & (starts[at] <= ends[:at])]] = -np.inf
                if calibrator.bears_pose and track.weight >= 1:
                    scores[homes[:at][shots[:at] == track.shot]] -= LOOK_ALIKE_GAP
                chances = int(np.isfinite(scores).sum()) or 1
                if scores.max() >= calibrator.threshold(FALSE_LINKS / chances):
                    home = int(scores.argmax())
            members += [[]] * (home == len(members))
            members[home].append(track)
            homes[at], weights[home] = home, weights[home] + track.weight
            templates[home] += (track.template - templates[home]) * (track.weight / weights[home])
        return [Cluster(tuple(own)) for own in members]

    def main_subject(self, clusters: Sequence[Cluster], size: tuple[int, int]) -> list[Cluster]:
        """The most prominent cluster, then those that are probably the same person."""
        if not clusters:
            return []
        threshold = self.calibrator.threshold(FALSE_LINKS / len(clusters))
        lead, *rest = sorted(clusters, key=lambda each: -each.prominence(size))
        subject = [lead]
        rest = [each for each in rest if each.side >= _SMALLEST_SHARE_OF_SUBJECT * lead.side]
        while rest := [each for each in rest if not each.overlaps(subject[-1])]:
            so_far, templates = pooled(subject), np.stack([each.template for each in rest])
            scores = self.calibrator.compare(so_far.template[None], templates)[0]
            norms = np.minimum(np.linalg.norm(templates, axis=1), np.linalg.norm(so_far.template))
            near = (
                closeness(unit(templates) @ unit(so_far.template))
                >= np.minimum(closeness(norms), _STEADY) - _SLACK
            )
            near &= scores >= self.calibrator.threshold(_FALSE_TAKEOVER)
            sure = (scores >= threshold) | self.one_person
            near[near] = [so_far.gap(rest[at]) <= _TAKEOVER_SECONDS for at in np.flatnonzero(near)]
            if not (sure | near).any():
                break
            subject.append(rest.pop(np.where(sure | near, scores, -np.inf).argmax()))
        return subject

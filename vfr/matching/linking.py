"""Link the finished tracks of one person, and pick a clip's main subject."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from vfr.features.templates import pooled
from vfr.matching.calibration import Calibrator
from vfr.matching.clustering import TOGETHER, Clustering, sketches_of
from vfr.matching.models import Models, closeness
from vfr.matching.scenes import CONTEXT, context_evidence
from vfr.records import Floats, Template, Track
from vfr.vectors import evenly

_FALSE_LINKS = 0.01  # the chance that a track is put with a stranger's
# So many pairs that are in view together are tried at this false match rate.
_NON_MATES, _TRIAL = 200, 0.01
# The false match rate at which LBP takes a track to be the main subject in another pose, and
# how close it must then be.
_SAME_SUBJECT, _SLACK, _STEADY = 0.5, 0.2, 3.2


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
    def template(self) -> Template:
        return pooled([track.template for track in self.tracks])

    @cached_property
    def side(self) -> float:
        """The face's usual size."""
        return float(np.median(np.concatenate([track.trajectory[:, 3] for track in self.tracks])))

    def overlaps(self, other: Cluster) -> bool:
        tracks, ours = [*self.tracks, *other.tracks], len(self.tracks)
        return any((one < ours) != (two < ours) for one, two in _together(tracks))

    def prominence(self, size: tuple[int, int]) -> float:
        """Greater for a face that is in view longer, larger and nearer the middle."""
        total = 0.0
        for track in self.tracks:
            corners, sides = track.trajectory[:, 1:3], track.trajectory[:, 3:]
            offsets = (((corners + sides / 2) / size - 0.5) ** 2).sum(axis=1)
            sizes = np.sqrt(sides.prod(axis=1)) * (0.05 + np.exp(-offsets / 0.3**2))
            total += sizes.mean() * max(track.end - track.start, 0.01)
        return total


@dataclass(frozen=True)
class Linker:
    calibrator: Calibrator  # of pairs
    linking: float = 1.0  # scales its rate of false links; at 0 nothing is linked
    context: float = CONTEXT
    one_person: bool = False  # a clip shows one person, and faces in view with them are others

    def link(
        self, tracks: Sequence[Track], names: Sequence[int] = (), caution: float = 1.0
    ) -> list[Cluster]:
        """The tracks by person. In doubt they stay apart, as do those with different `names`.

        A name is a number, or -1 for none. A person needs a track that is surely a face.
        `caution` makes false links so many times rarer.
        """
        if not (self.linking and len(tracks) > 1):
            return [Cluster((track,)) for track in tracks if track.is_face]
        context = context_evidence(tracks, self.calibrator, self.context)
        companions: dict[int, set[int]] = defaultdict(set)
        for one, other in (pairs := list(_together(tracks))):
            companions[one].add(other)
            companions[other].add(one)

        def evidence(ours: list[int], theirs: list[int]) -> float:
            few, many = sorted((ours, theirs), key=len)
            if names and len({names[at] for at in few + many} - {-1}) > 1:
                return -np.inf
            others = set(many)
            if any(not others.isdisjoint(companions[at]) for at in few):
                return TOGETHER
            near = (odds for at in few for o, odds in context.get(at, {}).items() if o in others)
            return max(near, default=0.0)

        rate = _FALSE_LINKS * self.linking / caution / self._excess(tracks, pairs)
        sketches = sketches_of(np.array([each.template.mean for each in tracks]))
        hints = np.array(
            [(one, other) for one in context for other, odds in context[one].items() if odds > 0],
            int,
        )
        clustering = Clustering(
            sketches, lambda at: tracks[at].template, evidence, self.calibrator, rate
        )
        clusters = (
            Cluster(tuple(replace(tracks[at], link=float(clustering.links[at])) for at in own))
            for own in clustering.clusters(range(len(tracks)), hints.reshape(-1, 2))
        )
        return [each for each in clusters if any(track.is_face for track in each.tracks)]

    def _excess(self, tracks: Sequence[Track], together: Sequence[tuple[int, int]]) -> float:
        """How many times too often this footage's known non-mates match, if they do."""
        if not together:
            return 1.0
        pairs = np.array(together)[evenly(len(together), _NON_MATES)].T
        ours, theirs = (Models.of([tracks[at].template for at in own]) for own in pairs)
        matches = self.calibrator.compare(ours, theirs).diagonal() >= self.calibrator.threshold(
            _TRIAL
        )
        return max((matches.sum() + 1) / (_TRIAL * len(matches) + 1), 1)

    def main_subject(self, clusters: Sequence[Cluster], size: tuple[int, int]) -> list[Cluster]:
        """The most prominent cluster, then those that are probably the same person."""
        ranked = sorted(clusters, key=lambda each: -each.prominence(size))
        subject, rest = ranked[:1], ranked[1:]
        # To LBP a turned head is another person, yet a clip mostly stays with its subject.
        while rest and (self.one_person or not self.calibrator.bears_pose):
            so_far = united(subject)
            rest = [e for e in rest if 2 * e.side >= ranked[0].side and not e.overlaps(so_far)]
            scores = self._as_subject(so_far, rest) if rest else np.array([-np.inf])
            if scores.max() == -np.inf:
                break
            subject.append(rest.pop(scores.argmax()))
        return subject

    def _as_subject(self, subject: Cluster, others: Sequence[Cluster]) -> Floats:
        """Each one's score, or minus infinity if it is too unlike them."""
        ours, theirs = Models.of([subject.template]), Models.of([each.template for each in others])
        scores = self.calibrator.compare(ours, theirs)[0]
        # It may lie only a little further from them than their own frames do.
        spread = np.minimum(*(np.linalg.norm(own.wholes, axis=1) for own in (ours, theirs)))
        nearness = closeness(theirs.directions[theirs.firsts] @ ours.directions[0])
        is_near = nearness >= np.minimum(closeness(spread), _STEADY) - _SLACK
        is_alike = is_near & (scores >= self.calibrator.threshold(_SAME_SUBJECT))
        return np.where(is_alike | self.one_person, scores, -np.inf)


def united(clusters: Sequence[Cluster]) -> Cluster:
    return Cluster(tuple(track for each in clusters for track in each.tracks))


def _together(tracks: Sequence[Track]) -> Iterator[tuple[int, int]]:
    """The places of each two that are in view at once."""
    going: list[int] = []
    for at in sorted(range(len(tracks)), key=lambda at: tracks[at].start):
        going = [each for each in going if tracks[each].last_seen >= tracks[at].start]
        yield from ((each, at) for each in going)
        going.append(at)

"""One method on one split. The gallery alone is fitted, and then the probes are scored."""

import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from time import process_time

import numpy as np

from vfr.errors import VfrError
from vfr.evaluation.inputs import Faces
from vfr.evaluation.methods import Method
from vfr.gallery.enrolment import EnrolledVectors, face_sets
from vfr.matching.assignment import Policy
from vfr.matching.linking import united
from vfr.matching.matcher import Exhaustive, Matcher
from vfr.matching.templates import Templates
from vfr.matching.timeline import decide
from vfr.plda import fuse, fuse_pieces
from vfr.records import Floats, Footage
from vfr.scorers.base import Model, SetModel

# Frames are scored about this many at a time: the iterative scorers are slow on one photo alone.
_BATCH = 512


@dataclass(frozen=True)
class Answer:
    """What `vfr identify` would say of a probe."""

    name: str | None = None
    confidence: float | None = None  # of the best candidate, named or not
    names: tuple[str, ...] = ()  # of all its appearances


@dataclass(frozen=True, eq=False)
class Outcome:
    scores: Floats  # (probes, people); minus infinity where either has no face
    answers: tuple[Answer, ...] | None
    fit_seconds: float  # of processor time
    match_seconds: float


@dataclass(frozen=True, eq=False)
class Trial:
    """A job. It is not told who the probes are."""

    method: Method
    gallery: Mapping[str, Sequence[EnrolledVectors]]  # empty for a person with no face found
    probes: Sequence[Faces]
    policy: Policy | None  # with one, vfr also gives its own answer

    def __call__(self) -> Outcome:
        try:
            return self._run()
        except Exception as error:
            if self.method.own is None or isinstance(error, VfrError | MemoryError):
                raise
            *_, (frame, line) = traceback.walk_tb(error.__traceback__)
            raise VfrError(
                f"{self.method.name} failed at {frame.f_code.co_filename}:{line}: "
                f"{type(error).__name__}: {error}"
            ) from error

    def _run(self) -> Outcome:
        recipe, start = self.method.runnable, process_time()
        names = [name for name, own in self.gallery.items() if own]
        people = dict(enumerate(self.gallery[name] for name in names))
        fusion = recipe.options.fusion
        scores = np.full((len(self.probes), len(self.gallery)), -np.inf)
        answers = [Answer()] * len(scores)
        if not people:
            return Outcome(scores, tuple(answers) if self.policy else None, 0.0, 0.0)
        scoring, matcher = Exhaustive(recipe.scorer.fit(face_sets(people)), fusion), None
        if self.policy:
            templates = Templates.fit(face_sets(people, descriptors=True))
            matcher = recipe.matcher(names, scoring, templates)
        fitted, columns = process_time(), [bool(own) for own in self.gallery.values()]
        scored = self._scores(scoring.model, fusion, len(people))
        for row, probe in enumerate(self.probes):
            if isinstance(probe, Footage):
                tracks = tuple(replace(track, scores=next(scored)) for track in probe.tracks)
                subject = united(
                    recipe.linker.main_subject(recipe.linker.link(tracks), probe.info.size)
                )
                pieces = np.array([track.scores for track in subject.tracks])
                scores[row, columns] = fuse_pieces(pieces, fusion, subject.weights)
                if matcher and self.policy:
                    answers[row] = _answer(replace(probe, tracks=tracks), matcher, self.policy)
            elif probe:
                scores[row, columns] = next(scored)
        seconds = fitted - start, process_time() - fitted
        return Outcome(scores, tuple(answers) if self.policy else None, *seconds)

    def _scores(self, model: Model, fusion: str, people: int) -> Iterator[Floats]:
        """Of every track of every probe, in order."""
        for scores in _score_all(
            model, [own for each in self.probes for own in _tracks(each)], fusion
        ):
            if np.shape(scores) != (people,) or not (scores < np.inf).all():
                raise VfrError(
                    f"{self.method.name} must give a number for each of the {people} people, "
                    f"but gave shape {np.shape(scores)}, NaN or infinity"
                )
            yield scores


def _tracks(probe: Faces) -> Iterator[tuple[Floats, Floats]]:
    """The vectors and weights of each."""
    if isinstance(probe, Footage):
        for own in (track.samples for track in probe.tracks):
            yield np.stack([each.vector for each in own]), np.array([each.quality for each in own])
    elif probe:
        yield probe.vectors[:, 0], np.ones(len(probe.vectors))


def _score_all(
    model: Model, tracks: Sequence[tuple[Floats, Floats]], fusion: str
) -> Iterator[Floats]:
    if isinstance(model, SetModel):
        yield from (np.asarray(model.score_set(vectors)) for vectors, _ in tracks)
        return
    sizes = np.array([len(vectors) for vectors, _ in tracks], int)
    for batch in np.unique(batches := sizes.cumsum() // _BATCH):
        own = np.flatnonzero(batches == batch).tolist()
        frames = model.score_frames(np.concatenate([tracks[place][0] for place in own]))
        parts = zip(own, np.split(np.asarray(frames), sizes[own].cumsum()[:-1]), strict=True)
        yield from (fuse(part, fusion, tracks[place][1]) for place, part in parts)


def _answer(probe: Footage, matcher: Matcher, policy: Policy) -> Answer:
    result = decide(Path(), probe, matcher, policy)
    names = sorted({each.name for each in result.appearances if each.name})
    return Answer(result.name, result.candidates[0].confidence, tuple(names))

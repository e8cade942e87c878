"""One method on one split. The gallery alone is fitted, and then the probes are scored."""

import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from time import process_time

import numpy as np

from vfr.errors import VfrError
from vfr.evaluation.methods import Method
from vfr.evaluation.seeing import Faces, Probe
from vfr.pipeline.decide import decide
from vfr.pipeline.enrol import Described, face_sets
from vfr.pipeline.match import Matcher, Policy
from vfr.plda import fuse_pieces
from vfr.plda.fusion import fuse
from vfr.records import Floats
from vfr.scorers import Model, score_track
from vfr.scorers.base import SetModel

# Frames are scored about this many at a time: the iterative scorers are slow on one photo alone.
_BATCH = 512


@dataclass(frozen=True, eq=False)
class Trial:
    """A job. It is not told who the probes are."""

    method: Method
    gallery: Mapping[str, Sequence[Described]]  # nothing for a person in whom no face was found
    probes: Sequence[Probe]
    policy: Policy | None  # with one, vfr also gives its own answer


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


def run_trial(trial: Trial) -> Outcome:
    try:
        return _run(trial)
    except (VfrError, MemoryError):
        raise
    except Exception as error:
        if trial.method.own is None:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise VfrError(
            f"{trial.method.name} failed at {place.filename}:{place.lineno}: "
            f"{type(error).__name__}: {error}"
        ) from error


def _run(trial: Trial) -> Outcome:
    recipe, policy = trial.method.runnable, trial.policy
    people = {name: own for name, own in trial.gallery.items() if own}
    scores = np.full((len(trial.probes), len(trial.gallery)), -np.inf)
    if not people:
        return Outcome(scores, (Answer(),) * len(scores) if policy else None, 0.0, 0.0)
    start = process_time()
    matcher = Matcher.fit(recipe, people) if policy else None
    model = _model(matcher, trial.method, people)
    fitted = process_time()
    # Bystanders matter only to vfr's own answer.
    wanted = [
        (row, place)
        for row, probe in enumerate(trial.probes)
        for place in (range(len(probe.tracks)) if matcher else probe.subject)
    ]
    tracks = [trial.probes[row].tracks[place] for row, place in wanted]
    scored = dict(zip(wanted, _scores(model, tracks, recipe.options.fusion), strict=True))
    for each in scored.values():
        if np.shape(each) != (len(people),) or not (each < np.inf).all():
            raise VfrError(
                f"{trial.method.name} must give a number for each of the {len(people)} people, "
                f"but gave shape {np.shape(each)}, NaN or infinity"
            )
    columns = [column for column, own in enumerate(trial.gallery.values()) if own]
    for row, probe in enumerate(trial.probes):
        if probe.subject:
            pieces = np.array([scored[row, place] for place in probe.subject])
            weights = np.array([_weight(probe, place) for place in probe.subject], np.float32)
            scores[row, columns] = fuse_pieces(pieces, recipe.options.fusion, weights)
    outcome = Outcome(scores, None, fitted - start, process_time() - fitted)
    if matcher is None or policy is None:
        return outcome
    answers = (
        _answer(probe, [scored[row, place] for place in range(len(probe.tracks))], matcher, policy)
        for row, probe in enumerate(trial.probes)
    )
    return replace(outcome, answers=tuple(answers))


def _model(
    matcher: Matcher | None, method: Method, people: Mapping[str, Sequence[Described]]
) -> Model:
    if matcher and not callable(matcher.model):
        return matcher.model
    sets = [each for person, own in enumerate(people.values()) for each in face_sets(person, own)]
    return method.runnable.scorer.fit(sets)


def _scores(model: Model, tracks: Sequence[Faces], fusion: str) -> list[Floats]:
    """`score_track` of each."""
    if isinstance(model, SetModel):
        return [np.asarray(score_track(model, track.vectors, fusion)) for track in tracks]
    sizes = np.array([len(track.vectors) for track in tracks], int)
    batches, fused = sizes.cumsum() // _BATCH, []
    for batch in np.unique(batches):
        own = np.flatnonzero(batches == batch).tolist()
        frames = model.score_frames(np.concatenate([tracks[place].vectors for place in own]))
        parts = zip(own, np.split(np.asarray(frames), sizes[own].cumsum()[:-1]), strict=True)
        fused += [fuse(part, fusion, tracks[place].weights) for place, part in parts]
    return fused


def _weight(probe: Probe, place: int) -> float:
    return probe.footage.tracks[place].weight if probe.footage else 1.0


def _answer(probe: Probe, scores: Sequence[Floats], matcher: Matcher, policy: Policy) -> Answer:
    if probe.footage is None:
        return Answer()
    pairs = zip(probe.footage.tracks, scores, strict=True)
    tracks = tuple(replace(track, scores=own) for track, own in pairs)
    result = decide(replace(probe.footage, tracks=tracks), matcher, policy)
    names = sorted({each.name for each in result.appearances if each.name})
    return Answer(result.name, result.candidates[0].confidence, tuple(names))

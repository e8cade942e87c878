"""Read the clips of an enrolment, store them, and notice those that look mislabelled."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import SpooledTemporaryFile

import numpy as np

from vfr.errors import MediaError, StoreError
from vfr.features import Embedding
from vfr.gallery.derived import enrolled_vectors, refit, store_vectors
from vfr.gallery.enrolment import EnrolledVectors, MainSubject, main_subject
from vfr.gallery.recipe import Recipe
from vfr.jobs import in_threads
from vfr.matching.assignment import flaw
from vfr.matching.templates import Templates
from vfr.media import fingerprint
from vfr.media.names import plain_name
from vfr.pipeline.orientation import turning_advice
from vfr.progress import Progress, announced
from vfr.records import Floats, Snapshot
from vfr.results import Enrolment, Reason
from vfr.store.gallery import Source, Tables
from vfr.store.packing import pack, unpack

_IN_MEMORY = 10_000_000
# False match rates: two names that match at the first look like one person, and two sources that
# fail at the second look like two.
_ONE_PERSON, _TWO_PEOPLE = 0.002, 0.05


@dataclass(frozen=True, eq=False)
class Entry:
    """A source that is ready to be stored."""

    place: int  # among the results
    source: Source
    snapshots: Sequence[Snapshot]
    vectors: EnrolledVectors | None


def source_of(content: str, path: Path, is_photo: bool, recipe: Recipe) -> Source:
    shown = str(path).encode(errors="replace").decode()
    return Source(content, shown, is_photo, recipe.name_of("detector"))


@contextmanager
def read_clips(
    clips: Sequence[tuple[str, Path]], recipe: Recipe, owners: Mapping[str, str], progress: Progress
) -> Iterator[tuple[list[Enrolment], Iterator[Entry]]]:
    """The slow part, which needs no lock. Entries wait in a nameless file, to spare memory."""

    def read(place: int) -> tuple[Enrolment, Entry | None]:
        result = Enrolment(*clips[place], "error")
        try:
            if (content := fingerprint(result.source)) in owners:
                return _already_enrolled(result, owners[content]), None
            subject = main_subject(result.source, recipe, progress)
        except MediaError as error:
            return replace(result, message=str(error)), None
        damage, faces = subject.info.damage, len(subject.snapshots)
        if not faces:
            advice = damage or turning_advice(result.source, recipe.detector)
            message = f"no face found; {advice or 'use a clip that shows one from the front'}"
            return replace(result, status="error" if damage else "no_face", message=message), None
        if fault := _too_poor(subject, recipe):
            message = f"the face is too {fault} to identify anybody; use a better picture"
            return replace(result, status="no_face", message=message), None
        source = source_of(content, result.source, subject.info.is_photo, recipe)
        result = Enrolment(*clips[place], "added", damage, faces, subject.bystanders)
        entry = Entry(place, source, subject.snapshots, subject.vectors)
        return replace(result, status="partial") if damage else result, entry

    announced([path for _, path in clips], progress)
    results, sizes = [], []
    with SpooledTemporaryFile(_IN_MEMORY) as file:
        for result, entry in in_threads(read, range(len(clips))):
            try:
                sizes += [file.write(pack(entry))] if entry else []
            except OSError as error:
                raise StoreError(f"cannot write a temporary file: {error.strerror}") from error
            results.append(result)
            progress(result.source, 1)
        file.seek(0)
        yield results, (unpack(Entry, file.read(size)) for size in sizes)


def _too_poor(subject: MainSubject, recipe: Recipe) -> str | None:
    """Such a face would match every other that is as poor, and nobody else."""
    if recipe.options.categories or recipe.options.as_published:
        return None
    if flawed := flaw(subject.cluster):
        return "small" if flawed is Reason.TOO_SMALL else "blurred"
    is_junk = recipe.linker.calibrator.is_unrecognisable(subject.cluster.template)
    return "blurred, small or far from upright" if is_junk else None


def add_entries(
    tables: Tables, recipe: Recipe, entries: Iterable[Entry], results: list[Enrolment]
) -> None:
    """Store and fit `entries`, and amend each one's place in `results` with what came of it."""
    people, owners = tables.people(), tables.owners()
    spellings = {plain_name(name): name for name in people}
    added: dict[int, dict[int, int]] = {}  # by person and source, the place in `results`
    for entry in entries:
        result = results[entry.place]
        if owner := owners.get(entry.source.fingerprint):
            results[entry.place] = _already_enrolled(result, owner)
            continue
        name = owners[entry.source.fingerprint] = spellings.get(result.name, result.name)
        person = people[name] = people.get(name) or tables.add_person(name)
        source = tables.add_source(person, entry.source, entry.snapshots)
        store_vectors(tables, source, entry.vectors)
        added.setdefault(person, {}).update({source: entry.place} if entry.vectors else {})
    refit(tables, recipe, added)
    templates, names = unpack(Templates, tables.model("templates")), list(people)
    for person, number in enumerate(people.values()):
        if number in added and not recipe.options.categories:
            sources = enrolled_vectors(tables, number).items()
            own = {source: each.descriptors[:, 0].mean(axis=0) for source, each in sources}
            for source, place in added[number].items():
                warnings = tuple(_warnings(source, own, person, names, templates, recipe))
                results[place] = replace(results[place], warnings=warnings)


def _warnings(
    source: int,
    own: Mapping[int, Floats],
    person: int,
    names: Sequence[str],
    templates: Templates,
    recipe: Recipe,
) -> Iterator[str]:
    """About one source of `person`, given the templates of all of theirs."""
    calibrator, name = recipe.linker.calibrator, names[person]
    scores = calibrator.compare(own[source][None], templates.means)[0]
    scores[templates.owners == person] = -np.inf
    if scores.max() >= calibrator.threshold(_ONE_PERSON / len(scores)):
        yield f"{name} and {names[templates.owners[scores.argmax()]]} look like one person"
    others = [template for each, template in own.items() if each != source]
    # To LBP one person on two days is two people, so there this would be no news.
    if others and isinstance(recipe.descriptor, Embedding):
        scores = calibrator.compare(own[source][None], np.stack(others))
        if scores.max() < calibrator.threshold(_TWO_PEOPLE):
            yield f"{name} looks like two people: this is unlike their other sources"


def _already_enrolled(result: Enrolment, owner: str) -> Enrolment:
    if plain_name(owner) == result.name:
        return Enrolment(result.name, result.source, "known", "already enrolled")
    message = f"the same content is already enrolled as {owner}"
    return Enrolment(result.name, result.source, "error", message)

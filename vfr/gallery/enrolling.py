"""Put an enrolment's entries into a gallery, and notice those that look mislabelled."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vfr.features import Embedding
from vfr.gallery.derived import described, refit
from vfr.gallery.intake import Entry, already_enrolled
from vfr.media.names import plain_name
from vfr.pipeline.recipe import Recipe
from vfr.records import Floats
from vfr.results import Enrolment
from vfr.store.gallery import Tables
from vfr.store.packing import pack, unpack
from vfr.unknown import Roster, calibration_for, pair_cues

_FALSE_ALARMS = 0.002
# Two sources look like two people if this share of strangers would be as alike.
_STRANGERS_AS_ALIKE = 0.3


def add_entries(
    tables: Tables, recipe: Recipe, entries: Iterable[tuple[int, Entry]], results: list[Enrolment]
) -> None:
    """Store and fit `entries`, and amend each one's place in `results` with what came of it."""
    people, owners = tables.people(), tables.owners()
    spellings = {plain_name(name): name for name in people}
    added: dict[int, dict[int, int]] = {}  # by person and source, the place in `results`
    for place, entry in entries:
        if owner := owners.get(entry.source.fingerprint):
            results[place] = already_enrolled(results[place], owner)
            continue
        name = owners[entry.source.fingerprint] = spellings.get(entry.name, entry.name)
        if name not in people:
            people[name] = tables.add_person(name)
        source = tables.add_source(people[name], entry.source, entry.snapshots)
        own = added.setdefault(people[name], {})
        if entry.vectors is not None:
            tables.set_vectors(source, pack(entry.vectors))
            own[source] = place
    refit(tables, recipe, added)
    if recipe.options.categories:
        return
    roster, names = unpack(Roster, tables.model("roster")), list(people)
    for person, number in enumerate(people.values()):
        sources = described(tables, recipe, number) if number in added else {}
        looks = {source: each.looks[:, 0].mean(axis=0) for source, each in sources.items()}
        for source, place in added.get(number, {}).items():
            doubts = _doubts(source, looks, person, names, roster, recipe)
            results[place] = replace(results[place], warnings=tuple(doubts))


def _doubts(
    source: int,
    looks: Mapping[int, Floats],
    person: int,
    names: Sequence[str],
    roster: Roster,
    recipe: Recipe,
) -> Iterator[str]:
    """Warnings about one source of `person`, given the looks of all of theirs."""
    gauge, look = calibration_for(recipe.look).pair, looks[source][None]
    evidence = gauge.evidence(pair_cues(look, roster.looks))[0]
    evidence[roster.owners == person] = -np.inf
    if evidence.max() >= gauge.bar(_FALSE_ALARMS / len(evidence)):
        yield f"{names[person]} and {names[roster.owners[evidence.argmax()]]} look like one person"
    siblings = [each for other, each in looks.items() if other != source]
    # To LBP one person on two days is two people, so there this would be no news.
    if siblings and isinstance(recipe.look, Embedding):
        evidence = gauge.evidence(pair_cues(look, np.stack(siblings)))
        if evidence.max() < gauge.bar(_STRANGERS_AS_ALIKE):
            yield f"{names[person]} looks like two people: this is unlike their other sources"

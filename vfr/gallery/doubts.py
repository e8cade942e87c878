"""Notice a new source that may not show the person whom it is said to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vfr.gallery.derived import stored_templates, with_conditions
from vfr.gallery.enrolment import face_sets
from vfr.gallery.recipe import Recipe
from vfr.matching.models import Models
from vfr.matching.templates import template_of
from vfr.records import Template
from vfr.store.gallery import Tables

# False match rates: two names that match at the first look like one person, and two sources that
# fail at the second look like two.
_ONE_PERSON, _TWO_PEOPLE = 0.002, 0.05


class Newcomer(NamedTuple):
    """A source that is stored, but not yet fitted."""

    place: int  # among the results
    person: int
    fingerprint: str
    is_clear: bool  # who its subject is
    has_others: bool  # in it


def doubts(
    tables: Tables, recipe: Recipe, newcomers: Sequence[Newcomer]
) -> Iterator[tuple[Newcomer, str, bool]]:
    """Each with its doubt, and whether that is too grave to save it unasked.

    Each is compared with those that have passed, so of two that clash the less trusted is held.
    """
    calibrator, names = recipe.linker.calibrator, {id: name for name, id in tables.people().items()}
    sources = {
        person: _templates(tables, person, recipe) for person in {e.person for e in newcomers}
    }
    if not (usable := [each for each in newcomers if each.fingerprint in sources[each.person]]):
        return

    def support(each: Newcomer) -> int:
        """1 if the person's other sources bear it out, -1 if they belie it, or else 0."""
        own = sources[each.person]
        others = [template for key, template in own.items() if key != each.fingerprint]
        # To LBP one person on two days is two people, so there this would be no news.
        if not others or not calibrator.bears_pose:
            return 0
        best = calibrator.compare(Models.of([own[each.fingerprint]]), Models.of(others)).max()
        return 1 if best >= calibrator.threshold(_TWO_PEOPLE) else -1

    supports = {each: support(each) for each in usable}
    usable.sort(key=lambda each: (-supports[each], not each.is_clear, each.has_others))
    fitted, stored = stored_templates(tables)
    known, threshold = len(fitted), calibrator.threshold(_ONE_PERSON / (len(fitted) + len(usable)))
    models = Models.of([sources[each.person][each.fingerprint] for each in usable])
    models = stored + models if stored else models
    owners = np.array([*fitted, *(each.person for each in usable)])
    has_passed = np.arange(len(owners)) < known
    for at, each in enumerate(usable, start=known):
        scores, name = (
            calibrator.compare(models.take(np.array([at])), models)[0],
            names[each.person],
        )
        is_own = owners == each.person
        rivals = np.where(has_passed & ~is_own, scores, -np.inf)
        like_own = scores[has_passed & is_own].max(initial=-np.inf)
        doubt, is_grave = None, True
        if rivals.max() >= threshold:
            other, is_grave = names[owners[rivals.argmax()]], like_own < rivals.max()
            doubt = f"{name} and {other} look like one person"
        elif not each.is_clear and like_own < calibrator.threshold(_TWO_PEOPLE):
            doubt = f"several faces in it could be {name}"
        elif supports[each] < 0:
            doubt = f"{name} looks like two people: this is unlike their other sources"
            is_grave = each.has_others
        has_passed[at] = not (doubt and is_grave)
        if doubt:
            yield each, doubt, bool(is_grave)


def _templates(tables: Tables, person: int, recipe: Recipe) -> dict[str, Template]:
    """By fingerprint."""
    sources, vectors = tables.sources(person), with_conditions(tables, person, recipe)
    return {
        sources[number].fingerprint: template_of(*face_sets({0: [own]}, descriptors=True))
        for number, own in vectors.items()
    }

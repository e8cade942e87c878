"""What stands when corrections follow each other: the latest word."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from vfr.store.index import Kind

# By correction: its kind, and the person whom it is about, if it is about one that is enrolled.
Statements = Mapping[int, tuple[Kind, int | None]]


@dataclass(frozen=True)
class Said:
    """What stands of the corrections of a track, or of a whole group."""

    person: int | None = None
    others: frozenset[int] = frozenset()  # whom it is not
    hidden: int = 0  # the correction that hides it
    is_placed: bool = False  # in its group by a user
    when: int = field(default=0, compare=False)  # the correction that gave `person`

    @classmethod
    def of(cls, corrections: Iterable[int], statements: Statements) -> Said:
        said = cls()
        for number in corrections:
            if number in statements:
                said = said._then(number, *statements[number])
        return said

    def _then(self, number: int, kind: Kind, person: int | None) -> Said:
        if kind in ("ignored", "not a face"):
            return replace(self, hidden=number)
        if kind in ("moved", "merged"):
            stays = self.person if kind == "merged" else None
            return Said(stays, self.others - {person}, 0, True, self.when)
        if person is None:
            return self
        if kind == "is":
            return Said(person, self.others - {person}, 0, self.is_placed, number)
        stays = None if self.person == person else self.person
        return replace(self, person=stays, others=self.others | {person})

    def __or__(self, other: Said) -> Said:
        latest = max(self, other, key=lambda each: (each.person is not None, each.when))
        others = (self.others | other.others) - {latest.person}
        hidden, is_placed = self.hidden or other.hidden, self.is_placed or other.is_placed
        return replace(latest, others=others, hidden=hidden, is_placed=is_placed)

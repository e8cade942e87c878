"""The corrections that a user can make, within one transaction of an index."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from vfr.archive import corrections
from vfr.archive.catalogue import Catalogue, Entry
from vfr.archive.enrolling import sources_of
from vfr.archive.said import Said
from vfr.errors import NotFoundError, StoreError, require
from vfr.gallery import Gallery
from vfr.gallery.recipe import Recipe
from vfr.media.names import clean_name, find_name
from vfr.results import Correction, Enrolment, Erasure
from vfr.store.index import Kind, Member, Statement, Tables


@dataclass(frozen=True)
class Editor:
    """The gallery commits first. If the index then does not, the correction can be made again."""

    catalogue: Catalogue
    gallery: Gallery
    recipe: Recipe

    @property
    def _tables(self) -> Tables:
        return self.catalogue.tables

    def enroll(self, entries: Sequence[Entry], name: str) -> list[Enrolment]:
        members, token = _members(entries), corrections.new_key()
        if not (sources := sources_of(self._tables, members, token, self.recipe)):
            raise StoreError(
                "the index holds no usable crop of these faces; enrol from the footage"
            )
        known = find_name(name := clean_name(name), self.catalogue.naming.names)
        keys = [token, *self._keys(known)]
        self._record(members, Statement("is", keys, self._apart(members, known or name), token))
        return self.gallery.add_faces(known or name, sources, self.recipe, key=token)

    def confirm(self, entries: Sequence[Entry], name: str) -> None:
        members = _members(entries)
        self._record(members, Statement("is", self._keys(name), self._apart(members, name)))

    def deny(self, entries: Sequence[Entry], kind: Kind, name: str | None = None) -> None:
        """That these are not a person, not of interest, or not a face."""
        members = _members(entries)
        group = corrections.new_key() if corrections.is_part(self._tables, members) else None
        self._record(members, Statement(kind, self._keys(name), group))

    def move(self, entries: Sequence[Entry], to: str) -> None:
        group, members = self.catalogue.group(to).key, _members(entries)
        members = [each for each in members if each.group != group]
        require(members, f"those faces are in {to} already")
        self._record(members, Statement("moved", self._keys(self._name_of(group)), group))

    def split(self, entries: Sequence[Entry]) -> str:
        """Gives the new group's id."""
        members, key = _members(entries), corrections.new_key()
        require(len({each.group for each in members}) == 1, "those faces are of different groups")
        require(corrections.is_part(self._tables, members), "that would leave the group empty")
        name = self._name_of(members[0].group)
        self._record(members, Statement("is not" if name else "moved", self._keys(name), key))
        return key

    def merge(self, ids: Sequence[str]) -> str:
        """Gives the id that is kept, which is the first."""
        keys = list(dict.fromkeys(self.catalogue.group(each).key for each in ids))
        require(len(keys) > 1, "give two or more different groups")
        names = sorted({name for key in keys if (name := self._name_of(key))})
        require(len(names) < 2, f"these are {' and '.join(names)}; first give them one name")
        members = [each for key in keys[1:] for each in self._tables.members("grp", key)]
        # One face ties the id down, should the clip that it came from be read otherwise.
        members += self._tables.members("key", self.catalogue.group(keys[0]).cover)
        self._record(members, Statement("merged", self._keys(*names), keys[0]))
        return keys[0]

    def undo(self, number: int | None) -> Correction:
        history = {each.number: each for each in listed(self._tables, self.gallery)}
        if (number := max(history, default=0) if number is None else number) not in history:
            which = f"correction {number}" if history else "correction"
            raise NotFoundError(f"there is no {which} to undo; see 'vfr unknowns history'")
        statement = self._tables.statements()[number]
        members = corrections.retract(self._tables, number, self.recipe.linker.calibrator)
        if statement.token:
            self._enrol_again(number, statement, [], may_remove=True)
        self._renew_sources(members)
        return history[number]

    def name(self, entries: Sequence[Entry], name: str) -> None:
        """Confirm somebody who is enrolled, or else enrol them."""
        if known := find_name(name, self.catalogue.naming.names):
            self.confirm(entries, known)
        else:
            self.enroll(entries, name)

    def erase(self, members: Sequence[Member]) -> Erasure:
        erasure = corrections.erase(self._tables, members, self.recipe.linker.calibrator)
        self._renew_sources(members)
        return erasure

    def _record(self, members: Sequence[Member], statement: Statement) -> None:
        corrections.record(self._tables, members, statement, self.recipe.linker.calibrator)
        self._renew_sources(members, may_remove=False)

    def _renew_sources(self, changed: Sequence[Member], *, may_remove: bool = True) -> None:
        """Whatever was enrolled from these faces is taken again from those that still qualify."""
        statements = self._tables.statements()
        for number in sorted({n for each in changed for n in each.said} & statements.keys()):
            if statements[number].token:
                keys = set(statements[number].person)
                views = {n: (s.kind, int(keys.isdisjoint(s.person))) for n, s in statements.items()}
                left = [
                    each
                    for each in corrections.concerned(self._tables, number)
                    if (said := Said.of(each.said, views)).person == 0
                    and (not said.hidden or statements[said.hidden].kind != "not a face")
                ]
                self._enrol_again(number, statements[number], left, may_remove)

    def _enrol_again(
        self, number: int, statement: Statement, members: Sequence[Member], may_remove: bool
    ) -> None:
        token, owners = (
            statement.token or "",
            self.gallery.owners() if self.gallery.exists() else {},
        )
        if not (old := {each for each in owners if each.startswith(f"{token}/")}):
            return
        name, new = owners[min(old)], sources_of(self._tables, members, token, self.recipe)
        if new or any(owners[each] == name for each in owners.keys() - old):
            if old != {each.fingerprint for each in new}:
                self.gallery.add_faces(name, new, self.recipe, replacing=old)
        elif may_remove:
            corrections.forget(self._tables, self._keys(name), self.recipe.linker.calibrator)
            self.gallery.remove(name)
        else:
            raise StoreError(
                f"{name} is known only by these faces; undo correction {number}, or rename {name}"
            )

    def _apart(self, members: Sequence[Member], name: str) -> str | None:
        """A new group for faces whose name must not go to the rest of their own."""
        naming = self.catalogue.naming
        for key in {each.group for each in members}:
            said = naming.said_of(key)
            is_denied = name in {naming.names[each] for each in said.others}
            if said.hidden or is_denied or self._name_of(key) not in (None, name):
                return corrections.new_key() if corrections.is_part(self._tables, members) else None
        return None

    def _name_of(self, group: str) -> str | None:
        return self.catalogue.naming.verdict(self.catalogue.naming.row(group)).name

    def _keys(self, name: str | None = None) -> list[str]:
        return self.gallery.keys_of(name) if name else []


def listed(tables: Tables, gallery: Gallery, latest: int | None = None) -> list[Correction]:
    names = gallery.keys() if gallery.exists() else {}
    found = (
        Correction(number, said.kind, name, tables.count_annotated(number), said.time)
        for number, said in reversed(tables.statements().items())
        for name in [next((names[key] for key in said.person if key in names), None)]
        if said.kind != "erased" and (name or not said.kind.startswith("is"))
    )
    return list(islice(found, latest))[::-1]


def _members(entries: Sequence[Entry]) -> list[Member]:
    return [member for each in entries for member in each.members]

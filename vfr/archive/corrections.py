"""The one dispatcher of corrections. None of them costs another face its name."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from vfr.archive.catalogue import Catalogue, Entry
from vfr.archive.enrolling import renew_sources, sources_of
from vfr.archive.history import History, listed
from vfr.archive.pointing import Pointer, meant
from vfr.errors import AlreadyNamedError, SettingsError, StoreError, require
from vfr.media.names import clean_name, find_name
from vfr.results import Appearance, Outcome
from vfr.store.corrections import Kind, Statement
from vfr.store.index import Member

# `name` confirms somebody who is enrolled, or else enrols them.
Action = Literal[
    "enroll", "name", "confirm", "reject", "move", "split", "merge", "ignore", "not-a-face"
]


def correct(
    history: History,
    action: Action,
    pointer: Pointer,
    name: str | None,
    group: str | None,
    *,
    ask: bool,
) -> Outcome:
    tables, gallery, catalogue = history.tables, history.gallery, history.catalogue()
    if action in ("enroll", "name", "confirm", "reject"):
        require(name is not None, f"{action} needs a name")
        known = find_name(name := clean_name(str(name)), catalogue.naming.names)
        name = known or (name if action in ("enroll", "name") else gallery.find(name))
        action = action if action != "name" else "confirm" if known else "enroll"
    if action == "merge":
        entries = [
            e
            for id in pointer.places
            for e in catalogue.of_id(catalogue.group(str(id)).key, named=False)
        ]
    else:
        whose = name if action in ("confirm", "reject") else None
        entries = meant(catalogue, pointer, whose, is_denial=action == "reject")
    members = [member for each in entries for member in each.members]
    kind, name, group, members = _stated(catalogue, action, members, name, group)
    effects = _Effects(catalogue, members, group, name, is_merge=action == "merge")
    if ask and action == "enroll" and name not in catalogue.naming.names and effects.bearer:
        raise AlreadyNamedError(effects.bearer)
    token, enrolments = secrets.token_hex(6) if action == "enroll" else None, []
    if token and name:
        if not (sources := sources_of(tables, members, token, history.recipe)):
            raise StoreError(
                "the index holds no usable crop of these faces; enrol from the footage"
            )
        if not gallery.exists():
            gallery.create(history.recipe)
            history.gallery = gallery = gallery.within(tables)
        enrolments = gallery.history.enrol(name, sources, token)
    number = history.record(Statement(kind, _keys(history, name), group, token), members)
    renew_sources(tables, gallery, history.recipe, tables.concerned([number]))
    if lost := min(set(catalogue.naming.names) - set(gallery.names()), default=None):
        raise StoreError(
            f"{lost} is known only by these faces; undo their naming, or rename {lost}"
        )
    found, doubted = effects.settled(history, number)
    files = catalogue.by_file(each.as_said(name if kind == "is" else None) for each in entries)
    (correction,) = listed(tables, gallery, 1)
    return Outcome(correction, tuple(files), group, tuple(enrolments), found, doubted)


def _stated(
    catalogue: Catalogue, action: Action, members: list[Member], name: str | None, to: str | None
) -> tuple[Kind, str | None, str | None, list[Member]]:
    """What an action says, of whom, where its faces go if they leave their group, and which."""
    naming, sizes = catalogue.naming, Counter(each.group for each in members)
    names = {key: naming.verdict(naming.row(key)).name for key in sizes}
    is_part = any(naming.row(key).tracks > size for key, size in sizes.items())
    apart = secrets.token_hex(6) if is_part else None
    match action:
        case "enroll" | "confirm":
            # The name goes to the rest of their group, unless something speaks against that.
            said = [naming.said_of(key) for key in sizes]
            is_denied = any(name == naming.names[other] for e in said for other in e.others)
            is_free = {*names.values()} <= {None, name} and not any(each.hidden for each in said)
            return "is", name, None if is_free and not is_denied else apart, members
        case "reject":
            return "is not", name, apart, members
        case "ignore" | "not-a-face":
            return "ignored" if action == "ignore" else "not a face", None, apart, members
        case "move":
            require(to is not None, "move needs a group")
            row = catalogue.group(str(to))
            members = [each for each in members if each.group != row.key]
            require(members, f"those faces are in {to} already")
            return "moved", naming.verdict(row).name, row.key, members
        case "split":
            require(len(sizes) == 1, "those faces are of different groups")
            require(is_part, "that would leave the group empty")
            (name,) = names.values()
            return "is not" if name else "moved", name, apart, members
        case "merge":
            require(len(sizes) > 1, "give two or more different groups")
            people, first = sorted(set(filter(None, names.values()))), naming.row(members[0].group)
            require(len(people) < 2, f"these are {' and '.join(people)}; first give them one name")
            # One face ties the id down, should the clip that it came from be read otherwise.
            members = [e for e in members if e.group != first.key or e.key == first.cover]
            return "merged", next(iter(people), None), first.key, members
    raise SettingsError(f"there is no correction called {action}")


def _keys(history: History, name: str | None) -> list[str]:
    """Their own first."""
    known = history.gallery.identities().items()
    return [key for key, own in known if own.is_enrolled and own.name == name]


class _Effects:
    """Compares the names before and after a correction, wherever it can make a difference.

    That is in the groups that are most like its faces, and in all that may show the people in it.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        members: Sequence[Member],
        group: str | None,
        name: str | None,
        *,
        is_merge: bool,
    ) -> None:
        naming, self._meant = catalogue.naming, set() if is_merge else {e.row for e in members}
        own = {each.group for each in members} | set(filter(None, [group]))
        rows = list(filter(None, map(catalogue.tables.group, own)))
        people = naming.shown(rows) | {at for at, each in enumerate(naming.names) if each == name}
        rows += [*naming.nearest(own), *(row for at in people for row in naming.candidates(at))]
        self._own, self._watched = own, own | {each.key for each in rows}
        self._before = self._entries(catalogue)
        groups = {each.group for each in self._before.values()}
        self._verdicts = {key: naming.verdict(naming.row(key)).name for key in groups}
        names = {e.appearance.name for row, e in self._before.items() if row in self._meant}
        self.bearer = names.pop() if len(names) == 1 else None  # whom all the faces are

    def settled(self, history: History, number: int) -> tuple[tuple[Appearance, ...], ...]:
        """Let the faces that would lose a name keep it. Gives those found, and those doubted."""
        before = {row: each.appearance.name for row, each in self._before.items()}
        kept, named = set[int](), {row for row, name in before.items() if name} - self._meant
        while True:
            after, lost = (
                self._entries(catalogue := history.catalogue()),
                defaultdict[tuple[str | None, bool], list[Member]](list),
            )
            for row in named - kept:
                if row not in after or after[row].appearance.name != before[row]:
                    old, group = self._before[row], after.get(row, self._before[row]).group
                    now = catalogue.naming.verdict(catalogue.naming.row(group)).name
                    is_whole = self._verdicts[old.group] == before[row] != now
                    lost[before[row], is_whole] += [e for e in old.members if e.row == row]
                    kept.add(row)
            for (name, is_whole), members in lost.items():
                keeping = Statement("kept" if is_whole else "kept alone", _keys(history, name))
                history.record(replace(keeping, cause=number), members)
            if not lost:
                break
        others = {row: each for row, each in after.items() if row not in self._meant}
        found = (e for row, e in others.items() if e.appearance.name and not before.get(row))
        doubted = (each for row, each in others.items() if row in kept and each.is_doubted)
        return tuple(
            tuple(each.appearance for each in dict.fromkeys(own) if not each.is_hidden)
            for own in (found, doubted)
        )

    def _entries(self, catalogue: Catalogue) -> dict[int, Entry]:
        """By track, in the watched groups where a name can rest on more than a user's word."""
        naming, tables = catalogue.naming, catalogue.tables
        rows = list(filter(None, map(tables.group, sorted(self._watched))))
        naming.shown(rows)  # all at once is quicker

        def is_open(key: str) -> bool:
            return any(naming.said(each.said).person is None for each in tables.members("grp", key))

        keys = (e.key for e in rows if e.key in self._own or (naming.shown([e]) and is_open(e.key)))
        return {member.row: each for each in catalogue.of_groups(keys) for member in each.members}

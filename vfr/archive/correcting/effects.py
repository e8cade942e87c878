"""What a correction does to other faces: it may find some, and costs none its name."""

from collections import defaultdict
from collections.abc import Sequence

from vfr.archive.asking.catalogue import Catalogue, Entry
from vfr.archive.correcting.history import History
from vfr.results import Appearance
from vfr.store.corrections import Kind, Statement
from vfr.store.index import Member


class Effects:
    """Compares the names before and after, wherever the correction can make a difference.

    That is in the groups that are most like its faces, and in all that may show the people in it.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        members: Sequence[Member],
        statement: Statement,
        name: str | None,
    ) -> None:
        naming, own = catalogue.naming, {statement.group or "", *(each.group for each in members)}
        rows = list(filter(None, map(catalogue.tables.group, own)))
        people = naming.shown(rows) | {at for at, each in enumerate(naming.names) if each == name}
        rows += [*naming.nearest(own), *(row for at in people for row in naming.candidates(at))]
        self._own, self._watched = own, own | {each.key for each in rows}
        # A merger is meant to change no name, not even of its own faces.
        self._meant = {each.row for each in members if statement.kind != "merged"}
        self._before = self._entries(catalogue)
        groups = {each.group for each in self._before.values()}
        self._verdicts = {key: naming.verdict(naming.row(key)).name for key in groups}
        names = {e.appearance.name for row, e in self._before.items() if row in self._meant}
        self.bearer = names.pop() if len(names) == 1 else None  # whom all the faces are

    def settled(self, history: History, number: int) -> tuple[tuple[Appearance, ...], ...]:
        """Let the faces that would lose a name keep it. Gives those found, and those doubted."""
        before = {row: each.appearance.name for row, each in self._before.items()}
        kept, named = set[int](), {row for row, name in before.items() if name} - self._meant
        while True:  # as a name that is kept may compete with another
            after = self._entries(catalogue := history.catalogue())
            lost: dict[tuple[Kind, str | None], list[Member]] = defaultdict(list)
            for row in sorted(named - kept):
                if row not in after or after[row].appearance.name != before[row]:
                    old, group = self._before[row], after.get(row, self._before[row]).group
                    now = catalogue.naming.verdict(catalogue.naming.row(group)).name
                    is_whole = self._verdicts[old.group] == before[row] != now
                    own = (each for each in old.members if each.row == row)
                    lost["kept" if is_whole else "kept alone", before[row]] += own
                    kept.add(row)
            if not lost:
                break
            for (kind, name), members in lost.items():
                history.record(Statement(kind, history.keys_of(name), cause=number), members)
        others = {r: e for r, e in after.items() if r not in self._meant and not e.is_hidden}
        found = (e for row, e in others.items() if e.appearance.name and not before.get(row))
        doubted = (each for row, each in others.items() if row in kept and each.is_doubted)
        return tuple(tuple(e.appearance for e in dict.fromkeys(own)) for own in (found, doubted))

    def _entries(self, catalogue: Catalogue) -> dict[int, Entry]:
        """By track, in the watched groups where a name can rest on more than a user's word."""
        naming, tables = catalogue.naming, catalogue.tables
        rows = list(filter(None, map(tables.group, sorted(self._watched))))
        people = {row.key: own for row, own in zip(rows, naming.each_shown(rows), strict=True)}

        def is_open(key: str) -> bool:
            return any(naming.said(each.said).person is None for each in tables.members("grp", key))

        keys = (key for key, own in people.items() if key in self._own or (own and is_open(key)))
        return {member.row: each for each in catalogue.of_groups(keys) for member in each.members}

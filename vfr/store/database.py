"""A SQLite file of ours: recognised before it is touched, and changed whole or not at all."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote
from weakref import WeakSet

from vfr.errors import StoreError, notify

_WAIT_SECONDS, _TURN_SECONDS, _SILENT_TURNS = 600, 0.02, 100
# Changes stay in memory up to this many pages, so readers are shut out only while they are written.
_SPILL_PAGES = 65_536


class DamageError(Exception):
    """Raised inside a transaction when stored bytes are not what was written."""


class Connection(sqlite3.Connection):
    """Waits for other programs in a way that Ctrl-C can end, and closes its cursors too.

    A half-read cursor that a traceback holds would keep the file locked.
    """

    path: Path

    @cached_property
    def _cursors(self) -> WeakSet[sqlite3.Cursor]:
        return WeakSet()

    def execute(self, sql: str, parameters: Any = (), /) -> sqlite3.Cursor:
        turns = 0
        while True:
            try:
                self._cursors.add(cursor := super().execute(sql, parameters))
                return cursor
            except sqlite3.OperationalError as error:
                turns += 1
                if _code(error) != sqlite3.SQLITE_BUSY or turns * _TURN_SECONDS > _WAIT_SECONDS:
                    raise
            if turns == _SILENT_TURNS:
                notify(f"waiting for another program that is using {self.path}")
            time.sleep(_TURN_SECONDS)

    def insert(self, table: str, *values: object) -> int:
        """Add a row, and give its id."""
        marks = ", ".join("?" * len(values))
        return self.execute(f"INSERT INTO {table} VALUES ({marks})", values).lastrowid or 0

    def close(self) -> None:
        for cursor in self._cursors:
            cursor.close()
        super().close()


@dataclass(frozen=True)
class Format:
    noun: str  # for messages
    application_id: int
    version: int
    schema: tuple[str, ...]
    made_by: str  # the command that creates one

    @cached_property
    def objects(self) -> set[tuple[str, ...]]:
        with closing(sqlite3.connect(":memory:")) as connection:
            for statement in self.schema:
                connection.execute(statement)
            return _objects(connection)


@dataclass(frozen=True)
class Database:
    path: Path
    format: Format

    def exists(self) -> bool:
        """False also for the empty file that an interrupted first write leaves."""
        if not os.path.exists(self.path):  # noqa: PTH110 (Path.exists raises without permission)
            return False
        with self._connected() as connection:
            return self._is_ours(connection)

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view of the file."""
        with self._connected() as connection:
            connection.execute("BEGIN")
            if not self._is_ours(connection):
                raise self._missing()
            yield connection

    @contextmanager
    def writing(self, *, create: bool = False, check: bool = True) -> Iterator[Connection]:
        """One transaction, after any other writer's. `check` first looks for damage anywhere."""
        if create:
            self._create()
        with self._connected() as connection:
            for pragma in (
                "secure_delete = ON",
                "foreign_keys = ON",
                f"cache_spill = {_SPILL_PAGES}",
            ):
                connection.execute(f"PRAGMA {pragma}")
            connection.execute("BEGIN IMMEDIATE")
            if not self._is_ours(connection):
                if not create:
                    raise self._missing()
                self._set_up(connection)
            elif check and connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise DamageError("it fails SQLite's check")
            yield connection
            connection.execute("COMMIT")

    def compact(self) -> None:
        """Rewrite the file without its free space. Deleted rows are already zeroed."""
        with suppress(StoreError), self._connected() as connection:
            connection.execute("VACUUM")

    def _create(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(0o600, exist_ok=False)
        except OSError as error:
            raise StoreError(f"cannot create {self.path}: {error.strerror}") from error

    def _set_up(self, connection: sqlite3.Connection) -> None:
        with suppress(OSError):  # not every file system has modes
            self.path.chmod(0o600)
        connection.execute(f"PRAGMA application_id = {self.format.application_id}")
        connection.execute(f"PRAGMA user_version = {self.format.version}")
        for statement in self.format.schema:
            connection.execute(statement)

    @contextmanager
    def _connected(self) -> Iterator[Connection]:
        if not os.path.exists(self.path):  # noqa: PTH110
            raise self._missing()
        if not self.path.is_file():
            raise self._foreign()
        uri = _uri(self.path.absolute())
        try:
            # Merely opening a database can replay its journal, so first look without that.
            with (
                closing(sqlite3.connect(f"{uri}?immutable=1", uri=True)) as peek,
                suppress(sqlite3.DatabaseError, UnicodeDecodeError),
            ):
                self._check_header(peek)
            with closing(
                sqlite3.connect(
                    f"{uri}?mode=rw",
                    uri=True,
                    timeout=0,
                    isolation_level=None,
                    factory=Connection,
                )
            ) as connection:
                connection.path = self.path
                connection.execute("PRAGMA trusted_schema = OFF")
                connection.execute("PRAGMA cell_size_check = ON")
                yield connection
        except (sqlite3.Error, DamageError, UnicodeDecodeError) as error:
            raise self._explained(error) from error

    def _check_header(self, connection: sqlite3.Connection) -> bool:
        application, version, changes = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if not (application or changes) and self.path.stat().st_size != 1:
            return False
        if application != self.format.application_id:
            raise self._foreign()
        if version > self.format.version:
            raise StoreError(
                f"{self.path} has format {version}, and this vfr reads up to "
                f"{self.format.version}; upgrade vfr"
            )
        return True

    def _is_ours(self, connection: sqlite3.Connection) -> bool:
        """False for an empty file; anything else that is not ours is refused."""
        if not self._check_header(connection):
            return False
        objects = _objects(connection)
        if not objects >= self.format.objects:
            raise DamageError("its tables are not the expected ones")
        # Triggers and views are code, and a table could hold what an erasure must reach.
        for kind, name, *_ in objects - self.format.objects:
            if kind != "index" and not name.startswith("sqlite_stat"):
                raise StoreError(
                    f"another program has added the {kind} {name[:40]!r} to {self.path}, "
                    "which was left untouched; drop that to use it"
                )
        return True

    def _missing(self) -> StoreError:
        noun, command = self.format.noun, self.format.made_by
        return StoreError(
            f"there is no {noun} at {self.path}; make one with '{command}', "
            f"or name it with --{noun}"
        )

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.path} is not a vfr {self.format.noun}; it was left untouched")

    def _explained(self, error: Exception) -> StoreError:
        cause = " ".join(str(error).split())[:120]
        match _code(error):
            case sqlite3.SQLITE_NOTADB:
                return self._foreign()
            case sqlite3.SQLITE_BUSY:
                problem = "is busy with another program; try again later"
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                problem = f"is unchanged: {error}; check the disk's free space"
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                problem = f"is unchanged: {error}; check its permissions and its folder's"
            case 0 | sqlite3.SQLITE_CORRUPT:  # 0: we found it, or text that is not text
                problem = f"is damaged ({cause}) and was left untouched; restore it from a backup"
            case _:
                problem = f"is unchanged: SQLite {sqlite3.sqlite_version} says {cause!r}"
        return StoreError(f"the {self.format.noun} {self.path} {problem}")


def _uri(path: PurePath) -> str:
    """SQLite refuses the host that `as_uri` makes of a Windows share."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:///{name}"


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _objects(connection: sqlite3.Connection) -> set[tuple[str, ...]]:
    rows = connection.execute("SELECT type, name, tbl_name, sql FROM sqlite_master")
    return {tuple(" ".join(str(each).split()) for each in row) for row in rows}

"""A SQLite file of ours: recognised before it is touched, and changed whole or not at all."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from urllib.parse import quote

from vfr.errors import NotFoundError, StoreError, notify
from vfr.store.connection import Connection, DamageError, error_code

# Changes stay in memory up to this many KiB, so readers are shut out only while they are written.
_SPILL = 262_144
_CACHE = 16_384  # KiB of pages at hand
# In bytes. Of a larger file, a change checks only the rows that it reads.
_QUICK_TO_CHECK = _SLOW_TO_MIGRATE = 50_000_000
_READ_ONLY = sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM
# Up-to-date copies of read-only files, by path and state. Each is a nameless temporary file.
_copies: dict[tuple[Path, int, int], Connection] = {}
_using_copies = threading.RLock()


class _ReadOnlyError(StoreError):
    pass


@dataclass(frozen=True)
class Format[Tables: Connection]:
    noun: str  # for messages
    application_id: int
    schema: Sequence[str]  # of the newest version
    migrations: Sequence[Callable[[Connection], None]]  # from version 1 to 2, 2 to 3...
    tables: type[Tables]
    made_by: str  # the command that creates one
    page_size: int = 4096  # which an existing file gets when it is next compacted

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    @cached_property
    def objects(self) -> set[tuple[str, ...]]:
        with closing(sqlite3.connect(":memory:")) as connection:
            connection.executescript(";".join(self.schema))
            return _objects(connection)


@dataclass(frozen=True)
class Database[Tables: Connection]:
    """A file of an earlier format is migrated by the first transaction on it."""

    path: Path
    format: Format[Tables]

    def exists(self) -> bool:
        """False also for the empty file that an interrupted first write leaves."""
        with suppress(NotFoundError), self._connected() as connection:
            return self._version(connection) > 0
        return False

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        """One consistent view of the file."""
        if isinstance(copy := _copies.get(self._state()), self.format.tables):
            with _using_copies, self._explaining():
                yield copy
            return
        with self._connected() as tables:
            tables.execute("BEGIN")
            if self._version(tables, required=True) == self.format.version:
                self._check_schema(tables)
                yield tables
                return
        self.update(lambda _: None)
        with self.reading() as tables:
            yield tables

    @contextmanager
    def writing(self, *, create: bool = False, check: bool = True) -> Iterator[Tables]:
        """One transaction, after any other writer's. `check` first looks for damage anywhere."""
        if create:
            self._create()
        with self._connected() as tables:
            with self._transaction(tables, create=create, check=check) as has_migrated:
                yield tables
            if has_migrated and not tables.is_trial:
                with suppress(sqlite3.Error):
                    tables.execute("VACUUM")

    def update(self, change: Callable[[Tables], object]) -> None:
        """Bring the file up to date or, if it is read-only, a copy that is read in its place."""
        with suppress(_ReadOnlyError):
            with self.writing() as tables:
                change(tables)
            return
        with _using_copies, self._connected() as original:
            if not isinstance(copy := _copies.get(self._state()), self.format.tables):
                original.sqlite.backup((copy := self._connect("")).sqlite)
            with self._transaction(copy, create=False, check=False):
                change(copy)
            _copies[self._state()] = copy

    def attached(self, host: Connection) -> Database[Tables]:
        """This file within another's transaction, so that SQLite commits both or neither."""
        with self.reading():  # which checks and migrates it
            if self._state() in _copies:
                return self
        with suppress(_ReadOnlyError), self._explaining():
            host.execute("ATTACH ? AS attached", [f"{_uri(self._state()[0])}?mode=rw"])
            host.execute(f"PRAGMA attached.cache_spill = -{_SPILL}")
            # Were it read first, this program and another writer could wait for each other.
            host.execute("DELETE FROM attached.settings WHERE 0")
        return _Attached(self.path, self.format, self.format.tables(host, self.path))

    def compact(self) -> None:
        """Rewrite the file. Deleted rows are zeroed, but not the places that they moved from."""
        try:
            with self._connected() as connection:
                connection.execute("VACUUM")
        except StoreError:
            notify(
                f"{self.path} could not be rewritten, so traces of what was deleted may be in it "
                "until the next erasure or rebuild; check the disk's free space"
            )

    @contextmanager
    def _transaction(self, connection: Connection, *, create: bool, check: bool) -> Iterator[bool]:
        for pragma in ("secure_delete = ON", "foreign_keys = ON", f"cache_spill = -{_SPILL}"):
            connection.execute(f"PRAGMA {pragma}")
        connection.execute("BEGIN IMMEDIATE")
        try:
            version, newest = self._version(connection, required=not create), self.format.version
            if check or version < newest:
                self._check_pages(connection, always=version < newest)
            if version < newest:
                connection.execute(f"PRAGMA user_version = {newest}")
                (self._migrate if version else self._set_up)(connection, version)
            self._check_schema(connection)
            yield 0 < version < newest
            connection.execute("ROLLBACK" if connection.is_trial else "COMMIT")
        finally:
            connection.sqlite.rollback()

    def _set_up(self, connection: Connection, _: int) -> None:
        with suppress(OSError):  # not every file system has modes
            self.path.chmod(0o600)
        connection.execute(f"PRAGMA application_id = {self.format.application_id}")
        for statement in self.format.schema:
            connection.execute(statement)

    def _migrate(self, connection: Connection, version: int) -> None:
        self._refuse({each for each in _objects(connection) if each[0] != "table"})
        if self.path.stat().st_size > _SLOW_TO_MIGRATE:
            notify(f"converting {self.path} from format {version}; stopping now loses nothing")
        for migration in self.format.migrations[version - 1 :]:
            migration(connection)

    def _check_pages(self, connection: Connection, *, always: bool = False) -> None:
        is_due = always or self.path.stat().st_size <= _QUICK_TO_CHECK
        if is_due and connection.value(f"PRAGMA {connection.schema}.integrity_check") != "ok":
            raise DamageError("it fails SQLite's check")

    def _check_schema(self, connection: Connection) -> None:
        if not (objects := _objects(connection)) >= self.format.objects:
            raise DamageError("its tables are not the expected ones")
        self._refuse(objects - self.format.objects)

    def _refuse(self, additions: set[tuple[str, ...]]) -> None:
        """Triggers and views are code, and a table could hold what an erasure must reach."""
        for kind, name, *_ in additions:
            if kind != "index" and not name.startswith("sqlite_stat"):
                raise StoreError(
                    f"another program has added the {kind} {name[:40]!r} to {self.path}, "
                    "which was left untouched; drop that to use it"
                )

    def _create(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                self.path.touch(0o600, exist_ok=False)
        except OSError as error:
            raise StoreError(f"cannot create {self.path}: {error.strerror}") from error

    def _state(self) -> tuple[Path, int, int]:
        try:
            status = self.path.stat()
        except OSError as error:
            raise self._missing() from error
        return self.path.absolute(), status.st_size, status.st_mtime_ns

    @contextmanager
    def _connected(self) -> Iterator[Tables]:
        uri = _uri(self._state()[0])
        if not self.path.is_file():
            raise self._foreign()
        with self._explaining():
            # Merely opening a database can replay its journal, so first look without that.
            with (
                suppress(sqlite3.DatabaseError, UnicodeDecodeError),
                closing(self._connect(f"{uri}?immutable=1")) as peek,
            ):
                self._version(peek)
            with closing(self._connect(f"{uri}?mode=rw")) as connection:
                connection.execute(f"PRAGMA cache_size = -{_CACHE}")
                yield connection

    def _connect(self, uri: str) -> Tables:
        sqlite = sqlite3.connect(
            uri, timeout=0, isolation_level=None, check_same_thread=False, uri=True
        )
        connection = self.format.tables(sqlite, self.path)
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA cell_size_check = ON")
        connection.execute(f"PRAGMA page_size = {self.format.page_size}")
        return connection

    def _version(self, connection: Connection, *, required: bool = False) -> int:
        """0 for an empty file. Anything else that is not ours is refused."""
        names = "application_id", "user_version", "schema_version"
        application, version, changes = (connection.value(f"PRAGMA {name}") for name in names)
        if not (application or changes) and self.path.stat().st_size != 1:
            if required:
                raise self._missing()
            return 0
        if application != self.format.application_id or version < 1:
            raise self._foreign()
        if version > self.format.version:
            raise StoreError(
                f"{self.path} has format {version}, and this vfr reads up to "
                f"{self.format.version}; upgrade vfr"
            )
        return version

    def _missing(self) -> NotFoundError:
        noun, command = self.format.noun, self.format.made_by
        return NotFoundError(
            f"there is no {noun} at {self.path}; make one with '{command}', or give `{noun}`"
        )

    def _foreign(self) -> StoreError:
        return StoreError(f"{self.path} is not a vfr {self.format.noun}; it was left untouched")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DamageError, UnicodeDecodeError) as error:
            code, cause = error_code(error), " ".join(str(error).split())[:120]
            if code == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from error
            if code == sqlite3.SQLITE_BUSY:
                problem = "is busy with another program; try again later"
            elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                problem = f"is unchanged: {cause}; check the disk's free space"
            elif code in _READ_ONLY:
                problem = f"is unchanged: {cause}; check its permissions and its folder's"
            elif code in (0, sqlite3.SQLITE_CORRUPT):  # 0: we found it, or text that is not text
                problem = f"is damaged ({cause}) and was left untouched; restore it from a backup"
            else:
                problem = f"is unchanged: SQLite {sqlite3.sqlite_version} says {cause!r}"
            kind = _ReadOnlyError if code in _READ_ONLY else StoreError
            raise kind(f"the {self.format.noun} {self.path} {problem}") from error


@dataclass(frozen=True)
class _Attached[Tables: Connection](Database[Tables]):
    """Its host commits."""

    tables: Tables

    def exists(self) -> bool:
        return True

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with self._explaining():
            yield self.tables

    @contextmanager
    def writing(self, *, create: bool = False, check: bool = True) -> Iterator[Tables]:
        with self._explaining():
            self._check_pages(self.tables)
            yield self.tables

    def update(self, change: Callable[[Tables], object]) -> None:
        with self.writing() as tables:
            change(tables)


def _uri(path: PurePath) -> str:
    """SQLite refuses the host that `as_uri` makes of a Windows share."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:///{name}"


def _objects(connection: sqlite3.Connection | Connection) -> set[tuple[str, ...]]:
    rows = connection.execute("SELECT type, name, tbl_name, sql FROM sqlite_master")
    return {tuple(" ".join(str(each).split()) for each in row) for row in rows}

"""The SQLite file: its schema, connections, transactions and reserved disk space."""

import errno
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from hotroute.model.state.content import FORMAT
from hotroute.service.errors import (
    RouterNotFound,
    StoreCorrupt,
    StoreError,
    StoreFull,
    StoreUnreachable,
)
from hotroute.service.store.base import newer_format
from hotroute.service.store.sqlite.guard import FileGuard

T = TypeVar("T")

FILE_NAME = "hotroute.db"
APPLICATION_ID = int.from_bytes(b"hotr")
RESERVE_BYTES = 16 << 20
BUSY_SECONDS = 10

SCHEMA = """
CREATE TABLE state (revision INTEGER NOT NULL);
INSERT INTO state SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM state);
CREATE TABLE blobs (hash TEXT PRIMARY KEY, touched REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE chunks (hash TEXT, number INTEGER, data BLOB NOT NULL, PRIMARY KEY (hash, number));
CREATE TABLE log (version INTEGER PRIMARY KEY, digest TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE checkpoints (version INTEGER PRIMARY KEY, hash TEXT NOT NULL);
CREATE TABLE jobs (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE NOT NULL, lane TEXT,
    key TEXT NOT NULL, token TEXT, expires REAL NOT NULL DEFAULT 0,
    device TEXT NOT NULL DEFAULT '', progress REAL NOT NULL DEFAULT 0, body TEXT NOT NULL
);
CREATE INDEX jobs_by_lane ON jobs (lane, position, id);
CREATE INDEX jobs_by_key ON jobs (key);
CREATE TABLE tries (job TEXT, token TEXT, PRIMARY KEY (job, token)) WITHOUT ROWID;
CREATE TABLE counts (name TEXT PRIMARY KEY, value REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE holds (name TEXT PRIMARY KEY, expires REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE streams (
    name TEXT PRIMARY KEY, appended INTEGER NOT NULL DEFAULT 0, count INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0, seconds REAL NOT NULL DEFAULT 0
);
CREATE TABLE batches (
    stream TEXT, id INTEGER, at REAL NOT NULL, count INTEGER NOT NULL, body BLOB NOT NULL,
    PRIMARY KEY (stream, id)
);
CREATE TABLE erasures (count INTEGER NOT NULL, at REAL NOT NULL);
INSERT INTO erasures SELECT 0, 0 WHERE NOT EXISTS (SELECT 1 FROM erasures);
"""
CATALOG_SCHEMA = """
CREATE TABLE catalog (id TEXT NOT NULL, mark INTEGER NOT NULL);
INSERT INTO catalog SELECT '', 0 WHERE NOT EXISTS (SELECT 1 FROM catalog);
CREATE TABLE routers (name TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE marks (kind TEXT, name TEXT, mark INTEGER NOT NULL, PRIMARY KEY (kind, name));
CREATE INDEX marks_in_order ON marks (kind, mark);
"""


class SqliteFile:
    schema = SCHEMA + CATALOG_SCHEMA

    def __init__(
        self, folder: Path, before_use: Callable[[], None], reserve_in: Path | None = None
    ) -> None:
        self._before_use = before_use
        self._path = folder / FILE_NAME
        self._reserve = (reserve_in or folder) / "hotroute.reserve"
        self.guard = FileGuard(self._path)
        self._idle: list[sqlite3.Connection] = []
        # Threads queue here, since SQLite's own wait for a writer sleeps in long steps.
        self._writer = threading.Lock()

    def close(self) -> None:
        self.guard.release()
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        """The files are checked after its use too, so that a lost write is not acknowledged."""
        self.guard.check()
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                self._idle.append(db)
        except (sqlite3.Error, OSError) as error:
            self.guard.check()
            raise self._translate(error) from error
        self.guard.check()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        with self.connection() as db, db:
            db.execute("BEGIN")
            self._check_format(db)
            yield db

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """The rows of one SELECT."""
        with self.read() as db:
            return db.execute(sql, parameters).fetchall()

    def write(self, work: Callable[[sqlite3.Connection], T], *, use_reserve: bool = True) -> T:
        """Run one transaction.

        A reserve file occupies some disk space. It is deleted when the disk is full, so that jobs
        can still end and free space. Other writes are refused until it can be created again.
        """
        try:
            return self._transact(work, use_reserve)
        except StoreFull:
            if not use_reserve:
                raise
            self._reserve.unlink(missing_ok=True)
            return self._transact(work, use_reserve)

    def stamp(self, db: sqlite3.Connection, number: int) -> None:
        """Make the tables that are missing, and set the file's format."""
        for statement in self.schema.split(";"):
            db.execute(re.sub("CREATE (TABLE|INDEX)", r"\g<0> IF NOT EXISTS", statement))
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {number}")

    def shrink(self) -> None:
        """Give free pages back to the disk, and leave no deleted text in the write-ahead log."""
        with self._writer, self.connection() as db:
            db.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    def rewrite(self) -> list[str]:
        """Write the file anew and empty its log. Gives a sentence for each step that failed.

        `secure_delete` is not enough: a row that SQLite moved between pages can leave a copy.
        """
        remains = []
        try:
            with self._writer, self.connection() as db:
                self._check_format(db)
                db.execute("VACUUM")
        except StoreFull:
            remains.append(
                "Unused parts of hotroute.db may still hold the erased data: the disk has no room "
                "to write the file anew. Free twice its size, and erase again."
            )
        with self._writer, self.connection() as db:
            emptied = _empty_log(db)
        if not emptied:
            remains.append(
                "hotroute.db and hotroute.db-wal may still hold the erased data: another program "
                "keeps reading them. Close it, and erase again."
            )
        return remains

    def _transact(self, work: Callable[[sqlite3.Connection], T], use_reserve: bool) -> T:
        with self._writer, self.connection() as db, db:
            db.execute("BEGIN IMMEDIATE")
            self._check_format(db)
            if not use_reserve:
                self._keep_reserve()
            return work(db)

    def _keep_reserve(self) -> None:
        if self._reserve.exists():
            return
        if shutil.disk_usage(self._reserve.parent).free < 2 * RESERVE_BYTES:
            raise self._full()
        self._reserve.write_bytes(bytes(RESERVE_BYTES))

    def _make_folder(self) -> None:
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _connect(self) -> sqlite3.Connection:
        self._before_use()
        self._make_folder()
        db = sqlite3.connect(
            self._path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            db.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            db.execute(f"PRAGMA journal_size_limit = {RESERVE_BYTES}")
            if _is_blank(db):
                _narrow_mode(self._path, 0o600)  # SQLite gives its other files the same mode.
                self._create(db)
            self._check_format(db)
            if read_format(db) < FORMAT:
                # A backup reads a file that is not migrated, and may lack the list of routers.
                # SQLite uses this empty one only then.
                db.executescript("ATTACH ':memory:' AS e; CREATE TABLE e.routers (name, record)")
            for ending in ("", "-wal", "-shm"):  # Earlier releases let everyone read them.
                _narrow_mode(self._path.with_name(FILE_NAME + ending), 0o770)
            self.guard.remember(db)
        except BaseException:
            db.close()
            raise
        return db

    def _create(self, db: sqlite3.Connection) -> None:
        _use_write_ahead_log(db)
        with db:
            db.execute("BEGIN IMMEDIATE")
            if _is_blank(db):
                self.stamp(db, FORMAT)

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StoreCorrupt(f"{self._path} is not a hotroute store. Choose another --data-dir.")
        if (found := read_format(db)) > FORMAT:
            raise newer_format(f"The store in {self._path.parent}", found)

    def _translate(self, error: sqlite3.Error | OSError) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        no_space = getattr(error, "errno", None) == errno.ENOSPC
        if code == sqlite3.SQLITE_IOERR and shutil.disk_usage(self._reserve.parent).free == 0:
            # There is no room for the write-ahead log's index, which even readers need.
            self._reserve.unlink(missing_ok=True)
            no_space = True
        if no_space or code == sqlite3.SQLITE_FULL:
            return self._full()
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return StoreCorrupt(
                f"{self._path} is damaged ({error}). Restore a backup into another --data-dir."
            )
        return StoreUnreachable(
            f"{self._path} cannot be used ({error}). Check that --data-dir is a folder that "
            "can be written to, then try again."
        )

    def _full(self) -> StoreFull:
        return StoreFull(
            f"The disk that holds {self._path.parent} is full, so nothing was changed. "
            "Free some space, or delete domains and keep fewer versions."
        )


class SubfolderFile(SqliteFile):
    """The file of a router other than `default`: `routers/ID/hotroute.db` in the data folder.

    Only `create` makes its folder, so that no write after an erasure can bring it back.
    """

    schema = SCHEMA

    def __init__(self, data_dir: Path, router_id: str, before_use: Callable[[], None]) -> None:
        self._folder = data_dir / "routers" / router_id
        self._sealed = self._folder.with_suffix(".erased")
        super().__init__(self._folder, before_use, reserve_in=data_dir)

    def create(self) -> None:
        with self._translating():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.query("SELECT 1")

    def seal(self) -> None:
        self.close()
        with self._translating(), suppress(FileNotFoundError):
            self._folder.rename(self._sealed)

    def erase(self) -> None:
        self.seal()
        with self._translating(), suppress(FileNotFoundError):
            shutil.rmtree(self._sealed)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with super().connection() as db:
                yield db
        except StoreError:
            if not self._folder.exists():
                raise RouterNotFound from None
            raise

    def _make_folder(self) -> None:
        pass

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._translate(error) from error


def read_format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _narrow_mode(path: Path, allowed: int) -> None:
    """The store holds every example, and its folder may be one that others can enter."""
    with suppress(OSError):  # It is another user's, or the file system has no modes.
        if (mode := path.stat().st_mode & 0o777) & ~allowed:
            path.chmod(mode & allowed)


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _use_write_ahead_log(db: sqlite3.Connection) -> None:
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
            break
        except sqlite3.OperationalError as error:
            # A replica and its worker start together, and this PRAGMA ignores the busy timeout.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def _empty_log(db: sqlite3.Connection) -> bool:
    """SQLite waits for readers by itself, but not for another process's checkpoint."""
    deadline = time.monotonic() + BUSY_SECONDS
    while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True

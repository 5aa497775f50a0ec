"""Notices SQLite files that were deleted, replaced or cut short.

SQLite does not: it goes on writing to a deleted file, and reads from its cache. The files are never
opened here, since closing one would drop this process's locks on it.
"""

import os
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from hotroute.service.errors import StoreMismatch


class _Seen(NamedTuple):
    inode: int
    size: int
    written: int


class FileGuard:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._index = path.with_name(path.name + "-shm")
        self._files = (path, path.with_name(path.name + "-wal"), self._index)
        # Taken now, before a worker that starts beside this process can fill an empty file.
        self._at_start = _look(path)
        self._seen: dict[Path, _Seen] = {}
        self._page_bytes = 0
        self._fault = ""
        self._lock = threading.Lock()

    def remember(self, db: sqlite3.Connection) -> None:
        """Call this with a connection that stays open: SQLite then removes none of the files."""
        with self._lock:
            if not self._seen:
                (self._page_bytes,) = db.execute("PRAGMA page_size").fetchone()
                db.execute("SELECT 1 FROM sqlite_master").fetchall()  # This opens the log.
                self._seen = {file: seen for file in self._files if (seen := _look(file))}

    def release(self) -> None:
        """Call this before the connections close.

        Closing reads the index through a memory map, which kills the process if the file is cut.
        SQLite builds a blank index again.
        """
        with self._lock, suppress(OSError):
            before, now = self._seen.get(self._index), _look(self._index)
            if before and now and now.inode == before.inode and now.size < before.size:
                os.truncate(self._index, 0)
                os.truncate(self._index, before.size)
            self._seen = {}

    def check(self) -> None:
        """Once it has raised `StoreMismatch`, it always does."""
        with self._lock:
            self._fault = self._fault or self._find_fault()
        if self._fault:
            raise StoreMismatch(
                f"{self._fault} while it was in use, so writes would be lost. Stop hotroute, "
                "restore a backup into an empty --data-dir, and start it on that."
            )

    def warnings(self, db: sqlite3.Connection) -> list[str]:
        """About the file as this process found it."""
        if self._at_start is None:
            return []
        if self._at_start.size == 0:
            return [
                f"{self._path} was empty (0 bytes), so a new store was started in it. "
                "If it held a model, restore a backup."
            ]
        if self._at_start.size % self._page_bytes or not _is_sound(db):
            return [
                f"{self._path} is cut short or damaged, and may have lost data. "
                "Restore a backup into another --data-dir."
            ]
        return []

    def _find_fault(self) -> str:
        shrunk, earlier = [], dict(self._seen)
        for file, before in earlier.items():
            now = _look(file)
            if now is None or now.inode != before.inode:
                return f"{file} was deleted or replaced"
            if now.size < before.size:
                if file == self._index:
                    return f"{file} was cut short"
                shrunk.append(file)
            self._seen[file] = now
        if shrunk and not self._lost_nothing(shrunk, earlier[self._path]):
            return f"{shrunk[0]} was cut short"
        return ""

    def _lost_nothing(self, shrunk: list[Path], before: _Seen) -> bool:
        """Clean-up in any process shrinks the database and its log too.

        It writes the log into the database first. Only if that is not plain is every page read.
        """
        _, size, written = self._seen[self._path]
        if size == 0 or size % self._page_bytes:
            return False
        try:
            # A new connection has nothing in its cache.
            with closing(sqlite3.connect(self._path)) as db:
                (pages,) = db.execute("PRAGMA page_count").fetchone()
                is_plain = written != before.written and size >= pages * self._page_bytes
                return is_plain or _is_sound(db)
        except sqlite3.Error as error:
            return not _is_damage(error)


def _look(file: Path) -> _Seen | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return _Seen(status.st_ino, status.st_size, status.st_mtime_ns)


def _is_sound(db: sqlite3.Connection) -> bool:
    """Reads every page."""
    try:
        return db.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]
    except sqlite3.Error as error:
        return not _is_damage(error)


def _is_damage(error: sqlite3.Error) -> bool:
    """A lock or a lack of file descriptors passes, and says nothing about the files."""
    code = getattr(error, "sqlite_errorcode", 0)
    damaged = code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return damaged or code == sqlite3.SQLITE_IOERR_SHORT_READ

"""The catalog in SQLite, in the file of `default`. The first write makes its tables."""

import time
import uuid
from collections.abc import Callable, Sequence
from sqlite3 import Connection
from typing import Any

from hotroute.service.store.catalog import ANY, HIDDEN, MOST_DUE, Catalog, Index, Marks
from hotroute.service.store.sqlite.file import SqliteFile

SCHEMA = """
CREATE TABLE catalog (id TEXT NOT NULL, mark INTEGER NOT NULL);
CREATE TABLE routers (name TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE marks (kind TEXT, name TEXT, mark INTEGER NOT NULL, PRIMARY KEY (kind, name));
CREATE INDEX marks_in_order ON marks (kind, mark)
"""


class SqliteCatalog(Catalog):
    def __init__(self, file: SqliteFile, wake: Callable[[], None]) -> None:
        self._file, self._wake = file, wake

    def get(self, names: Sequence[str]) -> list[str]:
        with self._file.read() as db:
            return [_record(db, name) for name in names] if _has_tables(db) else [""] * len(names)

    def names(self) -> list[str]:
        rows = self._query("SELECT name FROM routers ORDER BY name")
        return [name for (name,) in rows if not name.startswith(HIDDEN)]

    def swap(self, name: str, old: str, new: str, also: Sequence[Index] = ()) -> bool:
        def work(db: Connection) -> bool:
            if not _has_tables(db):
                for statement in SCHEMA.split(";"):
                    db.execute(statement)
                db.execute("INSERT INTO catalog VALUES (?, 0)", (uuid.uuid4().hex,))
            if _record(db, name) != old:
                return False
            if new:
                db.execute("REPLACE INTO routers VALUES (?, ?)", (name, new))
                _mark_now(db, ("changed", *also), name)
            else:
                db.execute("DELETE FROM routers WHERE name = ?", (name,))
                db.execute("DELETE FROM marks WHERE name = ?", (name,))
                _mark_now(db, ("changed",), ANY)
            return True

        swapped = self._file.write(work)
        if swapped and not new:
            self._file.shrink()
        self._wake()
        return swapped

    def mark(self, indexes: Sequence[Index], names: Sequence[str], delay: float = 0) -> None:
        def work(db: Connection) -> None:
            for name in names if _has_tables(db) else ():
                if not _record(db, name):
                    continue
                if not delay:
                    _mark_now(db, indexes, name)
                    continue
                db.executemany(
                    "INSERT INTO marks VALUES (?, ?, ?) "
                    "ON CONFLICT (kind, name) DO UPDATE SET mark = min(mark, excluded.mark)",
                    [(index, name, _micros(delay)) for index in indexes],
                )

        self._file.write(work)
        self._wake()

    def move(self, index: Index, name: str, mark: int, delay: float | None) -> bool:
        change = "DELETE FROM marks" if delay is None else "UPDATE marks SET mark = :new"
        sql = f"{change} WHERE kind = :kind AND name = :name AND mark = :mark"
        values = {"kind": index, "name": name, "mark": mark, "new": _micros(delay or 0)}
        return self._file.write(lambda db: db.execute(sql, values).rowcount > 0)

    def since(self, index: Index, mark: int) -> Marks:
        with self._file.read() as db:
            if not _has_tables(db):
                return Marks("", 0, {})
            catalog, newest = db.execute("SELECT id, mark FROM catalog").fetchone()
            sql = "SELECT name, mark FROM marks WHERE kind = ? AND mark > ? ORDER BY mark"
            return Marks(catalog, newest, dict(db.execute(sql, (index, mark))))

    def due(self, index: Index, age: float = 0) -> dict[str, int]:
        sql = "SELECT name, mark FROM marks WHERE kind = ? AND mark <= ? ORDER BY mark LIMIT ?"
        return dict(self._query(sql, index, _micros(-age), MOST_DUE))

    def marks(self, index: Index, names: Sequence[str]) -> list[int]:
        sql = "SELECT mark FROM marks WHERE kind = ? AND name = ?"
        return [
            max((mark for (mark,) in self._query(sql, index, name)), default=0) for name in names
        ]

    def _query(self, sql: str, *parameters: object) -> list[Any]:
        with self._file.read() as db:
            return db.execute(sql, parameters).fetchall() if _has_tables(db) else []


def _has_tables(db: Connection) -> bool:
    return db.execute("SELECT 1 FROM sqlite_master WHERE name = 'catalog'").fetchone() is not None


def _record(db: Connection, name: str) -> str:
    row = db.execute("SELECT record FROM routers WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else ""


def _micros(delay: float = 0) -> int:
    return int((time.time() + delay) * 1e6)


def _mark_now(db: Connection, indexes: Sequence[Index], name: str) -> None:
    db.execute("UPDATE catalog SET mark = max(mark + 1, ?)", (_micros(),))
    sql = "REPLACE INTO marks SELECT ?, ?, mark FROM catalog"
    db.executemany(sql, [(index, name) for index in indexes])

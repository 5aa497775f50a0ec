"""The catalog in SQLite, in the file of `default`."""

import time
import uuid
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from hotroute.service.store.catalog import ANY, DEFAULT, HIDDEN, MOST_DUE, Catalog, Index, Marks
from hotroute.service.store.sqlite.file import SqliteFile


class SqliteCatalog(Catalog):
    def __init__(self, file: SqliteFile, wake: Callable[[], None]) -> None:
        self._file, self._wake = file, wake

    def get(self, names: Sequence[str]) -> list[str]:
        with self._file.read() as db:
            return [_record(db, name) for name in names]

    def names(self) -> list[str]:
        rows = self._file.query("SELECT name FROM routers ORDER BY name")
        return [name for (name,) in rows if not name.startswith(HIDDEN)]

    def swap(self, name: str, old: str, new: str, also: Sequence[Index] = ()) -> bool:
        def work(db: Connection) -> bool:
            if _record(db, name) != old:
                return False
            db.execute("UPDATE catalog SET id = ? WHERE id = ''", (uuid.uuid4().hex,))
            if new:
                db.execute("REPLACE INTO routers VALUES (?, ?)", (name, new))
                mark_now(db, ("changed", *also), name)
            else:
                db.execute("DELETE FROM routers WHERE name = ?", (name,))
                db.execute("DELETE FROM marks WHERE name = ?", (name,))
                mark_now(db, ("changed",), ANY)
            return True

        swapped = self._file.write(work)
        if swapped and not new:
            self._file.shrink()
        self._wake()
        return swapped

    def mark(self, indexes: Sequence[Index], names: Sequence[str], delay: float = 0) -> None:
        def work(db: Connection) -> None:
            for name in names:
                if name != DEFAULT and not _record(db, name):
                    continue
                if not delay:
                    mark_now(db, indexes, name)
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
            catalog, newest = db.execute("SELECT id, mark FROM catalog").fetchone()
            sql = "SELECT name, mark FROM marks WHERE kind = ? AND mark > ? ORDER BY mark"
            return Marks(catalog, newest, dict(db.execute(sql, (index, mark))))

    def due(self, index: Index, age: float = 0) -> dict[str, int]:
        sql = "SELECT name, mark FROM marks WHERE kind = ? AND mark <= ? ORDER BY mark LIMIT ?"
        return dict(self._file.query(sql, index, _micros(-age), MOST_DUE))

    def marks(self, index: Index, names: Sequence[str]) -> list[int]:
        sql = "SELECT coalesce(max(mark), 0) FROM marks WHERE kind = ? AND name = ?"
        return [self._file.query(sql, index, name)[0][0] for name in names]


def _record(db: Connection, name: str) -> str:
    row = db.execute("SELECT record FROM routers WHERE name = ?", (name,)).fetchone()
    return str(row[0]) if row else ""


def _micros(delay: float = 0) -> int:
    return int((time.time() + delay) * 1e6)


def mark_now(db: Connection, indexes: Sequence[Index], name: str) -> None:
    db.execute("UPDATE catalog SET mark = max(mark + 1, ?)", (_micros(),))
    sql = "REPLACE INTO marks SELECT ?, ?, mark FROM catalog"
    db.executemany(sql, [(index, name) for index in indexes])

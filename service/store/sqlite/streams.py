"""Streams in SQLite."""

import time
from collections.abc import Sequence
from functools import partial
from sqlite3 import Connection

from hotroute.service.store.sqlite.file import SqliteFile
from hotroute.service.store.streams import (
    PAGE_BATCHES,
    PAGE_BYTES,
    STREAMS,
    Bounds,
    Stream,
    StreamBatch,
    Streams,
    StreamStatus,
    Totals,
)


class SqliteStreams(Streams):
    def __init__(self, file: SqliteFile) -> None:
        self._file = file

    def status(self) -> StreamStatus:
        with self._file.read() as db:
            erasures, erased_at = db.execute("SELECT count, at FROM erasures").fetchone()
            totals = {stream: _totals(db, stream) for stream in STREAMS}
            return StreamStatus(time.time(), erasures, erased_at, totals)

    def append(
        self, stream: Stream, body: bytes, count: int, bounds: Bounds, erasures: int
    ) -> bool:
        def work(db: Connection) -> bool:
            if db.execute("SELECT count FROM erasures").fetchone()[0] != erasures:
                return False
            row = (stream, _totals(db, stream).appended + 1, time.time(), count, body)
            db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", row)
            db.execute(
                "INSERT INTO streams VALUES (:stream, :count, 0, 0, :seconds) ON CONFLICT (name) "
                "DO UPDATE SET appended = appended + :count, seconds = :seconds",
                {"stream": stream, "count": count, "seconds": bounds.seconds},
            )
            _grow(db, stream, count, len(body))
            _trim(db, stream, max(bounds.size, len(body)))
            return True

        return self._file.write(work, use_reserve=False)

    def keep_for(self, stream: Stream, seconds: float) -> None:
        query = (
            "INSERT INTO streams (name, seconds) VALUES (:stream, :seconds) "
            "ON CONFLICT (name) DO UPDATE SET seconds = :seconds"
        )
        self._file.write(lambda db: db.execute(query, {"stream": stream, "seconds": seconds}))

    def page(self, stream: Stream, before: int, after: int = 0) -> list[StreamBatch]:
        query = (
            "SELECT id, at, count, body FROM batches WHERE stream = ? AND id < ? AND id > ? "
            "ORDER BY 1 DESC"
        )
        page, size = [], 0
        with self._file.read() as db:
            for row in db.execute(query, (stream, before, after)):
                page.append(StreamBatch(*row))
                size += len(page[-1].body)
                if size >= PAGE_BYTES or len(page) == PAGE_BATCHES:
                    break
        return page

    def shorten(self, stream: Stream, changes: Sequence[tuple[StreamBatch, StreamBatch]]) -> bool:
        def work(db: Connection) -> bool:
            query = "SELECT 1 FROM batches WHERE stream = ? AND id = ? AND length(body) = ?"
            for old, _ in changes:
                if not db.execute(query, (stream, old.id, len(old.body))).fetchone():
                    return False
            for old, new in changes:
                _delete(db, stream, old.id, old.count, len(old.body))
                if new.count:
                    row = (stream, old.id, old.at, new.count, new.body)
                    db.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", row)
                    _grow(db, stream, new.count, len(new.body))
            return True

        shortened = self._file.write(work)
        self._file.shrink()
        return shortened

    def mark_erasure(self) -> None:
        query = "UPDATE erasures SET count = count + 1, at = ?"
        self._file.write(lambda db: db.execute(query, (time.time(),)))
        self._file.shrink()  # The write-ahead log may hold batches that were trimmed earlier.

    def clear(self, stream: Stream) -> None:
        self._trim_in_steps(stream, 0)

    def expire(self) -> None:
        for stream, totals in self.status().totals.items():
            if totals.count:
                self._trim_in_steps(stream, float("inf"))

    def _trim_in_steps(self, stream: Stream, size: float) -> None:
        while self._file.write(partial(_trim, stream=stream, size=size, step=PAGE_BYTES)):
            self._file.shrink()


def _totals(db: Connection, stream: Stream) -> Totals:
    query = "SELECT appended, count, size, seconds FROM streams WHERE name = ?"
    return Totals(*db.execute(query, (stream,)).fetchone() or ())


def _grow(db: Connection, stream: Stream, count: int, size: int) -> None:
    query = "UPDATE streams SET count = count + ?, size = size + ? WHERE name = ?"
    db.execute(query, (count, size, stream))


def _delete(db: Connection, stream: Stream, batch: int, count: int, size: int) -> None:
    db.execute("DELETE FROM batches WHERE stream = ? AND id = ?", (stream, batch))
    _grow(db, stream, -count, -size)


def _trim(db: Connection, stream: Stream, size: float, step: float = float("inf")) -> int:
    """Delete the oldest batches while they are too old or too many, up to about `step` bytes."""
    query = "SELECT id, at, count, length(body) FROM batches WHERE stream = ? ORDER BY id LIMIT 1"
    totals, freed = _totals(db, stream), 0
    while freed < step and (oldest := db.execute(query, (stream,)).fetchone()):
        batch, at, count, length = oldest
        if totals.size - freed <= size and at > time.time() - totals.seconds:
            break
        _delete(db, stream, batch, count, length)
        freed += length
    return freed

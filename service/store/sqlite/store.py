"""The embedded store: one SQLite file, shared by the processes of one machine."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from sqlite3 import Connection

from hotroute.service.store.base import (
    CHUNK_BYTES,
    LANES,
    Head,
    Lane,
    Lease,
    LogEntry,
    Queue,
    RouterOf,
    Store,
    StoredJob,
    Transaction,
    chunks,
    missing_blob,
)
from hotroute.service.store.catalog import DEFAULT
from hotroute.service.store.sqlite.catalog import SqliteCatalog, mark_now
from hotroute.service.store.sqlite.file import SqliteFile, SubfolderFile, read_format
from hotroute.service.store.sqlite.streams import SqliteStreams

POLL_SECONDS = 0.01


class SqliteStore(Store):
    kind = "sqlite"

    def __init__(
        self, folder: Path, before_use: Callable[[], None], router: RouterOf | None = None
    ) -> None:
        self._folder, self._before_use = folder, before_use
        self._file = (
            SubfolderFile(folder, router.id, before_use)
            if router and router.id
            else SqliteFile(folder, before_use)
        )
        self.streams = SqliteStreams(self._file)
        self.catalog = router.root.catalog if router else SqliteCatalog(self._file, self.wake)
        super().__init__(self._file.close, router)

    def _open(self, router: RouterOf) -> Store:
        return SqliteStore(self._folder, self._before_use, router)

    def create(self) -> None:
        assert isinstance(self._file, SubfolderFile)
        self._file.create()

    def seal(self) -> None:
        assert isinstance(self._file, SubfolderFile)
        self._file.seal()

    def erase(self) -> None:
        assert isinstance(self._file, SubfolderFile)
        self._file.erase()

    def blob_bytes(self) -> int:
        return int(self._file.query("SELECT total(length(data)) FROM chunks")[0][0])

    def warnings(self) -> list[str]:
        with self._file.read() as db:
            return self._file.guard.warnings(db)

    def format(self) -> int:
        with self._file.read() as db:
            return read_format(db)

    def raise_format(self, to: int, bodies: Mapping[str, str]) -> None:
        rows = [(body, job_id) for job_id, body in bodies.items()]

        def work(db: Connection) -> None:
            if read_format(db) < to:
                self._file.stamp(db, to)
                db.executemany("UPDATE jobs SET body = ? WHERE id = ?", rows)

        self._file.write(work)

    def _watch(self) -> Iterator[bool]:
        seen = None
        with self._file.connection() as db:
            while True:
                self._file.guard.check()
                current = db.execute("PRAGMA data_version").fetchone()
                yield current != seen
                seen = current
                time.sleep(POLL_SECONDS)

    def _read_blobs(self, names: Sequence[str]) -> list[bytes]:
        query = "SELECT data FROM chunks WHERE hash = ? ORDER BY number"
        with self._file.read() as db:
            return [b"".join(data for (data,) in db.execute(query, (name,))) for name in names]

    def _write_blobs(self, blobs: Mapping[str, bytes], use_reserve: bool) -> None:
        def work(db: Connection) -> None:
            for name, blob in blobs.items():
                db.execute("REPLACE INTO blobs VALUES (?, ?)", (name, time.time()))
                db.executemany(
                    "INSERT INTO chunks VALUES (?, ?, ?) ON CONFLICT (hash, number) "
                    "DO UPDATE SET data = excluded.data WHERE data != excluded.data",
                    [(name, number, data) for number, data in enumerate(chunks(blob))],
                )

        self._file.write(work, use_reserve=use_reserve)

    def head(self) -> Head:
        with self._file.read() as db:
            return _head(db)

    def entries(self, first: int, last: int) -> list[LogEntry]:
        rows = self._file.query(
            "SELECT version, digest, CAST(record AS BLOB), coalesce(hash, '') FROM log "
            "LEFT JOIN checkpoints USING (version) WHERE version BETWEEN ? AND ? ORDER BY 1",
            first,
            last,
        )
        return [
            LogEntry(version, digest, record.decode(errors="replace"), checkpoint)
            for version, digest, record, checkpoint in rows
        ]

    def checkpoints(self) -> dict[int, str]:
        return dict(self._file.query("SELECT version, hash FROM checkpoints"))

    def _apply(self, transaction: Transaction, *, mark_work: bool = False) -> bool:
        def work(db: Connection) -> bool:
            if not _conditions_hold(db, transaction):
                return False
            _touch(db, transaction.needs)
            _write(db, transaction)
            if mark_work:
                mark_now(db, ["work"], DEFAULT)
            return True

        applied = self._file.write(work)
        if applied:
            self.wake()
        return applied

    def queue(self) -> Queue:
        with self._file.read() as db:
            return Queue(_revision(db), time.time(), {lane: _ids(db, lane) for lane in LANES})

    def ended(self) -> list[str]:
        with self._file.read() as db:
            return _ids(db, None)

    def jobs(self, ids: Sequence[str]) -> list[StoredJob]:
        with self._file.read() as db:
            return [job for job_id in ids if (job := _job(db, job_id))]

    def find_job(self, key: str) -> str | None:
        query = "SELECT id FROM jobs WHERE key = ? ORDER BY position DESC LIMIT 1"
        return next((job_id for (job_id,) in self._file.query(query, key)), None)

    def counts(self) -> dict[str, float]:
        return dict(self._file.query("SELECT name, value FROM counts"))

    def lease(self, lane: Lane, token: str, seconds: float, device: str) -> StoredJob | None:
        def work(db: Connection) -> StoredJob | None:
            job_id = _free_job(db, lane, token)
            if job_id is None:
                return None
            db.execute(
                "UPDATE jobs SET token = ?, expires = ?, device = ? WHERE id = ?",
                (token, time.time() + seconds, device, job_id),
            )
            db.execute("REPLACE INTO tries VALUES (?, ?)", (job_id, token))
            return _job(db, job_id)

        # Check without the write lock first, so that an idle worker never blocks a writer.
        with self._file.read() as db:
            if _free_job(db, lane, token) is None:
                return None
        return self._file.write(work)

    def renew(self, lease: Lease, seconds: float, progress: float) -> bool:
        query = "UPDATE jobs SET expires = ? + ?, progress = ? WHERE id = ? AND token = ?"
        values = (seconds, progress, lease.job, lease.token)
        return self._file.write(lambda db: db.execute(query, (time.time(), *values)).rowcount > 0)

    def release(self, lease: Lease) -> None:
        def work(db: Connection) -> None:
            ours = (lease.job, lease.token)
            db.execute("DELETE FROM tries WHERE job = ? AND token = ?", ours)
            db.execute("UPDATE jobs SET token = NULL, expires = 0 WHERE id = ? AND token = ?", ours)

        self._file.write(work)

    def hold(self, name: str, seconds: float) -> None:
        def work(db: Connection) -> None:
            db.execute("REPLACE INTO holds VALUES (?, ?)", (name, time.time() + seconds))
            db.execute("DELETE FROM holds WHERE expires <= ?", (time.time(),))

        self._file.write(work)

    def cut(self, first: LogEntry) -> bool:
        def work(db: Connection) -> bool:
            query = "SELECT 1 FROM log WHERE version = ? AND digest = ?"
            if _on_hold(db) or not db.execute(query, (first.version, first.digest)).fetchone():
                return False
            _touch(db, [first.checkpoint])
            db.execute("REPLACE INTO checkpoints VALUES (?, ?)", (first.version, first.checkpoint))
            db.execute("DELETE FROM checkpoints WHERE version < ?", (first.version,))
            db.execute("DELETE FROM log WHERE version < ?", (first.version,))
            return True

        return self._file.write(work)

    def blobs_before(self, moment: float) -> list[str]:
        rows = self._file.query("SELECT hash FROM blobs WHERE touched < ?", moment)
        return [name for (name,) in rows]

    def sweep(self, hashes: Sequence[str], moment: float) -> int:
        def unlist(db: Connection) -> int:
            query = "DELETE FROM blobs WHERE hash = ? AND touched < ?"
            rows = [] if _on_hold(db) else [(name, moment) for name in hashes]
            return db.executemany(query, rows).rowcount

        swept = self._file.write(unlist)
        self._erase_unlisted()
        return swept

    def _erase_unlisted(self) -> None:
        query = "SELECT rowid FROM chunks WHERE hash NOT IN (SELECT hash FROM blobs)"
        orphans = [row for (row,) in self._file.query(query)]
        while orphans:
            del orphans[: self._file.write(partial(_erase_some, orphans))]
            self._file.shrink()

    def forget(self, ids: Sequence[str]) -> None:
        query = "DELETE FROM jobs WHERE id = ? AND lane IS NULL"
        self._file.write(lambda db: db.executemany(query, [(job_id,) for job_id in ids]))
        self._file.shrink()

    def scrub(self) -> list[str]:
        self._erase_unlisted()  # A sweep may have been cut short.
        return self._file.rewrite()


def _head(db: Connection) -> Head:
    row = db.execute(
        "SELECT (SELECT min(version) FROM log), version, digest FROM log ORDER BY 2 DESC LIMIT 1"
    ).fetchone()
    return Head(*row) if row else Head(0, 0, "")


def _revision(db: Connection) -> int:
    return int(db.execute("SELECT revision FROM state").fetchone()[0])


def _ids(db: Connection, lane: Lane | None) -> list[str]:
    rows = db.execute("SELECT id FROM jobs WHERE lane IS ? ORDER BY position", (lane,))
    return [job_id for (job_id,) in rows]


def _job(db: Connection, job_id: str) -> StoredJob | None:
    row = db.execute(
        "SELECT body, token, (SELECT count(*) FROM tries WHERE job = id), device, progress "
        "FROM jobs WHERE id = ?",
        (job_id,),
    ).fetchone()
    if row is None:
        return None
    body, token, tries, device, progress = row
    return StoredJob(job_id, body, token is not None, tries, device, progress)


def _free_job(db: Connection, lane: Lane, token: str) -> str | None:
    query = "SELECT id, token, expires FROM jobs WHERE lane = ? ORDER BY position LIMIT ?"
    rows = db.execute(query, (lane, 1 if lane == "ordered" else 256)).fetchall()
    ours = (job_id for job_id, holder, _ in rows if holder == token)
    free = (job_id for job_id, _, expires in rows if expires <= time.time())
    return next(ours, None) or next(free, None)


def _conditions_hold(db: Connection, transaction: Transaction) -> bool:
    if transaction.if_revision is not None and transaction.if_revision != _revision(db):
        return False
    if transaction.if_digest is not None and transaction.if_digest != _head(db).digest:
        return False
    if lease := transaction.if_lease:
        query = "SELECT 1 FROM jobs WHERE id = ? AND token = ?"
        return db.execute(query, (lease.job, lease.token)).fetchone() is not None
    return True


def _touch(db: Connection, hashes: Sequence[str]) -> None:
    for name in hashes:
        query = "UPDATE blobs SET touched = ? WHERE hash = ?"
        if not db.execute(query, (time.time(), name)).rowcount:
            raise missing_blob(name)


def _write(db: Connection, transaction: Transaction) -> None:
    db.execute("UPDATE state SET revision = revision + 1")
    for entry in transaction.entries:
        db.execute("INSERT INTO log VALUES (?, ?, ?)", (entry.version, entry.digest, entry.record))
        if entry.checkpoint:
            db.execute("INSERT INTO checkpoints VALUES (?, ?)", (entry.version, entry.checkpoint))
    rewrite = "UPDATE jobs SET body = ? WHERE id = ? AND lane IS NULL"
    for job in transaction.jobs:
        if job.lane is None and db.execute(rewrite, (job.body, job.id)).rowcount:
            continue
        db.execute("DELETE FROM tries WHERE job = ?", (job.id,))
        db.execute(
            "REPLACE INTO jobs (id, lane, key, body) VALUES (?, ?, ?, ?)",
            (job.id, job.lane, job.key, job.body),
        )
    db.executemany(
        "INSERT INTO counts VALUES (?, ?) "
        "ON CONFLICT (name) DO UPDATE SET value = value + excluded.value",
        transaction.counts.items(),
    )


def _on_hold(db: Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM holds WHERE expires > ?", (time.time(),)).fetchone())


def _erase_some(orphans: Sequence[int], db: Connection) -> int:
    """Return how many of these chunks were dealt with.

    Erasing a page writes it to the log first, so each step stays small enough for a full disk.
    """
    unlisted = "FROM chunks WHERE rowid = ? AND hash NOT IN (SELECT hash FROM blobs)"
    done = size = 0
    while done < len(orphans) and size < CHUNK_BYTES:
        row = (orphans[done],)
        size += db.execute(f"SELECT total(length(data)) {unlisted}", row).fetchone()[0] + 4096
        db.execute(f"DELETE {unlisted}", row)
        done += 1
    return done

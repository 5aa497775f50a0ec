import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
import redis

from hotroute.model.state.content import FORMAT
from hotroute.service.errors import StoreUnreachable
from hotroute.service.routers.backup import backup_to_file
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store import open_store
from hotroute.service.store.base import JobWrite, Transaction
from tests.stores import restore, texts_of, write

FORMAT_1 = Path(__file__).parents[1] / "history/format1"
ROUTERS = ("default", "shop")
EXAMPLE = {"utterance": "sing to me", "enabled_domains": ["a"]}
PATCH = {"name": "out_of_scope", "create": True, "add_examples": [EXAMPLE | {"source": "feedback"}]}
OLD_FEEDBACK = {"format": 1, "policy": {}, "patch": PATCH}
FEEDBACK = {"format": FORMAT, "policy": {}, "items": [EXAMPLE | {"domain": None, "learn": True}]}


class Killed(BaseException):
    pass


def each_router(store):
    directory = Directory(store)
    for name in ROUTERS:
        with directory.store_of(directory.get(name)) as router:
            yield router


def as_it_is(backend):
    return open_store(backend.url, backend.folder, as_it_is=True)


def make_old(backend):
    """Give each router an old stamp, and a leased job of release 0.1.0 ahead of another job."""
    with as_it_is(backend) as store:
        shop = Directory(store).put("shop", RouterSettings())
        for router in each_router(store):
            (payload,) = router.put_blobs([json.dumps(OLD_FEEDBACK).encode()], use_reserve=True)
            steps = {kind: {"kind": kind, "payload": payload} for kind in ("feedback", "patch")}
            jobs = [JobWrite(i, "ordered", json.dumps({"step": s})) for i, s in steps.items()]
            router.apply(Transaction(jobs=jobs))
            router.lease("ordered", "old worker", 60, "cpu")
    if backend.url:
        with redis.Redis.from_url(backend.url) as client:
            for key in ("{hotroute}:meta", f"{{hotroute-{shop.id}}}:meta"):
                client.hset(key, "format", 2)
    for path in backend.folder.rglob("hotroute.db"):
        with closing(sqlite3.connect(path)) as db:
            db.executescript(
                "PRAGMA user_version = 2; DROP TABLE streams; DROP TABLE batches; "
                "DROP TABLE erasures"
            )


def assert_migrated(store):
    for router in each_router(store):
        jobs = router.jobs(router.queue().lanes["ordered"])
        payloads = router.get_blobs(json.loads(job.body)["step"]["payload"] for job in jobs)
        assert list(map(json.loads, payloads)) == [FEEDBACK, OLD_FEEDBACK]
        assert (router.format(), jobs[0].tries, router.streams.status().erasures) == (FORMAT, 1, 0)


def test_a_migration_that_is_killed_before_any_write_is_finished_by_the_next(backend, monkeypatch):
    """Each write is one transaction or script, so a kill during one is a kill before or after."""
    kind = type(backend.open())

    def dying(method, writes, fatal):
        def call(*arguments, **options):
            if next(writes) == fatal:
                raise Killed
            return method(*arguments, **options)

        return call

    for fatal in range(6):  # For each router: the lock, a payload and the stamp.
        make_old(backend)
        writes = count()
        with monkeypatch.context() as patch, pytest.raises(Killed):
            for name in ("raise_format", "put_blobs"):
                patch.setattr(kind, name, dying(getattr(kind, name), writes, fatal))
            backend.open().head()
        with as_it_is(backend) as store:
            assert store.format() == (3 if fatal else 2)  # Older releases refuse 3.
        assert_migrated(backend.open())


def test_processes_that_start_together_all_find_the_store_migrated(backend):
    make_old(backend)
    stores, start = [backend.open() for _ in range(4)], threading.Barrier(4)

    def use(store):
        start.wait()
        assert_migrated(store)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(use, stores))


def test_a_slow_migration_does_not_bring_back_a_job_that_has_ended_meanwhile(backend):
    make_old(backend)
    store = backend.open()
    store.apply(Transaction(jobs=[JobWrite("feedback", None, "ended")]))
    store.raise_format(FORMAT, {"feedback": "stale"})
    assert [job.body for job in store.jobs(["feedback"])] == ["ended"]


def test_a_damaged_router_does_not_stop_the_others(tmp_path):
    with open_store(None, tmp_path) as store:
        write(store, weather="rain")
        shop = Directory(store).put("shop", RouterSettings())
    (tmp_path / "routers" / shop.id / "hotroute.db").write_text("not a database\n" * 100)
    with closing(sqlite3.connect(tmp_path / "hotroute.db")) as db:
        db.execute("PRAGMA user_version = 2")
    with open_store(None, tmp_path) as store:
        assert (store.format(), texts_of(store)) == (FORMAT, {"weather": "rain"})


def test_a_backup_needs_no_write_and_leaves_an_old_store_as_it_is(store, tmp_path, monkeypatch):
    def refuse(*_):
        raise StoreUnreachable("It is read-only.")

    old = Path(shutil.copy(FORMAT_1 / "hotroute.db", tmp_path))
    with open_store(None, tmp_path, as_it_is=True) as source:
        monkeypatch.setattr(source, "hold", refuse)
        backup_to_file(Directory(source), tmp_path / "backup.zip")
    assert old.read_bytes() == (FORMAT_1 / "hotroute.db").read_bytes()
    restore(tmp_path / "backup.zip", store)
    assert (store.format(), list(texts_of(store))) == (FORMAT, ["alarm", "weather", "taxi"])

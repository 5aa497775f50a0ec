"""What was deleted leaves the store's files. Each test searches their bytes."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store import open_store
from hotroute.service.store.base import JobWrite, Transaction
from hotroute.service.store.redis import files as redis_files
from hotroute.service.store.sqlite import file as sqlite_file
from hotroute.service.worker import cleanup
from tests.redis_group import SYNC_AT_ONCE, replicate
from tests.redis_server import RedisServer
from tests.stores import eventually, working

NAME = b"Wojciechowska"


def write_name(store):
    store.apply(Transaction(jobs=[JobWrite("job", None, NAME.decode())]))
    store.put_blobs([b"stays", b"call " + NAME])


def delete_name(store):
    store.forget(["job"])
    store.sweep(store.put_blobs([b"call " + NAME]), store.queue().now + 1)


def sqlite_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.glob("hotroute.db*"))


def test_rows_that_sqlite_moved_between_pages_leave_no_copy(tmp_path):
    """With this seed, `secure_delete` and a checkpoint leave two of the deleted rows."""
    chance, kept, numbers = random.Random(0), [], iter(range(1, 10_000))
    with open_store(None, tmp_path) as store, open_store(None, tmp_path) as other:
        other.head()
        for _ in range(12):
            new = [next(numbers) for _ in range(100)]
            jobs = [JobWrite(f"j{n}", None, f"<W{n}>" * chance.randint(1, 60)) for n in new]
            store.apply(Transaction(jobs=jobs))
            chance.shuffle(kept := kept + new)
            gone, kept = kept[: len(kept) * 6 // 10], kept[len(kept) * 6 // 10 :]
            store.forget([f"j{n}" for n in gone])
        assert store.scrub() == []
        assert len(other.ended()) == len(kept)
        assert set(map(int, re.findall(rb"<W(\d+)>", sqlite_bytes(tmp_path)))) == set(kept)


def test_a_reader_that_keeps_the_sqlite_log_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "BUSY_SECONDS", 0.05)
    with open_store(None, tmp_path) as store:
        write_name(store)
        with closing(sqlite3.connect(tmp_path / "hotroute.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT * FROM jobs").fetchall()
            delete_name(store)
            (remains,) = store.scrub()
        assert "hotroute.db-wal" in remains
        assert store.scrub() == []
        assert NAME not in sqlite_bytes(tmp_path)


@pytest.mark.parametrize("snapshot", [None, "SAVE", "before a restart"])
def test_redis_rewrites_the_files_that_it_has_and_makes_no_other(tmp_path, snapshot):
    options = ("--save", "3600 1") if snapshot == "before a restart" else ()
    with RedisServer(tmp_path, *options) as server, open_store(server.url, tmp_path) as store:
        write_name(store)
        if snapshot:
            server.command("SAVE")
        if options:
            server.restart()
        delete_name(store)
        assert NAME in server.stored_bytes()
        assert store.scrub() == []
        assert NAME not in server.stored_bytes() and b"stays" in server.stored_bytes()
        assert (tmp_path / "dump.rdb").exists() == bool(snapshot)


@pytest.mark.parametrize("running", ["BGREWRITEAOF", "BGSAVE"])
def test_a_rewrite_that_began_before_the_deletion_does_not_count(tmp_path, running):
    slow = RedisServer(tmp_path, "--rdb-key-save-delay", "50000")
    with slow as server, open_store(server.url, tmp_path) as store:
        write_name(store)
        server.command(running)
        delete_name(store)
        assert store.scrub() == []
        assert NAME not in server.stored_bytes()


def test_a_rewrite_that_takes_too_long_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(redis_files, "SCRUB_SECONDS", 0)
    slow = RedisServer(tmp_path, "--rdb-key-save-delay", "200000")
    with slow as server, open_store(server.url, tmp_path) as store:
        write_name(store)
        (remains,) = store.scrub()
        assert "had not ended" in remains


def test_a_refused_rewrite_and_the_files_of_replicas_are_named(tmp_path):
    hosted = ("--rename-command", "BGREWRITEAOF", "", *SYNC_AT_ONCE)
    with (
        RedisServer(tmp_path / "primary", *hosted) as primary,
        RedisServer(tmp_path / "replica") as replica,
        open_store(primary.url, tmp_path) as store,
    ):
        replicate(replica, primary)
        refused, replicas = store.scrub()
    assert "refuses BGREWRITEAOF" in refused and "has replicas" in replicas


def test_an_erased_router_leaves_the_append_only_file(tmp_path):
    with RedisServer(tmp_path) as server, open_store(server.url, tmp_path) as store:
        directory = Directory(store)
        write_name(directory.store_of(directory.put("shop", RouterSettings())))
        directory.finish_erasing(directory.begin_erasing("shop").id)
        assert NAME not in server.stored_bytes()


def test_what_clean_up_removed_does_not_stay_in_the_append_only_file(tmp_path, monkeypatch):
    monkeypatch.setattr(cleanup, "FIRST_SCRUB_SECONDS", 0)
    with RedisServer(tmp_path) as server, open_store(server.url, tmp_path) as store:
        write_name(store)
        delete_name(store)
        with working(store):
            eventually(lambda: not list(tmp_path.glob("appendonlydir/*.1.incr.aof")))
        assert NAME not in server.stored_bytes()

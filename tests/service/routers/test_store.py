"""Routers in both stores, under a worker whose handler stands where the model would."""

import gc
import threading
import weakref

import pytest
import redis

from hotroute.service.errors import RouterNotFound, StoreMismatch
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.queue import Jobs
from hotroute.service.replica.known import KnownRecords
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store.base import Transaction
from hotroute.service.store.catalog import ANY
from hotroute.service.store.streams import STREAMS, Bounds
from hotroute.service.worker.cleanup import Retention
from hotroute.service.worker.scheduler import run_worker
from tests.stores import apply_texts, background, ended, eventually, put, texts_of, working, write


def made(directory, name):
    return directory.store_of(directory.put(name, RouterSettings()))


def everything_in(backend):
    """Every byte that the store holds, names of keys and of files included."""
    if backend.url is None:
        files = [path for path in backend.folder.rglob("*") if path.suffix != ".reserve"]
        return b"".join(bytes(p) + (p.read_bytes() if p.is_file() else b"") for p in files)
    with redis.Redis.from_url(backend.url) as client:
        read = {b"hash": client.hgetall, b"set": client.smembers}
        whole = {
            key: read.get(client.type(key), lambda key: client.zrange(key, 0, -1))(key)
            for key in client.scan_iter()
        }
    return repr(whole).encode()


def test_routers_share_no_version_job_or_blob(store, directory):
    one, other = made(directory, "one"), made(directory, "other")
    write(one, weather="rain")
    job = Jobs(one).submit(put(taxi="ride"), EMPTY)
    for apart in (store, other):
        assert (apart.head().version, apart.jobs([job.id]), apart.blob_bytes()) == (0, [], 0)
    assert one.blob_bytes() > len("rain") and directory.names() == ["default", "one", "other"]


def test_nothing_stays_of_a_router_erased_during_its_job_and_made_again(backend, store, directory):
    record = directory.put("secretbot", RouterSettings(refusal_rate=0.123))
    old, running, go = directory.store_of(record), threading.Event(), threading.Event()
    _, key = directory.add_key("secretbot", "api")
    write(old, weather="confidential")
    old.hold("backup", 600)
    for stream in STREAMS:
        old.streams.append(stream, b"confidential", 1, Bounds(600, 1000), 0)

    def held(attempt):
        if b"confidential too" in attempt.job.payload:
            running.set()
            go.wait(30)
        return apply_texts(attempt)

    with working(backend.open(), held):
        ended(Jobs(old), Jobs(old).submit(put(news="confidential news"), EMPTY))
        for job in (put(taxi="confidential too"), put(bus="confidential bus")):
            Jobs(old).submit(job, EMPTY)
        assert running.wait(30) and b"confidential" in everything_in(backend)
        directory.begin_erasing("secretbot")
        new = made(directory, "secretbot")
        eventually(lambda: not directory.is_erasing(record.id))
        go.set()
        assert ended(Jobs(new), Jobs(new).submit(put(tram="new"), EMPTY)).model_version == 1
        assert texts_of(new) == {"tram": "new"}
        second = directory.begin_erasing("secretbot")
        eventually(lambda: not directory.is_erasing(second.id))
    with pytest.raises(RouterNotFound):
        old.put_blobs([b"confidential"])
    left = everything_in(backend)
    for trace in ("confidential", "secretbot", "0.123", key.digest, record.id, second.id):
        assert trace.encode() not in left


def test_one_routers_flood_takes_turns_with_another(backend, directory):
    order, flood, quiet = [], Jobs(made(directory, "flood")), Jobs(made(directory, "quiet"))
    last = [flood.submit(put(**{f"d{n}": "flood"}), EMPTY) for n in range(12)][-1]

    def handle(attempt):
        order.append(b"quiet" in attempt.job.payload)
        if len(order) == 3:
            quiet.submit(put(taxi="quiet"), EMPTY)
        return apply_texts(attempt)

    with working(backend.open(), handle):
        ended(flood, last)
    assert order.index(True) <= 3 and len(order) == 13


def test_one_routers_long_job_does_not_hold_up_another(backend, directory, monkeypatch):
    monkeypatch.setattr("hotroute.service.worker.scheduler.LONG_SECONDS", 0.05)
    slow, quick = Jobs(made(directory, "slow")), Jobs(made(directory, "quick"))
    running, go = threading.Event(), threading.Event()

    def handle(attempt):
        if b"slow" in attempt.job.payload:
            running.set()
            go.wait(60)
        return apply_texts(attempt)

    with working(backend.open(), handle, lease_seconds=1):
        long = slow.submit(put(a="slow"), EMPTY)
        assert running.wait(30)
        assert ended(quick, quick.submit(put(a="quick"), EMPTY)).status == "succeeded"
        go.set()
        assert ended(slow, long).status == "succeeded"


def test_a_job_whose_announcement_was_lost_still_runs(backend, store, directory, monkeypatch):
    own, mark = made(directory, "bot"), store.catalog.mark
    with working(backend.open(), retention=Retention(every_seconds=0.05)):
        monkeypatch.setattr(
            store.catalog, "mark", lambda kinds, names: kinds == ["work"] and mark(kinds, names)
        )
        assert ended(Jobs(own), Jobs(own).submit(put(a="b"), EMPTY)).status == "succeeded"
        eventually(lambda: not store.catalog.since("work", 0).names)
    assert store.catalog.marks("clean", ["bot"]) != [0]


def test_a_job_of_default_is_announced_in_the_step_that_stores_it(store, monkeypatch):
    monkeypatch.setattr(store.catalog, "mark", None)  # A second step would fail.
    write(store, weather="rain")
    assert not store.catalog.since("work", 0).names
    Jobs(store).submit(put(taxi="ride"), EMPTY)
    assert list(store.catalog.since("work", 0).names) == ["default"]


def test_clean_up_reaches_only_the_routers_that_are_due(backend, store, directory):
    due, idle = made(directory, "due"), made(directory, "idle")
    for own in (due, idle):
        write(own, a="1")
        write(own, a="2")
    store.catalog.mark(["clean"], ["due"], 0.001)
    with working(backend.open(), retention=Retention(versions=1, every_seconds=0.05)):
        eventually(lambda: due.head().first == 2)
    assert idle.head().first == 1


def test_the_feed_names_what_changed_and_no_router_that_is_gone(store, directory):
    one, _ = made(directory, "one"), made(directory, "other")
    seen = store.catalog.since("changed", 0)
    assert list(seen.names) == ["one", "other"]
    assert not one.apply(Transaction(if_revision=7))
    Jobs(one).submit(background(), EMPTY)
    assert list(store.catalog.since("changed", seen.newest).names) == ["one"]
    directory.finish_erasing(directory.begin_erasing("one").id)
    assert list(store.catalog.since("changed", seen.newest).names) == [ANY]


def test_settings_change_one_by_one_and_null_unsets_them(directory):
    def put_settings(**fields):
        return directory.put("bot", RouterSettings.model_validate(fields)).settings

    put_settings(refusal_rate=0.1, limits={"max_domains": 3})
    assert put_settings(limits={"max_examples": 9}) == {
        "refusal_rate": 0.1,
        "limits": {"max_domains": 3, "max_examples": 9},
    }
    assert put_settings(refusal_rate=None, limits={"max_domains": None}) == put_settings()
    assert put_settings() == {"limits": {"max_examples": 9}}


@pytest.mark.parametrize("backend", ["redis"], indirect=True)
def test_a_flushed_store_is_not_taken_for_erased_routers(backend, directory, shared_redis):
    made(directory, "bot")
    records = KnownRecords(Directory(backend.open()), ())
    records.follow()
    record = records.fetch("bot")
    shared_redis.flush()
    assert not records.follow() and records.known["bot"] == record
    with pytest.raises(StoreMismatch):
        records.fetch("other")


def test_a_worker_keeps_no_model_of_a_router_that_another_erased(store, directory):
    class Context:
        def __init__(self):
            self.handler = self.handle  # A cycle, as between a real one and its codec.

        def handle(self, attempt):
            return apply_texts(attempt)

    contexts, stop = weakref.WeakSet(), threading.Event()

    def handler_for(_, own):
        context = Context()
        if own is not store:
            contexts.add(context)
        return context.handler

    worker = threading.Thread(target=run_worker, args=(store, handler_for, "cpu", stop))
    gc.disable()
    worker.start()
    try:
        jobs = Jobs(made(directory, "shop"))
        ended(jobs, jobs.submit(put(orders="where"), EMPTY))
        assert contexts
        directory.finish_erasing(directory.begin_erasing("shop").id)
        eventually(lambda: not contexts)
    finally:
        gc.enable()
        stop.set()
        worker.join()

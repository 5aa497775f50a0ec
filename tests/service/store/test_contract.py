"""What both stores promise."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hotroute.service.errors import StoreCorrupt
from hotroute.service.store import blob_hash
from hotroute.service.store.base import CHUNK_BYTES, Head, JobWrite, Lease, LogEntry, Transaction
from tests.stores import eventually


def enqueue(store, lane, *ids):
    assert store.apply(Transaction(jobs=[JobWrite(i, lane, f"body of {i}") for i in ids]))


def entry(version, checkpoint=""):
    return LogEntry(version, f"digest {version}", f'{{"é": "\\u0000 {version}"}}', checkpoint)


def test_reading_an_empty_store_finds_nothing(store):
    assert store.head() == Head(0, 0, "")
    assert store.entries(0, 10) == store.ended() == store.jobs(["a"]) == store.get_blobs([]) == []
    assert store.checkpoints() == store.counts() == {}
    assert store.queue().lanes == {"ordered": [], "background": []}
    assert store.lease("ordered", "token", 1, "cpu") is store.find_job("key") is None


def test_blobs_of_any_size_come_back_unchanged(backend):
    rng = random.Random(0)
    sizes = [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 3 * CHUNK_BYTES, *range(2, 600)]
    blobs = [rng.randbytes(size) for size in sizes] + [b"twice"] * 2
    hashes = backend.open().put_blobs(blobs)
    assert hashes == [blob_hash(blob) for blob in blobs]
    assert backend.open().get_blobs(hashes) == blobs


def test_a_damaged_blob_is_never_returned_and_writing_it_again_mends_it(store):
    name = blob_hash(b"weights")
    with pytest.raises(StoreCorrupt):
        store.get_blobs([name])
    store._write_blobs({name: b"wEights"}, False)
    with pytest.raises(StoreCorrupt):
        store.get_blobs([name])
    store.put_blobs([b"weights"])
    assert store.get_blobs([name]) == [b"weights"]


@pytest.mark.parametrize(
    "condition",
    [{"if_revision": 0}, {"if_digest": "other"}, {"if_lease": Lease("a", "another's")}],
)
def test_a_change_whose_condition_fails_writes_nothing(store, condition):
    enqueue(store, "ordered", "a")
    store.lease("ordered", "ours", 30, "cpu")
    change = Transaction(
        if_revision=1,
        if_digest="",
        if_lease=Lease("a", "ours"),
        entries=[entry(1)],
        jobs=[JobWrite("a", None, "done", "key"), JobWrite("b", "background", "next")],
        counts={"jobs": 1, "seconds": 0.25},
    )
    assert not store.apply(replace(change, **condition))
    assert (store.head().version, store.ended(), store.counts()) == (0, [], {})

    assert store.apply(change)
    assert not store.apply(change)
    assert store.entries(1, 5) == [entry(1)]
    assert store.queue().lanes == {"ordered": [], "background": ["b"]}
    assert (store.ended(), store.find_job("key")) == (["a"], "a")
    assert store.counts() == {"jobs": 1, "seconds": 0.25}


def test_a_version_cannot_name_a_blob_that_is_not_there(store):
    with pytest.raises(StoreCorrupt):
        store.apply(Transaction(needs=[blob_hash(b"never written")], entries=[entry(1)]))
    assert (store.head().version, store.queue().revision) == (0, 0)


def test_of_writers_racing_on_one_parent_only_one_commits(backend):
    def race(number):
        mine = replace(entry(1), digest=str(number))
        return backend.open().apply(Transaction(if_digest="", entries=[mine]))

    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(race, range(8)))
    assert sum(won) == 1
    assert backend.open().head().digest == str(won.index(True))


def test_no_ordered_job_overtakes_the_head_but_background_jobs_run_side_by_side(store):
    enqueue(store, "ordered", "z", "a")
    enqueue(store, "background", "y", "b")
    assert store.lease("ordered", "1", 30, "cpu").id == "z"
    assert store.lease("ordered", "2", 30, "cpu") is None
    assert [store.lease("background", token, 30, "cpu").id for token in "34"] == ["y", "b"]


def test_asking_again_after_a_lost_reply_spends_no_second_try(store):
    enqueue(store, "background", "a", "b")
    first = store.lease("background", "token", 30, "cuda")
    assert store.lease("background", "token", 30, "cuda") == first
    assert (first.tries, first.device) == (1, "cuda")


def test_a_worker_that_lost_its_lease_can_neither_renew_nor_commit_nor_evict(store):
    enqueue(store, "ordered", "a")
    store.lease("ordered", "stalled", 0.01, "cpu")
    assert eventually(lambda: store.lease("ordered", "second", 30, "cpu")).tries == 2
    stalled = Lease("a", "stalled")
    assert not store.renew(stalled, 30, 0.5)
    assert not store.apply(Transaction(if_lease=stalled, entries=[entry(1)]))
    store.release(stalled)
    assert store.renew(Lease("a", "second"), 30, 0.75)
    (job,) = store.jobs(["a"])
    assert (job.leased, job.tries, job.progress) == (True, 1, 0.75)


def test_a_renewed_lease_is_not_taken(store):
    enqueue(store, "ordered", "a")
    store.lease("ordered", "first", 0, "cpu")
    assert store.renew(Lease("a", "first"), 30, 0)
    assert store.lease("ordered", "second", 30, "cpu") is None


def test_a_job_that_moves_lanes_leaves_its_lease_and_tries_behind(store):
    enqueue(store, "background", "a")
    enqueue(store, "ordered", "b")
    store.lease("background", "token", 30, "cpu")
    enqueue(store, "ordered", "a")
    assert store.queue().lanes == {"ordered": ["b", "a"], "background": []}
    (job,) = store.jobs(["a"])
    assert (job.leased, job.tries) == (False, 0)


def test_forgetting_spares_unfinished_jobs_and_a_newer_owner_of_the_key(store):
    enqueue(store, "ordered", "waiting")
    store.apply(Transaction(jobs=[JobWrite(i, None, "", "key") for i in ("old", "new")]))
    store.forget(["waiting", "old"])
    assert [job.id for job in store.jobs(["waiting", "old", "new"])] == ["waiting", "new"]
    assert store.find_job("key") == "new"
    store.forget(["new"])
    assert store.find_job("key") is None


def test_rewriting_an_ended_job_keeps_its_place_and_its_key(store):
    store.apply(Transaction(jobs=[JobWrite(i, None, "report", f"key {i}") for i in "abc"]))
    store.apply(Transaction(jobs=[JobWrite("a", None, "shorter")]))
    assert (store.ended(), store.find_job("key a")) == (["a", "b", "c"], "a")
    assert [job.body for job in store.jobs(["a", "b"])] == ["shorter", "report"]


def test_a_sweep_spares_a_blob_that_was_written_or_needed_since_it_began(store):
    unused, needed, rewritten = store.put_blobs([b"unused", b"needed", b"rewritten"])
    moment = store.queue().now
    candidates = store.blobs_before(moment)
    assert set(candidates) == {unused, needed, rewritten}
    store.apply(Transaction(needs=[needed]))
    store.put_blobs([b"rewritten"])
    assert store.sweep(candidates, moment) == 1
    assert store.get_blobs([needed, rewritten]) == [b"needed", b"rewritten"]
    with pytest.raises(StoreCorrupt):
        store.get_blobs([unused])


def test_nothing_is_cut_or_swept_during_a_hold(store):
    whole, unused = store.put_blobs([b"whole", b"unused"])
    store.apply(Transaction(entries=[entry(1, whole), entry(2), entry(3)]))
    store.hold("backup", 30)
    assert not store.cut(entry(2, whole))
    assert store.sweep([unused], store.queue().now) == 0
    store.hold("backup", 0)
    assert not store.cut(replace(entry(2, whole), digest="of another history"))
    assert store.cut(entry(2, whole))
    assert store.head() == Head(2, 3, "digest 3")
    assert store.entries(1, 3) == [entry(2, whole), entry(3)]
    assert store.checkpoints() == {2: whole}


def test_a_write_by_another_process_ends_a_wait(backend):
    waiter, writer = backend.open(), backend.open()
    mark = waiter.wait(30, 0)
    enqueue(writer, "ordered", "a")
    assert waiter.wait(30, mark) != mark

"""What both stores promise of their streams."""

import random
from dataclasses import replace

from hotroute.service.store.streams import NEWEST, PAGE_BATCHES, PAGE_BYTES, STREAMS, Bounds, Totals
from tests.stores import eventually

ROOMY = Bounds(3600, 1 << 30)


def bodies(streams, stream="messages"):
    return [batch.body for batch in streams.batches(stream)]


def test_empty_streams_hold_nothing(store):
    status = store.streams.status()
    assert status.totals == dict.fromkeys(STREAMS, Totals()) and status.erasures == 0
    store.streams.expire()
    store.streams.clear("messages")
    assert bodies(store.streams) == []


def test_batches_come_back_newest_first_in_pages_of_bounded_size(backend):
    streams, rng = backend.open().streams, random.Random(0)
    sent = [rng.randbytes(size) for size in [PAGE_BYTES] * 3 + [9] * (PAGE_BATCHES + 2)]
    for body in sent:
        assert streams.append("messages", body, 2, ROOMY, 0)
    other = backend.open().streams
    assert bodies(other) == sent[::-1] and bodies(other, "labels") == []
    sizes, before = [], NEWEST
    while page := other.page("messages", before):
        sizes, before = [*sizes, len(page)], page[-1].id
    assert sizes == [PAGE_BATCHES, 3, 1, 1]
    assert [batch.id for batch in other.batches("messages", before=7)] == [5, 3, 1]
    count = 2 * len(sent)
    assert other.status().totals["messages"] == Totals(count, count, sum(map(len, sent)), 3600)


def test_the_oldest_batches_go_when_the_bytes_run_out_but_never_the_newest(store):
    for body in (b"one", b"two", b"six"):
        store.streams.append("messages", body, 1, Bounds(3600, 6), 0)
    assert bodies(store.streams) == [b"six", b"two"]
    store.streams.append("messages", b"seventeen", 1, Bounds(3600, 6), 0)
    assert bodies(store.streams) == [b"seventeen"]


def test_old_batches_expire_by_the_last_bounds_given(store):
    streams = store.streams
    for stream in ("labels", "messages"):
        streams.append(stream, b"old", 1, ROOMY, 0)
    streams.append("messages", b"new", 1, Bounds(0.05, 100), 0)
    eventually(lambda: streams.expire() or not bodies(streams))
    assert streams.status().totals["messages"] == Totals(2, 0, 0, 0.05)
    assert bodies(streams, "labels") == [b"old"]


def test_nothing_read_before_an_erasure_can_be_appended_after_it(store):
    before = store.streams.status()
    store.streams.mark_erasure()
    after = store.streams.status()
    assert before.now <= after.erased_at <= after.now
    assert not store.streams.append("reviews", b"stale", 1, ROOMY, before.erasures)
    assert store.streams.append("reviews", b"fresh", 1, ROOMY, after.erasures)
    assert bodies(store.streams, "reviews") == [b"fresh"]


def test_two_erasures_cannot_bring_back_each_others_text(store):
    streams = store.streams
    for body in (b"ann bob", b"cy"):
        streams.append("messages", body, len(body.split()), ROOMY, 0)
    cy, both = streams.batches("messages")
    gone = (cy, replace(cy, body=b"", count=0))
    assert streams.shorten("messages", [(both, replace(both, body=b"bob", count=1))])
    assert not streams.shorten("messages", [gone, (both, replace(both, body=b"ann", count=1))])
    assert bodies(streams) == [b"cy", b"bob"]
    assert streams.shorten("messages", [gone]) and not streams.shorten("messages", [gone])
    assert list(streams.batches("messages")) == [replace(both, body=b"bob", count=1)]
    assert streams.status().totals["messages"] == Totals(3, 1, 3, 3600)
    streams.clear("messages")
    assert streams.status().totals["messages"] == Totals(3, 0, 0, 3600)


def test_streams_leave_the_queues_revision_and_the_blobs_alone(store):
    store.streams.append("messages", b"hello", 1, ROOMY, 0)
    queue = store.queue()
    assert queue.revision == 0 and store.blobs_before(queue.now + 1) == []

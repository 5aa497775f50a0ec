"""The log on both stores, without a model."""

import random
import time
import zipfile

import pytest

from hotroute.model.review.result import Group, Item, Review
from hotroute.model.schema.answer import Answer
from hotroute.model.schema.query import Query
from hotroute.model.text.keys import text_key
from hotroute.service.jobs.queue import Jobs
from hotroute.service.settings import Settings
from hotroute.service.store import open_store
from hotroute.service.store.streams import STREAMS, Bounds
from hotroute.service.traffic import recorder as recording
from hotroute.service.traffic.accuracy import live_accuracy
from hotroute.service.traffic.recorder import Recorder
from hotroute.service.traffic.reviews import tend_traffic
from hotroute.service.traffic.schema import DAY, Draw, Label, Sample, StoredReview
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.redis_server import RedisServer
from tests.stores import backup, eventually, write

ANSWER = Answer("shop", 0.9, "matched", [], ["gone"])
ROOMY = Bounds(DAY, 1 << 20)


def recorder_on(store, **settings):
    return Recorder(TrafficLog(store), Settings(**{"traffic_days": 1, **settings}))


def hear(recorder, *texts, flush=True):
    for text in texts:
        recorder.record(Query(utterance=text, enabled_domains=["shop", "gone"]), ANSWER, 3)
    if flush:
        recorder.flush()


def kept(recorder):
    return [message.utterance for _, message in recorder.traffic.recent()]


def everything(store):
    return b"".join(b.body for name in STREAMS for b in store.streams.batches(name)).lower()


def store_review(traffic, texts, at):
    """It quotes each text as an item, as another item's repeat, and in a group."""
    items = [Item(text, 1, "sample", None, 0, list(texts), [], [], False) for text in texts]
    found = Review(items, [Group(len(texts), ["zelda", "order"], None, list(texts))])
    draws = {text_key(t): [Draw(1, text_key(each), None) for each in texts] for t in texts}
    review = StoredReview(0, 1, len(texts), found, draws, {text_key(t): at(t) for t in texts})
    assert traffic.reviews.append([review], ROOMY, traffic.status().erasures)


def test_the_log_is_off_unless_it_is_asked_for_or_this_is_the_demo(monkeypatch):
    assert Settings().traffic_days == Settings(demo=True, traffic_days=0).traffic_days == 0
    assert Settings(demo=True).traffic_days == 7
    monkeypatch.setenv("HOTROUTE_DEMO", "false")
    assert Settings().traffic_days == 0


def test_a_message_is_kept_masked_cut_short_and_without_unknown_names(store):
    recorder = recorder_on(store)
    hear(recorder, "mail\x00jo@example.org", "a" * 995 + " 9876543210" + "b" * 9000)
    assert kept(recorder) == ["a" * 995 + " [num", "mail [email]"]
    assert recorder.traffic.messages.newest().enabled_domains == ("shop",)
    hear(recorder_on(store, no_traffic_masking=True), "jo@example.org")
    assert kept(recorder)[0] == "jo@example.org"


def test_the_log_stays_within_its_bytes_and_keeps_the_newest(store):
    recorder, texts = recorder_on(store, max_traffic_bytes=20_000), [f"m {n}" for n in range(500)]
    hear(recorder, *texts)
    assert 10_000 < len(everything(store)) <= 20_000
    assert kept(recorder) == texts[::-1][: len(kept(recorder))]


def test_erasing_reaches_the_log_the_review_the_labels_and_another_replicas_buffer(backend):
    store = backend.open()
    here, there = recorder_on(store), recorder_on(backend.open())
    texts = ["I am Zelda  Fitz", "an order", "my order", "the order"]
    hear(there, *texts)
    store_review(here.traffic, texts, lambda _: time.time())
    here.traffic.labels.append([Label(text_key(text), None) for text in texts], ROOMY, 0)
    hear(there, "zelda fitz again", flush=False)
    hear(here, "ZELDA FITZ here", "unsent and innocent", flush=False)
    assert here.erase("zelda fitz") == 2
    there.flush()
    assert b"zelda" not in everything(store)
    assert str(text_key(texts[0])).encode() not in everything(store)
    assert kept(here) == ["unsent and innocent", *texts[:0:-1]] and there.dropped == 1
    assert here.traffic.reviews.newest().found.groups == [Group(3, ["order"], None, texts[1:], 1)]
    files = backend.folder.glob("hotroute.db*")
    assert not any(b"zelda" in path.read_bytes().lower() for path in files)
    hear(here, "after")
    assert here.erase(None) == 5 and everything(store) == b""


def test_a_review_quotes_no_message_for_longer_than_the_log_keeps_it(store):
    recorder, texts = recorder_on(store), ["zelda", "an order", "my order", "the order"]
    hear(recorder, *texts[1:])
    store_review(recorder.traffic, texts, lambda text: time.time() - 2 * DAY * (text == "zelda"))
    tend_traffic(store, Settings())
    assert b"zelda" not in everything(store) and len(kept(recorder)) == 3
    hear(recorder_on(store, traffic_days=0.05 / DAY), "brief")
    eventually(lambda: tend_traffic(store, Settings()) or b"brief" not in everything(store))
    assert b"order" not in everything(store) and kept(recorder) == []


def test_a_review_starts_by_itself_once_when_enough_is_new(store):
    recorder, jobs = recorder_on(store), Jobs(store)
    for texts, after, queued in ((["a", "b"], 3, 0), (["c"], 0, 0), ([], 3, 1), ("def", 3, 1)):
        hear(recorder, *texts)
        tend_traffic(store, Settings(review_after=after))
        assert [job.kind for job in jobs.recent()] == ["review"] * queued


def test_a_backup_holds_no_traffic(store, tmp_path):
    write(store, shop="buy")
    hear(recorder_on(store), "zelda")
    backup(store, tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as archive:
        assert not any(b"zelda" in archive.read(name) for name in archive.namelist())


def test_traffic_is_dropped_and_counted_when_the_store_is_slow_full_or_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "_BUFFER_BYTES", 1_000)
    with RedisServer(tmp_path) as redis, open_store(redis.url, tmp_path) as store:
        recorder = recorder_on(store)
        hear(recorder, *["x" * 400] * 5)
        assert (len(kept(recorder)), recorder.dropped) == (2, 3)
        redis.client().config_set("maxmemory", 1)
        hear(recorder, "full")
        assert recorder.dropped == 4 and recorder.erase("xx") == 2
        redis.kill()
        hear(recorder, "gone")
        assert recorder.dropped == 5


def test_accuracy_is_by_true_domain_counts_a_message_once_and_ages_out():
    now = 20_000 * DAY
    samples = [
        *[Sample(now, "shop", True, message=1)] * 2,
        Sample(now, None, False),
        Sample(now, "deleted", True),
        Sample(now - 15 * DAY, "shop", False),
    ]
    found = live_accuracy(samples, now, 14, {"shop"})
    assert (found["accuracy"], found["samples"]) == (pytest.approx(2 / 3, abs=1e-4), 3)
    by_domain = {each["name"]: (each["accuracy"], each["samples"]) for each in found["domains"]}
    assert by_domain == {"shop": (1, 1), "out_of_scope": (0, 1)}
    days = [(each["date"], each["samples"]) for each in found["history"]]
    assert days == [("2024-09-19", 1), ("2024-10-04", 3)]
    later = live_accuracy(samples, now + 14 * DAY, 14, {"shop"})
    assert (later["accuracy"], later["interval"], later["domains"]) == (None, None, [])


def test_any_page_size_reads_each_message_once(store):
    recorder, rng = recorder_on(store), random.Random(0)
    for batch in range(8):
        hear(recorder, *(f"{batch} {n}" for n in range(rng.randint(1, 6))))
    numbered = list(recorder.traffic.recent())
    for place, (number, _) in enumerate(numbered):
        assert list(recorder.traffic.recent(number + 1)) == numbered[place:]

import json
import random
from dataclasses import replace

import pytest

from hotroute.service.errors import NotFound, StoreFull
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.queue import Jobs
from hotroute.service.store import open_store
from hotroute.service.store.sqlite.file import SqliteFile
from hotroute.service.worker.cleanup import Cleaned, Retention, clean_up
from tests.redis_server import RedisServer
from tests.stores import background, ended, eventually, put, stage_texts, texts_of, working, write

AT_ONCE = Retention(versions=1, grace_seconds=0)


def every_byte(backend, shared_redis):
    if not backend.url:
        return b"".join(path.read_bytes() for path in backend.folder.glob("hotroute.db*"))
    with shared_redis.client() as client:
        client.config_set("rdbcompression", "no")
        return b"".join(key + client.dump(key) for key in client.scan_iter())


def test_the_defaults_remove_nothing_recent(store):
    jobs = Jobs(store)
    with working(store):
        for text in ("rain", "snow", None):
            ended(jobs, jobs.submit(put(weather=text), EMPTY))
    assert clean_up(store, Retention()) == Cleaned(0, 0, 0)


def test_an_empty_store_is_left_alone(store):
    assert clean_up(store, AT_ONCE) == Cleaned(0, 0, 0)


@pytest.mark.parametrize("retention", [AT_ONCE, Retention(version_days=0, grace_seconds=0)])
def test_a_deleted_domains_text_leaves_versions_payloads_and_reports(
    backend, store, shared_redis, retention
):
    jobs = Jobs(store)
    with working(store):
        for texts in ({"weather": "rain"}, {"bank": "my pin is 1234"}, {"bank": None}):
            ended(jobs, jobs.submit(put(**texts), EMPTY))
    assert b"my pin" in every_byte(backend, shared_redis)
    assert clean_up(store, retention).versions == 2
    assert b"my pin" not in every_byte(backend, shared_redis)
    assert texts_of(store) == {"weather": "rain"}


def test_a_version_is_as_old_as_the_one_that_replaced_it(store):
    manifests = [write(store, weather=str(number)) for number in range(6)]
    midway = (manifests[2].created_at.timestamp() + manifests[3].created_at.timestamp()) / 2
    queue = store.queue()
    store.queue = lambda: replace(queue, now=midway + 86_400)
    clean_up(store, Retention(version_days=1))
    assert store.head().first == 3


def test_ended_jobs_go_by_count_and_age_but_waiting_ones_stay(store):
    jobs = Jobs(store)
    ids = [jobs.submit(put(weather=str(number)), EMPTY).id for number in range(5)]
    for job_id in ids[1:]:
        jobs.cancel(job_id)
    assert clean_up(store, Retention(jobs=2)).jobs == 0
    clean_up(store, Retention(jobs=2, grace_seconds=0))
    assert store.ended() == ids[3:]
    clean_up(store, Retention(job_days=0, grace_seconds=0))
    assert [job.id for job in jobs.recent()] == ids[:1]
    with pytest.raises(NotFound):
        jobs.get(ids[4])


def test_an_unfinished_job_keeps_its_blobs_and_the_versions_it_may_read(store):
    write(store, weather="rain")
    seen = write(store, weather="snow")
    (kept,) = store.put_blobs([b"trained rows"])
    job = Jobs(store).submit(background(keeps=(kept,)), seen)
    (written_by_the_job,) = store.put_blobs([b"half done"])
    write(store, weather="hail")
    assert clean_up(store, AT_ONCE).versions == 1
    assert texts_of(store, History(store).at(2)) == {"weather": "snow"}
    assert store.get_blobs([kept, written_by_the_job]) == [b"trained rows", b"half done"]
    Jobs(store).cancel(job.id)
    clean_up(store, AT_ONCE)
    assert len(store.blobs_before(store.queue().now + 1)) == 2


def test_constant_clean_up_takes_nothing_from_writers_or_followers(backend, store):
    rng, jobs, history = random.Random(0), Jobs(store), History(store)
    retention = Retention(versions=2, grace_seconds=1, every_seconds=0.005)
    known, wanted = EMPTY, {}
    with working(backend.open(), retention=retention), working(backend.open(), retention=retention):
        for _ in range(60):
            texts = {rng.choice("xyz"): str(rng.randrange(30))}
            wanted |= texts
            jobs.submit(put(**texts), known)
            known = history.latest(known)
        eventually(lambda: not jobs.stats().depth["ordered"])
        eventually(lambda: len(store.blobs_before(store.queue().now)) <= 6)
    assert set(jobs.stats().counts) == {("put", "succeeded")}
    assert texts_of(store, history.latest(known)) == wanted


def assert_a_delete_gets_through(store, fill):
    jobs, rng = Jobs(store), random.Random(0)
    write(store, weather="rain", large=rng.randbytes(2 << 20).hex())
    accepted = jobs.submit(put(taxi=rng.randbytes(1 << 18).hex()), EMPTY)
    fill()
    with pytest.raises(StoreFull):
        jobs.submit(put(alarm=rng.randbytes(1 << 18).hex()), EMPTY)
    delete = jobs.submit(put(large=None), EMPTY)

    def without_report(attempt):
        stage_texts(attempt, **json.loads(attempt.job.payload))
        attempt.commit()

    with working(store, without_report):
        assert ended(jobs, delete).status == "succeeded"
        assert jobs.get(accepted.id).error.code == "store_full"
        assert texts_of(store) == {"weather": "rain"}
        assert clean_up(store, AT_ONCE).blobs > 0
        assert ended(jobs, jobs.submit(put(alarm="wake"), EMPTY)).status == "succeeded"


def test_a_full_redis_refuses_writes_but_lets_a_delete_through(tmp_path):
    with RedisServer(tmp_path) as server, open_store(server.url, tmp_path) as store:

        def fill():
            with server.client() as client:
                client.config_set("maxmemory", 4 << 20)

        assert_a_delete_gets_through(store, fill)


def test_a_full_disk_refuses_writes_but_lets_a_delete_through(tmp_path, monkeypatch):
    """SQLite's page limit stands in for the disk, which has room only without the spare file."""
    transact = SqliteFile._transact
    pages = []

    def on_a_small_disk(self, work, use_reserve):
        def limited(db):
            spare = 0 if (tmp_path / "hotroute.reserve").exists() else 100
            db.execute(f"PRAGMA max_page_count = {pages[0] + spare}")
            return work(db)

        return transact(self, limited, use_reserve)

    with open_store(None, tmp_path) as store:

        def fill():
            with store._file.read() as db:
                pages.extend(db.execute("PRAGMA page_count").fetchone())
            monkeypatch.setattr(SqliteFile, "_transact", on_a_small_disk)
            with pytest.raises(StoreFull):
                for number in range(10_000):
                    store.put_blobs([b"%d" % number])

        assert_a_delete_gets_through(store, fill)

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hotroute.service.errors import Conflict, NotFound, Overloaded, StoreMismatch, StoreUnreachable
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.job import JobRecord
from hotroute.service.jobs.queue import Jobs
from tests.stores import add, apply_texts, background, ended, put, texts_of, working, write


@pytest.fixture
def jobs(store):
    return Jobs(store)


def test_a_job_has_exactly_the_fields_of_the_api(jobs):
    job = jobs.submit(add(weather="rain"), EMPTY).model_dump(mode="json")
    assert job.pop("id")
    assert job.pop("created_at").endswith("Z")
    absent = dict.fromkeys(["device", "model_version", "expert_job", "error", "report"])
    absent |= {"message": None, "author": None}
    assert (
        job == {"kind": "add", "domains": ["weather"], "status": "queued", "progress": 0} | absent
    )


def test_fifty_registrations_at_once_all_land(backend, store, jobs):
    replicas = [Jobs(backend.open()) for _ in range(4)]

    def register(number):
        return replicas[number % 4].submit(add(**{f"d{number}": "text"}), EMPTY)

    with working(backend.open()), working(backend.open()), ThreadPoolExecutor(16) as pool:
        done = [ended(jobs, job) for job in pool.map(register, range(50))]
    assert sorted(job.model_version for job in done) == list(range(1, 51))
    assert len(texts_of(store)) == 50
    assert jobs.stats().counts == {("add", "succeeded"): 50}


def test_of_replicas_racing_for_one_name_only_one_gets_it(backend):
    def register(number):
        try:
            return Jobs(backend.open()).submit(add(weather=str(number)), EMPTY)
        except Conflict:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert sum(job is not None for job in pool.map(register, range(8))) == 1


def test_a_name_is_taken_even_if_this_replica_has_not_seen_it_yet(store, jobs):
    write(store, weather="rain")
    with pytest.raises(Conflict, match="already exists"):
        jobs.submit(add(weather="snow"), EMPTY)


def test_a_repeat_is_the_same_job_until_its_result_stops_being_live(store, jobs):
    first = jobs.submit(add(weather="rain"), EMPTY)
    jobs.submit(add(taxi="ride"), EMPTY)
    assert jobs.submit(add(weather="rain"), EMPTY).id == first.id
    with working(store):
        first = ended(jobs, first)
        assert jobs.submit(add(weather="rain"), EMPTY) == first
        ended(jobs, jobs.submit(put(weather=None), EMPTY))
        assert jobs.submit(add(weather="rain"), EMPTY).id != first.id


def test_a_follow_up_on_the_domain_does_not_make_a_repeat_a_conflict(store, jobs):
    def with_expert(attempt):
        if attempt.job.step.kind == "expert":
            while True:
                attempt.progress(0)
                store.wait(0.01)
        attempt.follow_ups = [JobRecord.new("expert", "background", b"", ["weather"])]
        apply_texts(attempt)

    with working(store, with_expert):
        first = ended(jobs, jobs.submit(add(weather="rain"), EMPTY))
        assert not jobs.get(first.expert_job).ended
        assert jobs.submit(add(weather="rain"), EMPTY).id == first.id


def test_the_last_write_wins_however_requests_repeat(store, jobs):
    rng, wanted = random.Random(0), {}
    for _ in range(12):
        for _ in range(rng.randint(1, 6)):
            texts = {name: rng.choice("AB") for name in rng.sample("xy", rng.randint(1, 2))}
            wanted |= texts
            jobs.submit(put(**texts), EMPTY)
        with working(store):
            for job in jobs.recent(limit=6):
                ended(jobs, job)
        assert texts_of(store) == wanted


def test_nothing_is_merged_across_a_restore(jobs):
    def restore():
        return JobRecord.new("restore", "ordered", b"3")

    ids = [
        jobs.submit(job, EMPTY).id
        for job in (put(a="1"), restore(), restore(), put(a="1"), restore())
    ]
    assert ids[1] == ids[2]
    assert len(set(ids)) == 4


def test_a_job_that_made_no_version_is_run_again(store, jobs):
    with working(store, lambda attempt: attempt.commit({}, repeatable=True)):
        first = ended(jobs, jobs.submit(put(weather="rain"), EMPTY))
        assert jobs.submit(put(weather="rain"), EMPTY).id != first.id


def test_a_write_whose_reply_was_lost_is_not_queued_twice(store, jobs, monkeypatch):
    apply = store.apply

    def lose_reply(change):
        apply(change)
        raise StoreUnreachable("lost")

    monkeypatch.setattr(store, "apply", lose_reply)
    with pytest.raises(StoreUnreachable):
        jobs.submit(add(weather="rain"), EMPTY)
    assert [jobs.submit(add(weather="rain"), EMPTY)] == jobs.recent()


def test_a_second_job_with_a_once_key_is_dropped(jobs):
    first = jobs.submit(background(once="rebuild"), EMPTY)
    assert jobs.submit(background(once="rebuild"), EMPTY).id == first.id


@pytest.mark.parametrize("limit", [{"max_jobs": 2}, {"max_bytes": 25}])
def test_a_full_queue_refuses_new_work_stores_none_of_it_and_still_knows_repeats(store, limit):
    jobs = Jobs(store, **limit)
    first, _ = jobs.submit(put(a="1"), EMPTY), jobs.submit(put(b="2"), EMPTY)
    with pytest.raises(Overloaded):
        jobs.submit(put(c="3"), EMPTY)
    assert len(store.blobs_before(store.queue().now + 1)) == 2
    assert jobs.submit(put(a="1"), EMPTY) == first
    jobs.cancel(first.id)
    assert jobs.submit(put(c="3"), EMPTY).status == "queued"


def test_a_replica_of_another_store_cannot_write(store, jobs):
    other = replace(write(store, weather="rain"), store_id="other", digest="other")
    with pytest.raises(StoreMismatch):
        jobs.submit(put(taxi="ride"), other)
    assert jobs.recent() == []


def test_a_cancelled_job_frees_its_name_and_an_ended_one_cannot_be_cancelled(store, jobs):
    first = jobs.submit(add(weather="rain"), EMPTY)
    assert jobs.cancel(first.id).error.code == "cancelled"
    assert jobs.cancel(first.id).status == "cancelled"
    with working(store):
        second = ended(jobs, jobs.submit(add(weather="snow"), EMPTY))
    assert texts_of(store) == {"weather": "snow"}
    with pytest.raises(Conflict, match="already ended"):
        jobs.cancel(second.id)
    for call in (jobs.get, jobs.cancel):
        with pytest.raises(NotFound):
            call("no\0such job")


def test_listing_and_statistics_cover_both_lanes_and_ended_jobs(backend, jobs):
    a, b, c = (jobs.submit(put(**{name: "text"}), EMPTY).id for name in "abc")
    rebuild = jobs.submit(background(), EMPTY).id
    jobs.cancel(b)

    def listed(**filters):
        return [job.id for job in jobs.recent(**filters)]

    assert listed() == [rebuild, c, a, b]
    assert listed(domain="a") == [a]
    assert listed(status="cancelled") == [b]
    assert listed(status="queued", limit=2) == [rebuild, c]
    stats = Jobs(backend.open()).stats()
    assert stats.depth == {"ordered": 2, "background": 1}
    assert stats.oldest_seconds["ordered"] > stats.oldest_seconds["background"] > 0
    assert stats.counts == {("put", "cancelled"): 1}

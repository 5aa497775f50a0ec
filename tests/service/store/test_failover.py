"""Failovers of real Redis servers, by hand and by real Sentinels."""

from contextlib import ExitStack, closing, suppress

import pytest
import redis

from hotroute.service.errors import StoreCorrupt, StoreUnreachable
from hotroute.service.history.log import History
from hotroute.service.history.manifest import EMPTY
from hotroute.service.jobs.queue import Jobs
from hotroute.service.store import blob_hash, open_store
from hotroute.service.store.base import CHUNK_BYTES, Transaction
from hotroute.service.store.redis import replicas as redis_replicas
from hotroute.service.store.redis import url as redis_url
from hotroute.service.store.redis.sentinels import Sentinels
from hotroute.service.store.redis.url import read_url
from tests.redis_group import NAME, SYNC_AT_ONCE, RedisGroup, copies, replicate
from tests.redis_server import RedisServer
from tests.stores import ended, eventually, put, texts_of, working, write

PASSWORDS = ("s3cret/@#&+ data", "s3cret/@#&+ sentinel")


def patiently(call):
    def attempt():
        with suppress(StoreUnreachable):
            return call()

    return eventually(attempt, 120, every=0.05)


def promote(server):
    server.command("REPLICAOF", "NO", "ONE")
    server.command("CONFIG REWRITE")


@pytest.fixture
def pair(tmp_path):
    """A primary and its replica."""
    with ExitStack() as stack:
        primary, replica = (
            stack.enter_context(RedisServer(tmp_path / name, *SYNC_AT_ONCE, password=PASSWORDS[0]))
            for name in ("first", "second")
        )
        replicate(replica, primary)
        yield primary, replica


def test_an_address_whose_server_was_demoted_leads_to_the_new_primary(pair, tmp_path):
    old, new = pair
    with open_store(old.url, tmp_path) as store, open_store(new.url, tmp_path) as other:
        known, mark = write(store, weather="rain"), eventually(lambda: store.wait(1, 0))
        eventually(lambda: new.command("HGET", "{hotroute}:meta", "version"))
        promote(new)
        replicate(old, new)
        assert patiently(store.head).version == known.version
        assert write(store, taxi="ride").version == known.version + 1
        old.kill()
        new.restart()
        assert patiently(lambda: texts_of(store)) == {"weather": "rain", "taxi": "ride"}
        for _ in range(3):  # Notifications come from the new primary too.
            mark = store.wait(0)
            write(other, alarm=str(mark))
            assert store.wait(30, mark) != mark


def test_a_replica_whose_primary_is_gone_is_an_outage_and_not_an_old_log(pair, tmp_path):
    primary, replica = pair
    primary.kill()
    with open_store(replica.url, tmp_path) as store, pytest.raises(StoreUnreachable):
        store.head()


@pytest.mark.parametrize("flag", [None, 1])
def test_a_write_that_no_replica_has_is_not_acknowledged_repeated_or_shown(
    pair, tmp_path, monkeypatch, flag
):
    primary, replica = pair
    with (
        open_store(primary.url, tmp_path, flag) as store,
        open_store(primary.url, tmp_path, 0) as hasty,
    ):
        jobs, known = Jobs(store), patiently(lambda: write(store, weather="rain"))
        monkeypatch.setattr(redis_replicas, "WAIT_SECONDS", 0.05)
        replica.pause()
        assert store.head().digest == known.digest
        for _ in ("the write", "its repeat, which finds the job queued"):
            with pytest.raises(StoreUnreachable, match="0 Redis replicas confirmed"):
                jobs.submit(put(taxi="ride"), known)
        (job,) = Jobs(hasty).recent()
        with working(hasty):
            ended(Jobs(hasty), job)
        for call in (lambda: jobs.get(job.id), jobs.recent, History(store).latest):
            with pytest.raises(StoreUnreachable, match="0 Redis replicas confirmed"):
                call()

        replica.resume()
        assert patiently(lambda: jobs.submit(put(taxi="ride"), known)).id == job.id
    primary.kill()
    promote(replica)
    with open_store(replica.url, tmp_path) as store:
        assert texts_of(store) == {"weather": "rain", "taxi": "ride"}


def test_a_primary_that_lost_its_only_replica_takes_writes_unless_one_is_required(
    pair, tmp_path, monkeypatch
):
    primary, replica = pair
    primary.command("CONFIG SET", "appendonly", "no")  # As hosted ones are.
    with open_store(primary.url, tmp_path) as store, open_store(primary.url, tmp_path, 1) as strict:
        write(store, weather="rain")
        monkeypatch.setattr(redis_replicas, "WAIT_SECONDS", 0.05)
        replica.kill()
        assert write(store, taxi="ride").version == 2
        with pytest.raises(StoreUnreachable, match="--redis-wait-replicas is 1"):
            strict.head()

        replica.start()
        eventually(lambda: copies(replica, primary))
        replica.pause()
        with pytest.raises(StoreUnreachable, match="0 Redis replicas confirmed"):
            write(store, alarm="ring")


@pytest.mark.parametrize("denied", ["wait", "info"])
def test_a_redis_that_refuses_to_wait_or_to_show_its_replicas_takes_writes(pair, tmp_path, denied):
    pair[0].command("ACL SETUSER", "default", f"-{denied}")
    with open_store(pair[0].url, tmp_path) as store:
        assert write(store, weather="rain").version == 1


def test_a_blob_whose_first_chunk_a_failover_lost_cannot_be_committed(pair, tmp_path, monkeypatch):
    primary, blob = pair[0], b"x" * (CHUNK_BYTES + 1)
    with open_store(primary.url, tmp_path) as store:
        run = store._link.run

        def losing(*arguments):
            primary.flush()
            run(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(store._link, "run", losing)
            store.put_blobs([blob])
        with pytest.raises(StoreCorrupt):
            store.apply(Transaction(needs=[blob_hash(blob)]))


def test_a_job_whose_blobs_a_failover_lost_writes_them_again(store, monkeypatch):
    put_blobs, calls = store.put_blobs, []

    def every_other_is_lost(blobs, **options):
        calls.append(blobs)
        return [] if len(calls) % 2 else put_blobs(blobs, **options)

    monkeypatch.setattr(store, "put_blobs", every_other_is_lost)
    with working(store):
        job = ended(Jobs(store), Jobs(store).submit(put(weather="rain"), EMPTY))
    assert (job.status, len(calls), texts_of(store)) == ("succeeded", 4, {"weather": "rain"})


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    with RedisGroup(tmp_path_factory.mktemp("group"), 2, 2, 10, PASSWORDS, tls=True) as group:
        yield group


def test_sentinels_lead_to_the_new_primary_and_no_acknowledged_write_is_lost(group, tmp_path):
    """The old primary stays up, and at first the other replica still confirms its writes."""
    old, acknowledged = group.settle(), []
    with open_store(group.url, tmp_path) as store, open_store(group.url, tmp_path, 0) as reader:
        jobs = Jobs(store)

        def submit_until_moved():
            moved = group.primary() not in (old, None)
            with suppress(StoreUnreachable):
                acknowledged.append(jobs.submit(put(a=str(len(acknowledged))), EMPTY).id)
                return moved

        patiently(reader.head)
        group.ask_for_failover()
        eventually(submit_until_moved, 120, every=0.02)
        assert any(copies(server, group.primary()) for server in group.servers)
        eventually(lambda: set(acknowledged) <= set(reader.queue().lanes["ordered"]), 5)


def test_a_silent_sentinel_is_asked_again_as_soon_as_it_answers(group, monkeypatch):
    """It may lead the next failover, which no other Sentinel would show."""
    monkeypatch.setattr(redis_url, "_SENTINEL_SECONDS", 0.2)
    with closing(Sentinels(read_url(group.url))) as sentinels:
        group.sentinels[0].pause()
        try:
            assert patiently(sentinels.primary).address[1] in [s.port for s in group.servers]
            assert sentinels._silent
        finally:
            group.sentinels[0].resume()
        eventually(lambda: not sentinels._silent)


def test_a_dead_sentinel_is_tried_once(tmp_path, monkeypatch):
    tries, connect = [], redis.Connection._connect
    monkeypatch.setattr(redis.Connection, "_connect", lambda c: (tries.append(c), connect(c))[1])
    url = read_url(f"redis+sentinel://127.0.0.1:{RedisServer(tmp_path).port}/{NAME}")
    assert url.sentinel_options["retry"].get_retries() == 0  # Its default differs by release.
    with closing(Sentinels(url)) as sentinels, pytest.raises(StoreUnreachable):
        sentinels.primary()
    assert len(tries) == 1


def test_a_sentinel_that_is_down_is_passed_over(group, tmp_path):
    absent = RedisServer(tmp_path)
    url = group.url.replace("@127", f"@127.0.0.1:{absent.port},127")
    with open_store(url, tmp_path) as store:
        assert patiently(store.head).version == 0


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("%20data", "", "Redis refused the credentials"),
        ("%20sentinel", "", "Sentinels refused the credentials"),
        (f"/{NAME}/", "/other/", "No such master"),
        ("ssl_ca_certs", "client_name", "certificate"),
    ],
)
def test_a_wrong_sentinel_url_names_the_cause_and_no_password(group, tmp_path, right, wrong, cause):
    url = group.url.replace(right, wrong)
    with open_store(url, tmp_path) as store, pytest.raises(StoreUnreachable) as caught:
        store.head()
    assert cause in caught.value.message and "s3cret" not in caught.value.message


def test_a_sentinel_url_gives_each_kind_of_server_its_own_login():
    url = read_url(
        "redis+sentinel://app:p%40ss@[::1]:7,127.0.0.1/my%20routes/3"
        "?sentinel_username=watcher&sentinel_password=w%26rd"
    )
    assert (url.sentinels, url.name) == ((("::1", 7), ("127.0.0.1", 26379)), "my routes")
    assert [url.options[key] for key in ("username", "password", "db")] == ["app", "p@ss", 3]
    assert [url.sentinel_options[key] for key in ("username", "password")] == ["watcher", "w&rd"]
    assert "p@ss" not in repr(url) and "w&rd" not in repr(url)

import socket

import pytest

from hotroute.service.errors import Invalid, NewerFormat, StoreUnreachable
from hotroute.service.history.log import History
from hotroute.service.jobs.queue import Jobs
from hotroute.service.store import open_store
from hotroute.service.store.redis.scripts import PREFIX
from tests.redis_server import RedisServer
from tests.stores import eventually, put, texts_of, write


def test_a_store_opened_before_redis_is_up_works_once_it_is(tmp_path):
    server = RedisServer(tmp_path)
    with open_store(server.url, tmp_path) as store:
        with pytest.raises(StoreUnreachable):
            store.head()
        mark = store.wait(0.01)
        with server:
            assert store.head().version == 0
            assert store.wait(30, mark) != mark


def test_killing_redis_loses_no_version_and_no_job(tmp_path):
    with RedisServer(tmp_path) as server, open_store(server.url, tmp_path) as store:
        assert store.warnings() == []
        known = write(store, weather="rain")
        job = Jobs(store).submit(put(taxi="ride"), known)
        server.restart()
        assert History(store).latest(known) is known
        assert texts_of(store) == {"weather": "rain"}
        assert Jobs(store).get(job.id) == job


def test_settings_that_can_lose_data_are_named(tmp_path):
    options = ["--appendfsync", "no", "--maxmemory-policy", "volatile-lru"]
    with RedisServer(tmp_path, *options) as server, open_store(server.url, tmp_path) as store:
        named = [warning.split()[2] for warning in store.warnings()]
    assert named == ["appendfsync", "maxmemory-policy"]


def test_a_server_that_hides_its_settings_is_still_usable(tmp_path):
    hidden = RedisServer(tmp_path, "--rename-command", "CONFIG", "")
    with hidden, open_store(hidden.url, tmp_path) as store:
        (warning,) = store.warnings()
        assert "does not show its settings" in warning
        assert write(store, weather="rain").version == 1


def test_password_and_tls_are_checked_and_no_error_shows_the_password(tmp_path):
    with RedisServer(tmp_path, password="s3cret/@#", tls=True) as server:
        with open_store(server.url, tmp_path) as store:
            assert write(store, weather="rain").version == 1
            assert eventually(lambda: store.wait(1, 0))
        wrong_password = server.url.replace("s3cret", "s3cret2")
        untrusted = server.url.partition("?")[0]
        for url, cause in [(wrong_password, "credentials"), (untrusted, "certificate")]:
            with open_store(url, tmp_path) as store, pytest.raises(StoreUnreachable) as caught:
                store.head()
            assert cause in caught.value.message
            assert "s3cret" not in caught.value.message


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:s3cret",
        "http://:s3cret@127.0.0.1",
        "redis://:s3cret/x@127.0.0.1",
        "redis://s3cret:123#x@127.0.0.1",
        "redis://:s3cret@127.0.0.1?no_such_option=1",
        "redis://127.0.0.1?sentinel_password=s3cret",
        "redis+sentinel://:s3cret@127.0.0.1:1",
        "redis+sentinel://:s3cret@127.0.0.1:1,/routes",
        "redis+sentinel://:s3cret@127.0.0.1:1,127.0.0.1:x/routes",
        "redis+sentinel://127.0.0.1:1/routes/s3cret",
        "redis+sentinel://127.0.0.1:1/routes?sentinel_password=s3cret#x",
        "redis+sentinel://127.0.0.1:1/routes?sentinel_password=a&s3cret=b",
    ],
)
def test_a_url_that_cannot_be_read_is_refused_without_being_echoed(url, tmp_path):
    with pytest.raises(Invalid, match="Redis URL") as caught:
        open_store(url, tmp_path)
    assert "s3cret" not in caught.value.message


def test_a_server_that_never_answers_is_an_outage_not_a_hang(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"redis://127.0.0.1:{silent.getsockname()[1]}?socket_timeout=0.05"
        with open_store(url, tmp_path) as store, pytest.raises(StoreUnreachable):
            store.head()


def test_a_newer_format_is_refused_untouched(shared_redis, tmp_path):
    shared_redis.flush()
    with shared_redis.client() as client, open_store(shared_redis.url, tmp_path) as store:
        store.put_blobs([b"first"])
        assert client.hget(PREFIX + "meta", "format") == b"5"
        client.hset(PREFIX + "meta", "format", 99)
        before = {key: client.dump(key) for key in client.scan_iter()}
        for call in (store.head, store.queue, lambda: store.put_blobs([b"second"])):
            with pytest.raises(NewerFormat, match="format 99"):
                call()
        assert {key: client.dump(key) for key in client.scan_iter()} == before

"""A Redis that would lose what it acknowledged, and one that does not allow all that is needed."""

import re
from pathlib import Path

import pytest
import redis

from hotroute.service.errors import StoreUnreachable
from hotroute.service.jobs.queue import Jobs
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store import open_store
from hotroute.service.store.redis.safety import MayLoseData
from hotroute.service.store.streams import Bounds
from hotroute.service.worker.cleanup import Retention, clean_up
from tests.processes import PATIENCE, Service, Worker
from tests.redis_server import RedisServer
from tests.routers import new_router
from tests.stores import ended, eventually, put, texts_of, working, write
from tests.utterances import PLANTS

BOUNDS = Bounds(60, 1 << 20)
STORAGE = Path(__file__).parents[3] / "docs/storage.md"


@pytest.mark.parametrize("kind", [Service, Worker])
def test_no_store_is_started_in_a_redis_that_would_lose_it(tmp_path, kind):
    hosted = ("--appendonly", "no", "--rename-command", "CONFIG", "")
    with RedisServer(tmp_path, *hosted) as server:
        process = kind(redis_url=server.url).spawn()
        try:
            assert process.process.wait(PATIENCE) == 1
            assert "CONFIG SET appendonly yes" in process.output()
            assert "--redis-may-lose-data" in process.output()
        finally:
            process.__exit__()
        assert server.command("DBSIZE") == 0


def test_the_flag_accepts_a_redis_that_would_lose_data(tmp_path):
    cache = RedisServer(tmp_path, "--appendonly", "no", "--maxmemory-policy", "allkeys-lfu")
    with cache, open_store(cache.url, tmp_path, may_lose_data=True) as store:
        store.require_safe_start()
        assert write(store, weather="rain").version == 1


@pytest.mark.parametrize(
    ("setting", "unsafe", "safe"),
    [("appendonly", "no", "yes"), ("maxmemory-policy", "allkeys-lru", "noeviction")],
)
def test_a_store_in_such_a_redis_is_read_and_erased_and_takes_no_other_write_until_it_is_mended(
    tmp_path, setting, unsafe, safe
):
    with RedisServer(tmp_path) as server, open_store(server.url, tmp_path) as store:
        directory, jobs = Directory(store), Jobs(store)
        known = write(store, weather="rain", taxi="ride")
        directory.put("shop", RouterSettings())
        store.streams.append("messages", b"[]", 1, BOUNDS, 0)
        server.command("CONFIG SET", setting, unsafe)

        store.require_safe_start()
        for adding in (
            lambda: jobs.submit(put(alarm="ring"), known),
            lambda: directory.put("other", RouterSettings()),
            lambda: store.streams.append("messages", b"[]", 1, BOUNDS, 0),
        ):
            with pytest.raises(MayLoseData, match=f"CONFIG SET {setting} {safe}`"):
                adding()
        with working(store):
            assert ended(jobs, jobs.submit(put(taxi=None), known)).status == "succeeded"
        directory.finish_erasing(directory.begin_erasing("shop").id)
        store.streams.clear("messages")
        assert clean_up(store, Retention(versions=1, grace_seconds=0)).versions == 1
        assert (texts_of(store), directory.names()) == ({"weather": "rain"}, ["default"])

        server.command("CONFIG SET", setting, safe)
        assert write(store, alarm="ring").version == 3


def test_a_service_on_such_a_redis_answers_and_erases_what_it_learnt(shared_service):
    router = new_router(shared_service, "at-risk", ["laundry", "rides"], traffic_days=1)
    told = {"utterance": "a cab for Wojciechowska", "domain": "rides", "learn": True}
    router.write("POST", "/feedback", told)
    with redis.Redis.from_url(shared_service.settings["redis_url"]) as server:
        server.config_set("maxmemory-policy", "allkeys-lru")
        try:
            assert router.classify("call me a cab")["domain"] == "rides"
            for refused in (
                router.http.post("/domains", json={"name": "plants", "examples": PLANTS}),
                shared_service.http.put(router.url, json={"refusal_rate": 0.1}),
            ):
                assert refused.json()["error"]["code"] == "store_may_lose_data"
            asked = {"containing": "Wojciechowska", "learnt": True, "wait": PATIENCE}
            assert router.http.delete("/traffic", params=asked).json()["status"] == "succeeded"
            assert "Wojciechowska" not in router.http.get("/domains/rides").text
            router.write("DELETE", "/domains/laundry")
            shared_service.write("DELETE", "/routers/at-risk")
        finally:
            server.config_set("maxmemory-policy", "noeviction")


def as_user(server, rules):
    server.command("ACL SETUSER", "hotroute", "on", ">s3cret", *rules)
    return server.url.replace("//", "//hotroute:s3cret@").removesuffix("0") + "1"


def documented_rules():
    (rules,) = re.findall(r"ACL SETUSER hotroute on >PASSWORD (.*)", STORAGE.read_text())
    return rules.split()


def test_the_documented_acl_allows_all_that_a_store_does(tmp_path):
    with (
        RedisServer(tmp_path) as server,
        open_store(as_user(server, documented_rules()), tmp_path) as store,
    ):
        directory = Directory(store)
        assert store.warnings() == []
        assert store.wait(30, 0)
        with working(store), directory.store_of(directory.put("shop", RouterSettings())) as own:
            for text in ("rain", "snow"):
                job = Jobs(own).submit(put(weather=text), write(own, taxi=text))
                assert ended(Jobs(own), job).status == "succeeded"
            own.streams.append("messages", b"[]", 1, BOUNDS, 0)
            assert clean_up(own, Retention(versions=1, grace_seconds=0)).blobs
            assert own.blob_bytes() and own.counts() and own.scrub() == []
        directory.finish_erasing(directory.begin_erasing("shop").id)
        assert server.command("ACL LOG") == []


@pytest.mark.parametrize("lacking", ["resetchannels", "-publish"])
def test_a_user_without_the_channel_is_told_so(tmp_path, caplog, lacking):
    with (
        RedisServer(tmp_path) as server,
        open_store(as_user(server, [*documented_rules(), lacking]), tmp_path) as store,
    ):
        store.wait(0)
        eventually(lambda: "&{hotroute}:changes" in caplog.text)
        assert write(store, weather="rain").version == 1


@pytest.mark.parametrize("lacking", ["-eval", "-hset", "resetkeys"])
def test_a_missing_right_is_named_as_one(tmp_path, lacking):
    with (
        RedisServer(tmp_path) as server,
        open_store(as_user(server, [*documented_rules(), lacking]), tmp_path) as store,
        pytest.raises(StoreUnreachable, match="gives the ACL"),
    ):
        write(store, weather="rain")

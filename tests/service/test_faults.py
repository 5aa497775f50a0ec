"""What an operator is promised, on real processes and a real Redis."""

import json
import socket
from dataclasses import replace

import numpy as np
import pytest

from hotroute.model.runtime.blobs import pack, unpack
from hotroute.service.history.log import History
from hotroute.service.store import blob_hash, open_store
from tests import faults
from tests.processes import Service, Worker
from tests.redis_group import SYNC_AT_ONCE, replicate
from tests.redis_server import RedisServer
from tests.stores import commit, copy_store, eventually, working
from tests.utterances import PARCELS, RIDES, variations

PASSWORD = "s3cr3t/p@ss"
RIDE = {"name": "rides", "examples": RIDES}


def test_a_short_run_of_every_fault_breaks_no_promise(tmp_path):
    one_failover = [each for each in faults.MIX if each[1] != "failover" or each[0] == "kill"]
    counts, _ = faults.run(tmp_path, seed=0, faults=one_failover)
    assert counts["jobs succeeded"] > 1 and counts["versions named"] > 1


@pytest.fixture
def copy(demo, tmp_path):
    """A Redis of its own, with a password and TLS, that holds the demo."""
    with RedisServer(tmp_path, *SYNC_AT_ONCE, password=PASSWORD, tls=True) as redis:
        copy_store(demo.settings["redis_url"], tmp_path, redis.url)
        with open_store(redis.url, tmp_path) as store:
            yield redis, store


def refusal(service):
    reply = service.http.post("/domains", json=RIDE)
    return reply.status_code, reply.json()["error"]["code"]


def assert_every_route_of_the_store_gives_a_mismatch(replica):
    told = {"utterance": "play a song", "domain": "music"}
    read = "domains/music domains/music?version=1 versions versions/1/diff jobs jobs/1"
    calls = [("GET", path, None) for path in f"{read} traffic review accuracy".split()]
    calls += [("DELETE", path, None) for path in ("jobs/1", "traffic", "domains/music")]
    calls += [("POST", path, None) for path in ("versions/1/restore", "rebuild", "review")]
    calls += [("POST", "domains", RIDE), ("POST", "feedback", told | {"learn": True})]
    calls += [("POST", "feedback/batch", {"items": [told]})]
    calls += [("POST", "traffic", {"items": [{"utterance": "hello"}]})]
    for method, path, body in calls:
        reply = replica.http.request(method, f"/{path}", json=body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "store_mismatch"), path


def test_an_outage_a_full_store_and_a_flush_refuse_writes_and_spare_answers(copy):
    redis, _ = copy
    with Service("--no-worker", redis_url=redis.url, traffic_days=1) as replica:
        answer = replica.classify("play some jazz")

        redis.kill()
        eventually(lambda: replica.metric("hotroute_store_up") == 0)
        assert refusal(replica) == (503, "store_unreachable")
        assert replica.classify("play some jazz") == answer and replica.ready()
        assert replica.classify("play some jazz", explain=True)["explanation"]["examples"] is None
        redis.start()
        eventually(lambda: replica.metric("hotroute_store_up") == 1)

        with redis.client() as client:
            client.config_set("maxmemory", 1)
            assert refusal(replica) == (503, "store_full")
            assert replica.http.delete("/domains/news").status_code == 202
            client.config_set("maxmemory", 0)

        redis.flush()
        assert_every_route_of_the_store_gives_a_mismatch(replica)
        eventually(lambda: replica.metric("hotroute_store_mismatch") == 1)
        assert replica.classify("play some jazz") == answer
        assert "flushed" in replica.output() and "s3cr3t" not in replica.output()


def test_a_deleted_sqlite_store_refuses_writes_and_spares_answers(demo, tmp_path):
    copy_store(demo.settings["redis_url"], tmp_path)
    with Service("--no-worker", data_dir=tmp_path, traffic_days=1) as replica:
        answer = replica.classify("play some jazz")
        for file in tmp_path.glob("hotroute.db*"):
            file.unlink()
        assert_every_route_of_the_store_gives_a_mismatch(replica)
        eventually(lambda: replica.metric("hotroute_store_mismatch") == 1)
        assert replica.classify("play some jazz") == answer
        assert not (tmp_path / "hotroute.db").exists() and replica.stop() == 0


def without(store, name):
    """Commit a version that lacks this domain."""
    content = History(store).latest().content
    domains, notes = (
        {key: value for key, value in each.items() if key != name}
        for each in (content.domains, content.notes)
    )
    return commit(store, replace(content, domains=domains, notes=notes)).version


def test_a_replica_follows_a_failover_to_another_version_of_the_same_number(copy, tmp_path):
    old, store = copy
    with (
        RedisServer(tmp_path / "new", *SYNC_AT_ONCE, password=PASSWORD, tls=tmp_path) as new,
        open_store(new.url, tmp_path) as new_store,
        Service("--no-worker", redis_url=old.url) as replica,
    ):
        replicate(new, old)
        new.command("REPLICAOF", "NO", "ONE")
        version = without(store, "music")
        assert replica.classify("play some jazz", min_version=version)["domain"] != "music"
        assert without(new_store, "news") == version

        replicate(old, new)
        eventually(lambda: replica.classify("play some jazz")["domain"] == "music")
        assert replica.classify("play some jazz")["model_version"] == version
        assert replica.metric("hotroute_store_steps_back_total") == 1
        eventually(lambda: replica.metric("hotroute_store_up") == 1)
        job = replica.http.post("/domains", json=RIDE).json()
        assert new_store.queue().lanes["ordered"] == [job["id"]]
        assert f"lost version {version}" in replica.output() and "s3cr3t" not in replica.output()


def spoil(redis, store, harm):
    """Commit a version whose row of `music` holds NaN, or fails its checksum."""
    content = History(store).latest().content
    row = unpack(*store.get_blobs([content.domains["music"]["served"]]))
    blob = pack(row | {"dense": row["dense"] * np.float32("nan" if harm == "nan" else -1)})
    entry = {**content.domains["music"], "served": blob_hash(blob)}
    put_blobs = store.put_blobs

    def put_then_damage(blobs):
        put_blobs(blobs)
        if harm == "checksum":
            with redis.client() as client:
                client.hset(f"{{hotroute}}:blob:{blob_hash(blob)}", 0, blob[:-1] + b"?")

    store.put_blobs = put_then_damage
    commit(store, replace(content, domains={**content.domains, "music": entry}), [blob])
    del store.put_blobs


@pytest.mark.parametrize("harm", ["nan", "checksum"])
def test_a_damaged_version_is_never_served_and_a_good_one_gets_past_it(copy, harm):
    redis, store = copy
    good = History(store).latest()
    with Service("--no-worker", redis_url=redis.url) as replica:
        answer = replica.classify("play some jazz")
        spoil(redis, store, harm)
        eventually(lambda: replica.metric("hotroute_model_load_failures_total"))
        assert replica.classify("play some jazz") == answer

        replica.kill()
        replica.spawn()
        eventually(lambda: replica.output().count("cannot be loaded") > 1 and replica.alive())
        assert not replica.ready()
        commit(store, good.content)
        eventually(replica.ready)
        assert replica.classify("play some jazz") == answer | {"model_version": good.version + 2}


def test_a_replica_that_cannot_load_a_version_does_not_say_that_its_job_succeeded(copy):
    redis, store = copy
    with Service("--no-worker", redis_url=redis.url) as replica:

        def unloadable(attempt):
            content = attempt.parent.content
            entry = {**content.domains["music"], "served": blob_hash(b"no row")}
            content = replace(content, domains={**content.domains, "music": entry})
            attempt.stage(content, [b"no row"], {})
            attempt.commit()

        with working(store, unloadable):
            error = replica.write("PATCH", "/domains/music", {"description": "Songs"}, 503)["error"]
        assert error["code"] == "version_not_served" and "cannot load" in error["message"]
        (job,) = replica.get("/jobs", limit=1)["jobs"]
        assert job["status"] == "running"
        assert replica.http.get(f"/jobs/{job['id']}").status_code == 503


def test_sigterm_finishes_open_requests_and_hands_the_job_back(copy):
    redis, store = copy
    examples = variations(PARCELS, [f"with the number {n}" for n in range(400)])
    with Service(redis_url=redis.url) as service:
        job = service.http.post("/domains", json={"name": "post", "examples": examples}).json()
        eventually(lambda: service.get(f"/jobs/{job['id']}")["status"] == "running", 120)
        body = json.dumps({"utterance": "play some jazz"}).encode()
        with socket.create_connection(("127.0.0.1", service.settings["port"])) as link:
            head = f"POST /classify HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
            link.sendall(f"{head}\r\nExpect: 100-continue\r\n\r\n".encode())
            assert b" 100 " in link.recv(4096)
            service.process.terminate()
            eventually(lambda: not service.alive())
            link.sendall(body)
            assert b'"domain":"music"' in link.makefile("rb").read()
        assert service.process.wait(60) == 0
    (stored,) = store.jobs([job["id"]])
    assert (stored.leased, stored.tries) == (False, 0)


def test_a_worker_killed_during_a_real_job_loses_nothing(copy):
    redis, _ = copy
    with Service("--no-worker", redis_url=redis.url) as replica, Worker(redis_url=redis.url) as one:
        examples = variations(PARCELS, ["now", "today", "please", "again"])
        job = replica.http.post("/domains", json={"name": "post", "examples": examples}).json()
        eventually(lambda: replica.get(f"/jobs/{job['id']}")["status"] == "running")
        one.kill()
        assert replica.get(f"/jobs/{job['id']}")["model_version"] is None
        one.start()
        replica.get(f"/jobs/{job['id']}", wait=300)
        assert replica.classify("has my parcel been sent")["domain"] == "post"

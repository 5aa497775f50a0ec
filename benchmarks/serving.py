"""A real service on a durable Redis, for the benchmarks that go through HTTP."""

import tempfile
from contextlib import contextmanager

from benchmarks.data import CACHE
from hotroute.service.store import open_store
from tests.processes import Service
from tests.redis_server import RedisServer
from tests.stores import backup, eventually, restore


def body(domain):
    """With only the fields that every release knows."""
    known = {"utterance", "intent", "slots"}
    examples = [
        e.model_dump(include=known) if e.slots is not None else e.utterance
        for e in domain.expanded()
    ]
    return {"name": domain.name, "examples": examples}


def service_on(redis, *arguments, **settings):
    return Service(*arguments, redis_url=redis.url, no_auto_rebuild=True, **settings)


@contextmanager
def empty_redis():
    with tempfile.TemporaryDirectory() as folder, RedisServer(folder) as redis:
        yield redis


@contextmanager
def redis_with(name, domains):
    """The domains are trained together once, and then kept as a backup under this name."""
    kept = CACHE / f"{name}.zip"
    with empty_redis() as redis:
        with open_store(redis.url, CACHE) as store:
            if kept.exists():
                restore(kept, store)
            else:
                with service_on(redis) as service:
                    finish(service, service.http.post("/domains/batch", json=batch_of(domains)))
                CACHE.mkdir(exist_ok=True)
                backup(store, kept)
        yield redis


def wait_for_first_stage(service):
    eventually(lambda: service.get("/readyz")["early_exit_share"] is not None, 600)


def batch_of(domains):
    return {"domains": list(map(body, domains))}


def finish(service, reply):
    """Waits for a job and for its experts, however long they take."""
    job = reply.raise_for_status().json()
    while job["status"] != "succeeded" or job["expert_job"]:
        following = job["expert_job"] if job["status"] == "succeeded" else job["id"]
        job = service.http.get(f"/jobs/{following}?wait=600").raise_for_status().json()

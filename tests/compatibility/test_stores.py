"""Stores that release 0.1.0 wrote. Never write release1/stores.tar.xz again.

The archive holds a SQLite file and a Redis dump with the same history of model-labelled domains:

1. music, alarm, news, sports and flights are trained together.
2. The expert of flights is installed.
3. laundry is added.
4. hotels is added, with intents and slots.
5. banking is added, with intents.
6. plants is added.

One job of each kind waits in the queue, and one at each later step of a job: `install`,
`install_experts` (of hotels) and `rebuild_experts`. That last step normally follows a change of
encoder. Here it was queued with the default encoder, to keep the archive small.

Beside each store, recorded.json has what the release replied: each version's domains and answers,
the list of versions, the ended jobs, and the waiting jobs' ids by step.
"""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.processes import PATIENCE, Service, Worker
from tests.redis_server import RedisServer
from tests.utterances import RIDES

ARCHIVE = Path(__file__).parent / "release1/stores.tar.xz"


def assert_contains(now, then):
    """A later release may add fields to a reply."""
    assert {key: now[key] for key in then} == then


def assert_recorded_answers(service, version):
    for text, then in version["answers"].items():
        now = service.classify(text, top_k=100)
        scores = {each["domain"]: each["score"] for each in now["candidates"]}
        for candidate in then["candidates"]:
            # Processors differ in how they round to int8.
            assert scores[candidate["domain"]] == pytest.approx(candidate["score"], abs=0.05)
        if then["status"] == "matched":
            assert all(slot.pop("confidence") > 0 for slot in now["slots"])  # They had none then.
            assert (now["domain"], now["slots"]) == (then["domain"], then["slots"])
            assert (now["intent"] or {}).get("name") == (then["intent"] or {}).get("name")


def assert_recorded_history(service, recorded):
    for now, then in zip(service.get("/versions")["versions"], recorded["history"], strict=True):
        assert_contains(now, then)
    for number, version in recorded["versions"].items():
        for domain in version["domains"]:
            assert_contains(service.get(f"/domains/{domain['name']}", version=number), domain)
    for then in recorded["ended"]:
        now = service.get(f"/jobs/{then['id']}")
        assert_contains(now, {key: value for key, value in then.items() if key != "report"})
        assert now["report"]["warnings"] == then["report"]["warnings"]
    for job in recorded["jobs"].values():
        assert service.get(f"/jobs/{job}")["status"] in ("queued", "running")


def assert_effects_of_the_jobs(service, recorded):
    old = {domain["name"]: domain for domain in recorded["versions"]["6"]["domains"]}
    names = [domain["name"] for domain in service.get("/domains")["domains"]]
    new = {name: service.get(f"/domains/{name}") for name in names}
    assert old.keys() - new.keys() == {"plants", "sports", "laundry"}  # restore, batch, delete
    assert new.keys() - old.keys() == {"rides", "recipes"}  # add, batch
    assert_contains(new["rides"], {"examples": RIDES, "metadata": {"team": 7}})
    replaced = {"examples": old["news"]["examples"][:6], "description": "Headlines", "metadata": {}}
    assert_contains(new["news"], replaced)
    patched = {"examples": [*old["music"]["examples"][1:], "play a waltz"], "description": "Songs"}
    assert_contains(new["music"], old["music"] | patched)
    learnt = {"utterance": "get me up at dawn", "source": "feedback"}
    assert new["alarm"]["examples"] == [*old["alarm"]["examples"], learnt]
    assert service.classify("I need a taxi")["domain"] == "rides"
    for text, domain, intent in [
        ("cancel my flight to Lima", "flights", "cancel"),
        ("reserve two rooms in Oslo", "hotels", "reserve"),
        ("what's my account balance", "banking", "balance"),
    ]:
        answer = service.classify(text)
        assert (answer["domain"], answer["intent"]["name"]) == (domain, intent)
    kinds = [version["change"]["kind"] for version in service.get("/versions")["versions"]]
    assert "rebuild" in kinds


@pytest.fixture(params=["sqlite", "redis"])
def released(request, tmp_path):
    """The settings that name a copy of the store, and what the release recorded of it."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    folder = tmp_path / request.param
    with ExitStack() as stack:
        location = {"data_dir": folder}
        if request.param == "redis":
            redis = stack.enter_context(RedisServer(folder, "--appendonly", "no"))
            redis.command("CONFIG SET", "appendonly", "yes")  # With it, Redis loads no snapshot.
            location = {"redis_url": redis.url}
        yield location, json.loads((folder / "recorded.json").read_text())


def test_a_released_store_is_served_finishes_its_jobs_and_restores_old_versions(released):
    location, recorded = released
    with Service("--no-worker", no_auto_rebuild=True, traffic_days=1, **location) as service:
        assert_recorded_history(service, recorded)
        assert_recorded_answers(service, recorded["versions"]["6"])
        # The stored versions grow older with every year, and clean-up must not remove them.
        with Worker(no_auto_rebuild=True, keep_version_days=100_000, **location):
            for step, job in recorded["jobs"].items():
                ended = service.get(f"/jobs/{job}", wait=PATIENCE)
                assert ended["status"] == "succeeded", (step, ended)
            assert_effects_of_the_jobs(service, recorded)
            assert service.write("POST", "/review")["report"]["messages"] >= 4  # It gains the log.
            for number in ("2", "3"):
                service.write("POST", f"/versions/{number}/restore")
                assert_recorded_answers(service, recorded["versions"][number])
            # An add on top of the release's own base and rows must not move their scores.
            service.add("rides", RIDES)
            assert service.classify("I need a taxi")["domain"] == "rides"
            assert_recorded_answers(service, recorded["versions"]["3"])

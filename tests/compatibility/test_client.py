"""The client of release 0.1.0, against today's service. Never write release1/client.zip again.

The archive holds that release's `service/client/` and the one module that it imports. Only the
package's name differs, so that it can be imported beside today's.
"""

import asyncio
import importlib
import inspect
from pathlib import Path

import pytest

from tests.processes import Service
from tests.utterances import LAUNDRY, PLANTS, RIDES

ARCHIVE = Path(__file__).parent / "release1/client.zip"
TRIPS = [
    {"utterance": f"{words} {city}", "intent": intent, "slots": [slot]}
    for intent, words in [("book", "fly me to"), ("cancel", "cancel my flight to")]
    for city in ("Oslo", "Lima", "Cairo", "Tokyo")
    for slot in [{"name": "city", "start": len(words) + 1, "end": len(words) + 1 + len(city)}]
]


@pytest.fixture
def released(monkeypatch):
    monkeypatch.syspath_prepend(ARCHIVE)
    return importlib.import_module("released_hotroute.service.client")


class Recorder:
    """Forwards to a client, and notes which of its methods were used."""

    def __init__(self, client):
        self.client, self.used = client, set()

    def __getattr__(self, name):
        self.used.add(name)
        return getattr(self.client, name)


def change_domains(client, released):
    domains = [{"name": "laundry", "examples": LAUNDRY}, {"name": "plants", "examples": PLANTS}]
    assert client.add_domains(domains).model_version == 1
    added = client.add_domain(
        "a/b.c?", RIDES, description="Taxis", availability="always", metadata={"team": 7}
    )
    assert (added.kind, added.domains, added.model_version) == ("add", ["a/b.c?"], 2)
    assert added.report.domains[0]["name"] == "a/b.c?"
    client.update_domain("a/b.c?", add_examples=["a minicab please"], remove_examples=RIDES[:1])
    assert client.domain("a/b.c?").examples == [*RIDES[1:], "a minicab please"]
    assert client.domain("a/b.c?", version=2).definition() == {
        "name": "a/b.c?",
        "description": "Taxis",
        "availability": "always",
        "metadata": {"team": 7},
        "examples": RIDES,
    }
    client.add_domain("plants", PLANTS[:4], replace=True)
    counts = {domain.name: domain.example_count for domain in client.domains()}
    assert counts == {"a/b.c?": 10, "laundry": 5, "plants": 4}

    with pytest.raises(released.Refused) as refused:
        client.add_domain("laundry", LAUNDRY[:2])
    assert (refused.value.status, refused.value.code) == (409, "domain_exists")
    with pytest.raises(released.JobFailed) as rejected:
        client.add_domain("washing", LAUNDRY)
    assert [loss.domain for loss in rejected.value.job.report.regressions] == ["laundry"]
    assert "laundry" in rejected.value.job.problem
    client.add_domain("washing", LAUNDRY, overlaps=["laundry"], dry_run=True)
    client.add_domain("washing", LAUNDRY, force=True)
    deleted = client.delete_domain("washing")
    assert len(client.domains()) == 3
    assert client.versions()[0].version == deleted.model_version == 6


def classify(client):
    expert = client.wait(client.add_domain("trips", TRIPS).expert_job)
    answer = client.classify(
        "cancel my flight to Lima",
        ["trips", "absent"],
        restrict=True,
        top_k=1,
        explain=True,
        min_version=expert.model_version,
    )
    assert (answer.domain, answer.status, answer.intent.name) == ("trips", "matched", "cancel")
    assert [(slot.name, slot.value) for slot in answer.slots] == [("city", "Lima")]
    assert [(each.domain, each.enabled) for each in answer.candidates] == [("trips", True)]
    assert answer.unknown_domains == ["absent"] and answer.explanation["examples"]
    answers = client.classify_batch(["I need a taxi", {"utterance": "is my wash done"}])
    assert [each.domain for each in answers] == ["a/b.c?", "laundry"]
    assert client.feedback("I need a taxi", "a/b.c?").correct
    told = client.feedback("spin my socks", "laundry", learn=True, predicted="plants")
    assert not told.correct and client.wait(told.job).kind == "feedback"


def manage_versions_and_jobs(client):
    rebuilt = client.rebuild(recipe="default", tune=False)
    assert client.versions()[0].change["kind"] == "rebuild"
    assert client.job(rebuilt.id).model_version == rebuilt.model_version
    assert client.restore_version(1).model_version == rebuilt.model_version + 1
    assert [domain.name for domain in client.domains()] == ["laundry", "plants"]
    assert [job.domains for job in client.jobs(domain="washing", status="rejected")] == [
        ["washing"]
    ]


def test_every_method_of_the_released_client_works(released):
    with Service("--no-worker") as idle, released.Client(idle.url) as queueing:
        # With no worker, the job is certain to be unfinished when it is cancelled.
        first = Recorder(queueing)
        queued = first.add_domain("rides", RIDES, wait=False)
        assert first.cancel_job(queued.id).status == "cancelled"
    with Service(no_auto_rebuild=True, admin_key="secret") as service:
        client = Recorder(released.Client(service.url, "secret"))
        change_domains(client, released)
        classify(client)
        manage_versions_and_jobs(client)
        client.close()
    methods = inspect.getmembers(released.Client, inspect.isfunction)
    assert first.used | client.used == {name for name, _ in methods if not name.startswith("_")}


def test_the_released_async_client_works(released, demo):
    async def use():
        async with released.AsyncClient(demo.url) as client:
            await client.add_domain("rides", RIDES)
            return await client.classify("I need a taxi")

    assert asyncio.run(use()).domain == "rides"

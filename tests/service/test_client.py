import asyncio

import pytest

from hotroute.model.state.content import Content
from hotroute.service.client import AsyncClient, Client, JobFailed, Refused
from hotroute.service.store import blob_hash, open_store
from tests.processes import Service
from tests.stores import commit
from tests.utterances import LAUNDRY, RIDES


def test_a_write_returns_once_it_is_served(demo):
    with Client(demo.url) as client:
        job = client.add_domain("faq/a.b?", RIDES, metadata={"team": 7})
        answer = client.classify("I need a taxi")
        assert (answer.domain, answer.model_version) == ("faq/a.b?", job.model_version)
        client.update_domain("faq/a.b?", add_examples=["a minicab please"])
        assert client.domain("faq/a.b?").example_count == len(RIDES) + 1
        assert client.domain("faq/a.b?", version=job.model_version).examples == RIDES
        assert client.feedback("I need a taxi", "faq/a.b?").correct
        client.delete_domain("faq/a.b?")
        assert len(client.domains()) == 12
        diff = client.version_diff(job.model_version)
        assert (diff.added, diff.changed, diff.deleted) == ([], [], ["faq/a.b?"])


def test_the_async_client_does_the_same(demo):
    async def use():
        async with AsyncClient(demo.url) as client:
            adds = client.add_domain("rides", RIDES), client.add_domain("laundry", LAUNDRY)
            await asyncio.gather(*adds)
            return await client.classify_batch(["I need a taxi", {"utterance": "is my wash done"}])

    assert [answer.domain for answer in asyncio.run(use())] == ["rides", "laundry"]


def test_versions_lists_more_than_the_newest_hundred(tmp_path):
    with open_store(None, tmp_path) as store:
        for number in range(101):
            commit(store, Content(shared={"text": blob_hash(bytes([number]))}), [bytes([number])])
    with Service("--no-worker", data_dir=tmp_path) as service, Client(service.url) as client:
        assert [each.version for each in client.versions()] == list(range(101, 0, -1))


def test_a_refusal_and_a_rejection_carry_their_causes(demo):
    with Client(demo.url) as client:
        with pytest.raises(Refused) as refused:
            client.add_domain("music", RIDES)
        assert (refused.value.status, refused.value.code) == (409, "domain_exists")
        with pytest.raises(JobFailed) as rejected:
            client.add_domain("radio", client.domain("music").examples)
        assert [loss.domain for loss in rejected.value.job.report.regressions] == ["music"]

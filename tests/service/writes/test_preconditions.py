"""A write with a stale `If-Match` changes nothing."""

import pytest

from hotroute.model.changes.kinds import Patch, Write
from hotroute.model.schema.domain import Domain
from hotroute.service.client import Client, Refused
from hotroute.service.history.log import History
from hotroute.service.history.tags import Precondition, domain_tag
from hotroute.service.jobs.payloads import write_job
from tests.routers import ADMIN, new_router
from tests.service.stepping import POLICY, Service
from tests.utterances import PLANTS, RIDES


def test_the_later_of_two_edits_to_one_domain_is_refused(keyed):
    new_router(keyed, "shop", ["rides", "laundry"])
    with Client(keyed.url, ADMIN, router="shop") as client:
        tag = client.domain("rides").etag
        client.update_domain("laundry", description="Another domain's change does not count")
        client.update_domain("rides", slot_types={"when": {"type": "date"}}, if_match=f"W/{tag}")
        for write in (
            lambda: client.update_domain("rides", slot_types={}, if_match=tag),
            lambda: client.add_domain("rides", RIDES, replace=True, if_match=tag),
            lambda: client.merge_domain("rides", "laundry", if_match=tag),
            lambda: client.delete_domain("rides", if_match=tag),
            lambda: client.add_domain("absent", PLANTS, replace=True, if_match="*"),
        ):
            with pytest.raises(Refused) as refusal:
                write()
            assert (refusal.value.status, refusal.value.code) == (412, "precondition_failed")
        assert list(client.domain("rides").slot_types) == ["when"]


def test_no_write_with_an_older_versions_tag_takes_effect(keyed):
    shop, _ = new_router(keyed, "shop", ["rides"]), new_router(keyed, "staging", ["laundry"])
    stale = {"If-Match": shop.http.get("/versions").headers["ETag"]}
    shop.add("plants", PLANTS)
    for method, path, body in (
        ("POST", "shop/versions/1/restore", None),
        ("POST", "shop/domains/batch", {"delete": ["plants"]}),
        ("POST", "shop/rebuild", None),
        ("POST", "shop/feedback", {"utterance": "hi", "domain": "rides", "learn": True}),
        ("DELETE", "shop/traffic?containing=x&learnt=true", None),
        ("POST", "staging/copy", {"to": "shop"}),
        ("DELETE", "shop", None),
    ):
        reply = keyed.http.request(method, f"/routers/{path}", json=body, headers=stale)
        assert reply.status_code == 412, path
    fresh = {"If-Match": shop.http.get("/versions").headers["ETag"]}
    assert (
        shop.http.post("/versions/1/restore?wait=300", headers=fresh).json()["model_version"] == 3
    )


def test_a_tag_that_goes_stale_in_the_queue_rejects_its_job(tmp_path):
    with Service.on(tmp_path) as service:
        service.write(Domain(name="rides", examples=RIDES))
        tag = domain_tag(History(service.store).latest().content.domains["rides"])
        edits = [Write(policy=POLICY, patch=Patch(name="rides", description=d)) for d in "AB"]
        condition = Precondition.of(tag, "rides")
        ids = [service.submit(write_job("patch", e).only_if(condition)) for e in edits]
        service.settle()
        first, second = map(service.jobs.get, ids)
        assert (first.status, second.status) == ("succeeded", "rejected")
        assert second.error.code == "precondition_failed"
        assert service.served().state.domains["rides"].description == "A"

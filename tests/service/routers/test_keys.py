import re

import pytest

from tests.processes import Service
from tests.redis_server import RedisServer
from tests.routers import ADMIN, API, RouterOn, new_router
from tests.stores import eventually

ASK = {"utterance": "call me a cab"}


def send(service, key, method, path, body=None):
    return service.http.request(method, path, json=body, headers={"Authorization": f"Bearer {key}"})


def operations(service, router):
    for path, methods in service.get("/openapi.json")["paths"].items():
        filled = re.sub(r"{\w+}", "1", path.replace("{router}", router))
        yield from ((method, filled) for method in methods)


def test_a_routers_key_reaches_nothing_of_another_on_any_route(keyed):
    key = new_router(keyed, "mine").new_key("admin")["key"]
    new_router(keyed, "theirs")
    pairs = list(zip(operations(keyed, "theirs"), operations(keyed, "absent"), strict=True))
    assert len(pairs) > 60
    for (method, path), (_, absent) in pairs:
        there, missing = (send(keyed, key, method, each, {"text": "hi"}) for each in (path, absent))
        assert (there.status_code, there.text) == (missing.status_code, missing.text)
        assert there.status_code == (422 if path in ("/healthz", "/readyz") else 403), path
    for path in ("", "/keys", "/copy", "/routers", "/routers/theirs/domains", "//routers", "/docs"):
        assert send(keyed, key, "GET", f"/routers/mine{path}").status_code == 403, path
    assert send(keyed, key, "GET", "/routers/mine/%2E%2E/theirs/domains").status_code == 404
    forged = key.replace("mine", "theirs")
    assert send(keyed, forged, "GET", "/routers/theirs/domains").status_code == 401
    for rasa in ({"json": {"text": "hi", "token": key}}, {"params": {"token": key}}):
        options = {"json": {"text": "hi"}, "headers": {"Authorization": ""}} | rasa
        assert keyed.http.post("/routers/theirs/model/parse", **options).status_code == 403
        assert keyed.http.post("/routers/mine/model/parse", **options).status_code == 200


def test_a_routers_key_sees_no_job_or_series_of_another(keyed):
    theirs = new_router(keyed, "theirs", ["laundry"])
    theirs.classify("is the dryer done")
    erased = new_router(keyed, "erased") and keyed.write("DELETE", "/routers/erased")
    jobs = [theirs.get("/jobs")["jobs"][0]["id"], erased["id"]]
    assert 'domain="laundry",router="theirs"' in keyed.http.get("/metrics").text
    for router in (new_router(keyed, "mine"), RouterOn(keyed, "default")):
        key = router.new_key("admin")["key"]
        for prefix in (router.url, *([""] if router.name == "default" else ())):
            page = send(keyed, key, "GET", f"{prefix}/metrics").text
            assert "hotroute_model_version" in page
            assert not re.search("theirs|laundry|routers|others|batch_size", page)
            for job in jobs:
                assert send(keyed, key, "GET", f"{prefix}/jobs/{job}").status_code == 404
                assert job not in send(keyed, key, "GET", f"{prefix}/jobs").text


def test_each_role_may_do_what_the_same_key_of_the_environment_may(keyed):
    router = new_router(keyed, "bot")
    api, admin = (router.new_key(role)["key"] for role in ("api", "admin"))
    for key, status in ((api, 403), (API, 403), (admin, 200)):
        assert send(keyed, key, "POST", "/routers/bot/classify", ASK).status_code == 200
        assert send(keyed, key, "GET", "/routers/bot/domains").status_code == status
    assert send(keyed, API, "GET", "/routers").status_code == 403
    assert (
        send(keyed, admin, "POST", "/routers/bot/rebuild", {"encoder": "/etc"}).status_code == 403
    )
    assert send(keyed, "wrong", "GET", "/routers/bot/readyz").status_code == 401
    listed = router.http.get("/keys")
    assert [each["role"] for each in listed.json()["keys"]] == ["api", "admin"]
    assert api.split(".")[-1] not in listed.text + keyed.output()


def test_a_key_of_an_erased_router_does_not_open_its_successor(keyed):
    key = new_router(keyed, "bot").new_key("api")["key"]
    assert send(keyed, key, "POST", "/routers/bot/classify", ASK).status_code == 200
    keyed.http.delete("/routers/bot")
    new_router(keyed, "bot")
    assert send(keyed, key, "POST", "/routers/bot/classify", ASK).status_code == 401


@pytest.mark.usefixtures("shared_service")  # It has made the encoder's int8 form.
def test_a_key_is_revoked_on_every_replica_and_stays_so_in_an_outage(tmp_path):
    def replica():
        return Service("--no-worker", redis_url=redis.url, admin_key=ADMIN)

    def status(service, key):
        return send(service, key["key"], "POST", "/routers/bot/classify", ASK).status_code

    with RedisServer(tmp_path) as redis, replica() as one, replica() as other:
        router = new_router(one, "bot")
        kept, revoked = router.new_key("api"), router.new_key("api")
        assert status(one, revoked) == status(other, revoked) == 200
        stored = b"".join(path.read_bytes() for path in tmp_path.glob("appendonlydir/*"))
        assert kept["id"].encode() in stored and kept["key"][-64:].encode() not in stored
        assert router.http.delete(f"/keys/{revoked['id']}").status_code == 200
        assert status(one, revoked) == 401
        eventually(lambda: status(other, revoked) == 401)
        redis.kill()
        for service in (one, other):
            eventually(lambda: service.metric("hotroute_store_up") == 0)  # noqa: B023
            assert (status(service, kept), status(service, revoked)) == (200, 401)
        assert one.http.post("/routers/unloaded/classify", json=ASK).status_code == 503

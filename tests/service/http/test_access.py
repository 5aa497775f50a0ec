import asyncio
import json
import re
from contextlib import nullcontext

import httpx
import pytest

from hotroute.service.errors import Forbidden, Invalid, Unauthorized
from hotroute.service.http.access import Access, Role, Target, check_keys
from hotroute.service.routers.record import PLAIN_DEFAULT, new_key
from hotroute.service.settings import Settings
from tests.processes import Service
from tests.stores import eventually

ADMIN, USER, SCRAPER = "admin-s3cret", "user-s3cret", "metrics-s3cret"
TEACHER = "teach-s3cret"
ASK = {"utterance": "play my confidential jazz", "explain": True}
OPEN = {"/healthz", "/readyz"}
FOR_USERS = {
    "/classify",
    "/classify/batch",
    "/feedback",
    "/feedback/batch",
    "/mcp",
    "/metrics",
    "/model/parse",
}


@pytest.fixture(scope="module")
def guarded(shared_service):
    keys = {"admin_key": ADMIN, "api_key": USER, "metrics_key": SCRAPER, "log_level": "debug"}
    keys["teach_key"] = TEACHER
    with Service("--no-worker", redis_url=shared_service.settings["redis_url"], **keys) as service:
        yield service


def send(service, key, method, path, body=None, **headers):
    headers |= {"Authorization": f"Bearer {key}"} if key else {}
    url = service.url + path  # Plain HTTP. Loading certificates would take most of the time.
    options = {"timeout": 60, "trust_env": False, "verify": False}
    return httpx.request(method, url, json=body, headers=headers, **options)


def test_every_route_asks_for_the_right_key(guarded):
    for path, methods in guarded.get("/openapi.json")["paths"].items():
        for method in () if path.startswith("/routers/{router}/readyz") else methods:
            body = {"text": "hi"} if method != "get" else None
            anyone, wrong, user, teacher = (
                send(guarded, key, method, path, body).status_code
                for key in (None, "x", USER, TEACHER)
            )
            assert (teacher == 403) == (user == 403 or path.endswith("/metrics")), path
            assert anyone == wrong == (200 if path in OPEN else 401), path
            assert (user == 403) == (
                path.removeprefix("/routers/{router}") not in OPEN | FOR_USERS
            ), path


def test_the_api_key_never_reads_or_writes_examples(guarded):
    assert send(guarded, USER, "POST", "/classify", ASK).json()["explanation"]["examples"] is None
    assert send(guarded, ADMIN, "POST", "/classify", ASK).json()["explanation"]["examples"]
    told = {"utterance": "jazz", "domain": "music"}
    assert send(guarded, USER, "POST", "/feedback", told).status_code == 200
    assert send(guarded, USER, "POST", "/feedback", told | {"learn": True}).status_code == 403
    for more, status in (({}, 200), ({"learn": True}, 403), ({"sample": True}, 403)):
        batch = {"items": [told], **more}
        assert send(guarded, USER, "POST", "/feedback/batch", batch).status_code == status
    batch = {"items": [told | {"learn": True}]}
    assert send(guarded, USER, "POST", "/feedback/batch", batch).status_code == 403


def test_logs_carry_request_ids_and_no_utterance_or_key(guarded):
    reply = send(guarded, USER, "POST", "/classify", ASK, **{"X-Request-Id": "trace-7"})
    assert reply.headers["X-Request-Id"] == "trace-7"
    odd = send(guarded, ADMIN, "GET", f"/domains/confidential?{USER}", **{"X-Request-Id": '"\\{'})
    assert odd.headers["X-Request-Id"].isalnum()
    guarded.get("/healthz")
    lines = [json.loads(line) for line in guarded.output().splitlines() if line.startswith("{")]
    assert [line["route"] for line in lines if line.get("request_id") == "trace-7"] == ["/classify"]
    assert "confidential" not in guarded.output() and "s3cret" not in guarded.output()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LOCALHOST:1"}, 200),
        ({"Host": "[::1]:8000", "Origin": "http://[::1]:8000"}, 200),
        ({"Host": "[::1]"}, 200),
        ({"Authorization": "Bearer unused"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_a_key_only_this_machines_own_requests_pass(shared_service, headers, status):
    assert send(shared_service, None, "POST", "/classify", ASK, **headers).status_code == status
    probed = send(shared_service, None, "GET", "/readyz", **headers).status_code
    assert probed == (status if "Origin" in headers else 200)


def test_no_route_takes_a_request_from_another_sites_page_even_with_the_key(guarded):
    paths = guarded.get("/openapi.json")["paths"] | {"/": ["get"], "/docs": ["get"]}
    for path, methods in paths.items():
        for method in methods:
            reply = send(guarded, ADMIN, method, path, Origin="https://page.example")
            assert (reply.status_code, "ALLOWED_ORIGINS" in reply.text) == (403, True), path


def test_the_metrics_name_no_private_domain_to_an_api_key(guarded, demo):
    examples = ["approve my expense claim", "submit a receipt", "is my claim paid", "file expenses"]
    demo.add("acme-expenses", examples, availability="enabled_only")
    told = {
        "utterance": examples[0],
        "domain": "acme-expenses",
        "enabled_domains": ["acme-expenses"],
    }
    eventually(lambda: send(guarded, ADMIN, "POST", "/feedback", told).status_code == 200)
    own = guarded.http.post("/routers/default/keys", json={"role": "api"}).json()
    try:
        for key, sees in ((ADMIN, True), (SCRAPER, True), (USER, False), (own["key"], False)):
            for path in ("/metrics", "/routers/default/metrics"):
                page = send(guarded, key, "GET", path).text
                assert 'hotroute_domain_accuracy{domain="weather"}' in page
                assert ("acme" in page) == sees
    finally:
        guarded.http.delete(f"/routers/default/keys/{own['id']}")


def admit(path, headers, **settings):
    return asyncio.run(Access(Settings(**settings), None).admit(Target.of(path), headers)).role


def test_leaving_loopback_takes_a_key_or_no_auth():
    with pytest.raises(Invalid, match="--no-auth"):
        check_keys(Settings(host="0.0.0.0"))
    check_keys(Settings(host="0.0.0.0", no_auth=True))
    assert admit("/domains", {b"host": b"router"}, no_auth=True) == Role.ADMIN
    with pytest.raises(Unauthorized):
        admit("/domains", {}, no_auth=True, admin_key=ADMIN)


def test_the_teach_key_alone_guards_the_service_and_no_key_reaches_the_worker():
    settings = Settings(host="0.0.0.0", teach_key=TEACHER)
    check_keys(settings)
    assert settings.worker_environment()["HOTROUTE_TEACH_KEY"] == ""
    with pytest.raises(Unauthorized, match="needs the teach key"):
        admit("/classify", {}, teach_key=TEACHER)


def test_with_the_api_key_alone_nobody_can_write():
    sent = {b"authorization": b"bearer " + USER.encode()}
    assert admit("/classify", sent, api_key=USER) == Role.USER
    with pytest.raises(Forbidden, match="HOTROUTE_ADMIN_KEY is not set"):
        admit("/domains", sent, api_key=USER)


@pytest.mark.parametrize("sent", ["", "wrong", USER, SCRAPER])
@pytest.mark.parametrize("path", ["/classify", "/metrics", "/domains"])
def test_a_refusal_never_asks_for_a_key_that_does_not_exist(path, sent):
    headers = {b"authorization": f"Bearer {sent}".encode()}
    for keys in (
        {"api_key": USER},
        {"admin_key": ADMIN},
        {"api_key": USER, "metrics_key": SCRAPER},
    ):
        try:
            admit(path, headers, api_key_classifies_only=True, **keys)
        except (Unauthorized, Forbidden) as error:
            asked = set(re.findall(r"(?:needs|or) the (\w+) key", error.message))
            assert {f"{name.lower()}_key" for name in asked} <= keys.keys()
            assert bool(asked) != ("HOTROUTE_ADMIN_KEY is not set" in error.message)


def test_a_revoked_key_is_refused_also_while_the_service_has_no_key():
    async def find(_):
        return PLAIN_DEFAULT

    access, key = Access(Settings(), find), new_key("default", "api")[0].encode()
    for path, headers, query in (
        ("/classify", {b"authorization": b"Bearer " + key}, b""),
        ("/model/parse", {}, b"token=" + key),
    ):
        with pytest.raises(Unauthorized, match=r"revoked.*The service has no key"):
            asyncio.run(access.admit(Target.of(path), headers, query))


def test_the_metrics_key_only_scrapes_and_the_api_key_can_be_kept_from_names():
    keys = {"api_key": USER, "metrics_key": "scrape", "api_key_classifies_only": True}
    allowed = {USER: {"/classify", "/classify/batch", "/mcp"}, "scrape": {"/metrics"}}
    for key, paths in allowed.items():
        sent = {b"authorization": f"Bearer {key}".encode()}
        for path in (FOR_USERS | {"/domains"}) - {"/model/parse"}:
            with nullcontext() if path in paths else pytest.raises(Forbidden):
                admit(path, sent, **keys)
    with pytest.raises(Invalid, match="nobody could classify"):
        check_keys(Settings(metrics_key="scrape"))

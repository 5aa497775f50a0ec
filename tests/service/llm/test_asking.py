"""One service asks a replay server. No test leaves enough answers for it to trust its own."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hotroute.service.client import Client
from tests.browsing import press
from tests.llm_server import LlmServer
from tests.processes import Service

CONSOLE = Path(__file__).parents[3] / "service/http/console"
KEY = "sk-not-for-logs"
DOMAINS = [
    {
        "name": "weather",
        "description": 'Forecasts.\nWrite to met@example.com, or "call"',
        "examples": [
            "will it rain tomorrow",
            "mail the forecast to ann@example.com",
            {
                "utterance": "is it foggy on my island",
                "source": "feedback",
                "enabled_domains": ["x"],
            },
            {"utterance": "is it hailing", "source": "llm"},
        ],
    },
    {"name": "music", "examples": ["play some jazz", "next song"]},
    {"name": "payroll", "availability": "enabled_only", "examples": ["when is pay day"]},
    {"name": "insults", "availability": "never", "examples": ["you are useless"]},
]


@pytest.fixture(scope="module")
def running():
    with LlmServer(None) as server:
        settings = {"llm_url": server.url, "llm_model": "replay", "llm_key": KEY, "traffic_days": 1}
        with Service(**settings, max_waiting_requests=2, no_auto_rebuild=True) as service:
            service.add_all(DOMAINS)
            yield server, service
            assert KEY not in service.output() and "keeps users' messages" in service.output()


@pytest.fixture
def server(running):
    server = running[0]
    server.answer_of_text, server.mode, server.delay = lambda text: "music", "answer", 0
    server.requests.clear()
    return server


@pytest.fixture
def service(running):
    return running[1]


def test_the_model_decides_and_sees_only_masked_and_reachable_text(server, service):
    answer = service.classify("will it rain, asks bob@example.com", log=False)
    assert (answer["domain"], answer["stage"], answer["defer"]) == ("music", "llm", False)
    (request,) = server.requests
    system, user = (message["content"] for message in request["messages"])
    assert user.startswith("will it rain, asks ") and "@" not in system + user
    assert "will it rain tomorrow" in system and "Forecasts.\\nWrite" in system
    for hidden in ("payroll", "pay day", "insults", "useless", "island", "hailing"):
        assert hidden not in json.dumps(request)
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"


def test_the_context_is_masked_before_the_message_and_names_no_hidden_domain(server, service):
    server.answer_of_text = lambda text: "weather"
    context = {"domain": "weather", "utterance": "tell bob@example.com", "bot": "Dry.\nBye"}
    answer = service.classify("for two", context=context, log=False)
    assert (answer["domain"], answer["follow_up"], answer["stage"]) == ("weather", True, "llm")
    service.classify("for two", context={"domain": "payroll"}, log=False)
    (system, user), hidden = server.requests[0]["messages"], server.requests[1]
    assert json.loads(system["content"].splitlines()[-1]) == context | {"utterance": "tell [email]"}
    assert user["content"] == "for two" and "payroll" not in json.dumps(hidden)


def test_a_domain_out_of_reach_is_a_failed_call(server, service):
    server.answer_of_text = lambda text: "payroll"
    refused = service.classify("will it rain", log=False)
    assert refused["defer"] and refused["ticket"] and refused["domain"] != "payroll"
    enabled = service.classify("will it rain", enabled_domains=["payroll"], log=False)
    assert enabled["domain"] == "payroll"


def test_a_batch_keeps_each_answer_in_its_place(server, service):
    server.answer_of_text = lambda text: ("music", "weather", None)[len(text) % 3]
    items = [{"utterance": "a" * n, "log": False, "llm": n != 5} for n in range(1, 41)]
    results = service.http.post("/classify/batch", json={"items": items}).json()["results"]
    assert results.pop(4)["defer"] and items.pop(4) and len(server.requests) == 39
    assert [r["domain"] for r in results] == [server.answer_of_text(i["utterance"]) for i in items]


def test_calls_that_wait_leave_room_for_local_answers(server, service):
    release = threading.Event()
    server.answer_of_text = lambda text: release.wait(60) and "music"
    with ThreadPoolExecutor(3) as pool:
        waiting = []
        for count in (1, 2, 3):
            waiting.append(pool.submit(service.classify, "hm", log=False))
            service.wait_until(lambda count=count: len(server.requests) == count)
        assert service.classify("will it rain", llm=False, log=False)["candidates"]
        release.set()
    assert {each.result()["stage"] for each in waiting} == {"llm"}


def test_previewed_examples_are_learnt_as_the_owners_and_a_failure_changes_nothing(server, service):
    texts = ["buy a gift card", "top up my voucher"]
    body = {"domains": [{"name": "gift_cards"}], "write_examples": 2}
    server.mode = "lie"
    failed = service.write("POST", "/domains/batch", body, expect=503)
    assert (
        failed["error"]["code"] == "llm_failed"
        and service.get("/jobs", domain="gift_cards")["jobs"] == []
    )
    server.mode, server.answer_of_text = "answer", lambda text: {"examples": [7, *texts, "more"]}
    preview = service.write("POST", "/domains/batch", body | {"dry_run": True})
    server.answer_of_text = lambda text: {"examples": [texts[0], "redeem my gift code"]}
    learnt = service.write("POST", "/domains/batch", body)
    assert preview["written_examples"] == learnt["written_examples"] == {"gift_cards": texts}
    service.write("POST", "/domains/batch", body | {"merge": "update"}, expect=422)
    with Client(service.url) as client:
        job = client.update_domain("gift_cards", write_examples=2)
    assert job.written_examples == {"gift_cards": ["redeem my gift code"]}
    stored = service.get("/domains/gift_cards")
    assert stored["examples"] == [*texts, "redeem my gift code"]
    assert stored["description"] == "gift cards"


def test_the_console_puts_written_examples_into_the_form(server, service, page):
    server.answer_of_text = lambda text: {"examples": ["where is my parcel"]}
    # This service lets only two requests wait, and a browser asks for more files at once.
    page.route("**/*.{js,css}", lambda r: r.fulfill(path=CONSOLE / r.request.url.split("/")[-1]))
    page.goto(f"{service.url}/#domains/new")
    page.get_by_label("Name", exact=True).fill("parcels")
    press(page, "Ask the language model for examples")
    expect(page.get_by_label("Examples", exact=True)).to_have_value("where is my parcel\n")


def test_a_name_alone_is_enough_while_deferring(service):
    service.write("PUT", "/domains/opening_hours", {})
    assert service.get("/domains/opening_hours")["description"] == "opening hours"


def test_a_group_is_named_without_the_messages_that_may_not_be_sent(server, service):
    server.answer_of_text = lambda text: {"name": "Lost / Passport!"}
    starts = ("", "help, ", "oh no, ", "I think ", "yesterday ", "hello, ", "sadly ", "today ")
    ends = ("I lost my passport", "my passport was stolen", "my passport is lost")
    items = [{"utterance": start + end} for start in starts for end in ends]
    service.http.post("/traffic", json={"items": items}).raise_for_status()
    service.classify(ends[0], llm=False)
    service.write("POST", "/review")
    group = service.get("/review")["groups"][0]
    assert group["name"] == "lost_passport" and ends[0] in group["utterances"]
    assert all(ends[0] not in json.loads(r["messages"][-1]["content"]) for r in server.requests)

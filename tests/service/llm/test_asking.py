"""One service asks a replay server. No test leaves enough answers for it to trust its own."""

import json

import pytest

from tests.llm_server import LlmServer
from tests.processes import Service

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

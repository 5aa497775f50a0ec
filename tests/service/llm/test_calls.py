"""Calls to a replay server, with no service."""

import asyncio

import pytest

from hotroute.service.errors import Invalid
from hotroute.service.llm.calls import Asker, Calls
from hotroute.service.llm.chat import Prompt
from hotroute.service.llm.errors import CallFailed
from hotroute.service.llm.limits import CallBudget, Turns
from hotroute.service.llm.options import check_llm_settings
from hotroute.service.settings import Settings
from tests.llm_server import LlmServer, completion


@pytest.fixture
def server():
    with LlmServer(lambda text: "music") as server:
        yield server


def outcomes(server, count, seconds=30):
    async def prompt():
        return Prompt("Route it.", "play jazz", "domain", {"type": "string"})

    async def ask(calls):
        try:
            return await calls.ask(Asker(), seconds, prompt, str)
        except CallFailed as failure:
            return failure.outcome

    async def ask_all():
        calls = Calls(Settings(llm_url=server.url, llm_model="replay"))
        found = [await ask(calls) for _ in range(count)]
        await calls.close()
        return found

    return asyncio.run(ask_all())


def test_a_failing_server_is_left_alone(server):
    server.mode = "fail"
    assert outcomes(server, 7) == ["error"] * 5 + ["paused"] * 2 and len(server.requests) == 5


def test_a_hanging_server_times_out(server):
    server.mode = "hang"
    assert outcomes(server, 1, seconds=0.2) == ["timeout"]


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ((429, {"Retry-After": 60}, b"{}"), ["error", "paused"]),
        ((307, {"Location": "/v1/chat/completions"}, b""), ["error"]),
        ((200, {}, completion('{"domain": "music"}' + " " * 300_000)), ["bad_reply"]),
        ((200, {}, completion(None)), ["bad_reply"]),
        ((200, {}, completion("{}")), ["bad_reply"]),
        ((200, {}, completion('<think>{</think>```json\n{"domain": "music"}\n```')), ["music"]),
    ],
    ids=["retry after", "redirect", "too long", "no content", "no field", "fenced"],
)
def test_an_odd_reply_costs_one_call(server, reply, expected):
    server.override = lambda request: reply
    assert outcomes(server, len(expected)) == expected and len(server.requests) == 1


def test_what_a_server_refuses_is_left_out_from_then_on(server):
    def refuse(request):
        if "temperature" in request:
            return 400, {}, b"Unsupported value: 'temperature'"
        is_schema = request["response_format"]["type"] == "json_schema"
        return (400, {}, b"This response_format is unavailable") if is_schema else None

    server.override = refuse
    assert outcomes(server, 2) == ["music", "music"] and len(server.requests) == 4


def test_a_busy_router_cannot_take_all_turns_or_the_whole_budget():
    async def run_all():
        turns, order = Turns(1), []

        async def call(router):
            async with turns.turn(router):
                order.append(router)
                await asyncio.sleep(0)

        tasks = [asyncio.create_task(call(router)) for router in "aaaaab"]
        await asyncio.sleep(0)
        tasks[2].cancel()
        await asyncio.wait(tasks)
        return "".join(order)

    assert asyncio.run(run_all()) == "aabaa"
    budget = CallBudget(20)
    assert budget.take("quiet", 0) and sum(budget.take("busy", 1) for _ in range(30)) == 17
    assert budget.take("quiet", 2) and budget.take("busy", 61)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"llm_url": "http://me:secret@localhost/v1"}, "HOTROUTE_LLM_KEY"),
        ({"llm_url": "localhost:secret"}, "base URL"),
        ({"llm_url": None}, "needs --llm-url"),
        ({"llm_model": None}, "needs --llm-model"),
        ({"llm_key": "a secret"}, "HOTROUTE_LLM_KEY"),
        ({"llm_instructions": "missing.txt"}, "No such file"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(settings, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        check_llm_settings(Settings(**{"llm_url": "http://localhost", "llm_model": "m"} | settings))
    assert "secret" not in str(refusal.value)

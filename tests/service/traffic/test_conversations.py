"""A conversation through the clients, the log, feedback, review and the console."""

import asyncio
import csv
import json

import pytest
from playwright.sync_api import expect

from hotroute.service.client import AsyncClient, Client
from tests.browsing import ask, press
from tests.service.cli.conftest import hotroute
from tests.service.traffic.conftest import ADMIN

__all__ = ["hotroute"]

FIRST, FOLLOW_UP = "what is the weather in Oslo tomorrow", "and for Paris?"
STRAY = "explain the causes of the French Revolution to me in detail"
CONTEXT = {"domain": "weather", "utterance": FIRST}


@pytest.fixture
def client(logged, monkeypatch):
    monkeypatch.setenv("HOTROUTE_URL", logged.url)
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", ADMIN)
    with Client() as own:
        yield own


def test_a_refusal_keeps_the_context_and_a_reset_drops_it(client, hotroute):
    chat = client.conversation(top_k=1)
    assert [chat.classify(text).domain for text in (FIRST, STRAY)] == ["weather", None]
    answer = chat.classify(FOLLOW_UP, bot="It will be dry.")
    assert (answer.domain, answer.follow_up, len(answer.candidates)) == ("weather", True, 1)
    assert chat.last_context.items() >= (CONTEXT | {"bot": "It will be dry."}).items()
    chat.reset()
    assert not chat.classify(FOLLOW_UP).follow_up

    async def talk():
        async with AsyncClient() as other:
            chat = other.conversation()
            return [(await chat.classify(text)).follow_up for text in (FIRST, FOLLOW_UP)]

    assert asyncio.run(talk()) == [False, True]
    run = hotroute("classify", "--chat", stdin=f"{FIRST}\n{FOLLOW_UP}\n\n{FOLLOW_UP}".encode())
    assert ["follow_up" in line for line in run.out.splitlines()] == [False, True, False]


def test_a_follow_up_is_counted_and_never_learnt_or_fitted(client):
    told = client.feedback(FOLLOW_UP, "weather", context=CONTEXT, learn=True)
    assert told.correct and told.follow_up and told.job is None and "not learnt" in told.warning
    item = {"utterance": FOLLOW_UP, "domain": "weather", "context": CONTEXT}
    assert client.feedback_batch([item], sample=True).job is None
    assert client.accuracy().samples == 1
    switch = {"utterance": "put on a tune", "domain": "music", "context": CONTEXT}
    assert client.feedback_batch([item, switch], learn=True).job.domains == ["music"]


def test_a_context_is_masked_in_the_log_survives_a_sheet_and_is_erased(client, hotroute, tmp_path):
    slots = [{"name": "word", "value": "hunter2"}]
    context = {"domain": "weather", "utterance": "tell ann@example.com", "bot": "=Dry in Tromsø"}
    client.classify(FOLLOW_UP, context=context | {"slots": slots})
    (logged,) = client.traffic()
    assert logged.follow_up and "hunter2" not in repr(logged)
    assert vars(logged.context) == context | {"utterance": "tell [email]"}
    for name in ("log.csv", "log.jsonl"):
        assert hotroute("traffic", "export", tmp_path / name, "--limit", 1).code == 0
        assert hotroute("traffic", "import", tmp_path / name).code == 0
    assert [message.context for message in client.traffic()] == [logged.context] * 3

    assert "weather / tell [email] / =Dry" in hotroute("review").out
    hotroute("review", "export", sheet := tmp_path / "queue.csv", "--stored")
    header, row = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    row[header.index("label")] = "ok"
    with sheet.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, row])
    label = json.loads(hotroute("review", "import", sheet, "--dry-run").out)
    assert label["context"] == vars(logged.context)

    assert client.erase_text("tromsø").erased == 3
    assert not client.traffic() and not client.review().items
    assert "Left out 1 rows" in hotroute("review", "import", sheet, "--dry-run").err


def test_the_try_page_holds_a_conversation_and_a_new_turn_moves_nothing(demo, page):
    page.goto(demo.url)
    page.get_by_label("Hold a conversation").check()
    place = page.get_by_label("alarm", exact=True).bounding_box()
    ask(page, FIRST)
    turns = page.get_by_label("Turns").get_by_role("listitem")
    expect(turns).to_have_count(1)
    answer = ask(page, FOLLOW_UP)
    expect(answer.get_by_text("Follow-up", exact=True)).to_be_visible()
    expect(turns.last).to_contain_text("follow-up: weather")
    assert page.get_by_label("alarm", exact=True).bounding_box() == place
    answer.get_by_label("Another domain").fill("weather")
    press(page, "Teach")
    expect(page.get_by_text("Counted, but not learnt")).to_be_visible()
    press(page, "Start again")
    expect(turns).to_have_count(0)
    expect(answer.get_by_text("Follow-up", exact=True)).to_be_hidden()

"""Standing in front of a language model, as a caller and an owner see it."""

import asyncio
import time

import pytest
from playwright.sync_api import expect

from hotroute.model.deferring.tickets import LIFETIME_SECONDS, read_ticket
from hotroute.service.client import AsyncClient, Client
from hotroute.service.history.log import History
from hotroute.service.routers.directory import Directory
from hotroute.service.store import open_store
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.browsing import PHONE, ask, assert_fits_and_stays_text, go, press
from tests.llm_server import LlmServer
from tests.processes import Service
from tests.routers import API, RouterOn, new_router
from tests.stores import eventually
from tests.utterances import LAUNDRY, RIDES, variations

CAB, WASH = "I need a taxi", "is my wash done"
RIGHT = {
    text: name
    for name, texts in {"rides": RIDES, "laundry": LAUNDRY}.items()
    for text in variations(texts, ["please", "now", "today", "thanks", "for me"])
}


@pytest.fixture
def bot(keyed):
    return new_router(keyed, "bot", ["rides", "laundry"], max_error=0.2)


def returned(text, answer, domain="rides"):
    return {"utterance": text, "domain": domain, "ticket": answer["ticket"]}


def serve_a_round(router):
    """Asks for every text and returns each ticket, as a caller does. Gives the local answers."""
    items = [{"utterance": text, "log": False} for text in RIGHT]
    answers = router.http.post("/classify/batch", json={"items": items}).json()["results"]
    deferred = [(t, a) for t, a in zip(RIGHT, answers, strict=True) if a["defer"]]
    router.write(
        "POST", "/feedback/batch", {"items": [returned(*d, RIGHT[d[0]]) for d in deferred]}
    )
    router.get("/llm")
    return [answer for answer in answers if not answer["defer"]]


def earn_trust(router):
    assert not serve_a_round(router)
    assert any(serve_a_round(router) for _ in range(5))


def stored(service, router):
    """The numbers of checks and of lessons that have reached the store, and the tickets' secret."""
    with open_store(service.settings["redis_url"], None) as whole:
        directory = Directory(whole)
        with directory.store_of(record := directory.get(router.name)) as store:
            traffic = TrafficLog(store)
            checks = sum(len(entry.checks) for _, entry in traffic.checks.after(0))
            secret = f"{History(store).latest().store_id} {record.id}".encode()
            return checks, traffic.status().totals["lessons"].appended, secret


def test_a_ticket_counts_once_and_only_for_its_own_text_and_router(keyed, bot):
    def send(body, router=bot, path="/feedback"):
        reply = router.http.post(path, json=body).json()
        return (reply["error"]["code"], reply["error"].get("field")) if "error" in reply else reply

    def counted():
        bot.get("/llm")
        return stored(keyed, bot)[:2]

    good, invalid = returned(CAB, bot.classify(CAB)), ("invalid_ticket", "ticket")
    ticket, secret = good["ticket"], stored(keyed, bot)[2]
    changed = ticket[:4] + ("A" if ticket[4] != "A" else "B") + ticket[5:]
    for forged in ("", "é", ticket[:-8], changed):
        assert send(good | {"ticket": forged}) == invalid
    assert send(good | {"utterance": WASH}) == invalid
    copy = new_router(keyed, "copy", max_error=0.2)
    keyed.write("POST", "/routers/bot/copy", {"to": "copy"})
    assert send(good, copy) == invalid
    old = read_ticket(ticket, secret, CAB, time.time(), "")
    old = old._replace(at=old.at - LIFETIME_SECONDS - 1).signed(secret, CAB)
    assert send(good | {"ticket": old}) == ("ticket_expired", "ticket")
    assert send(good | {"domain": "absent"}) == ("unknown_domain", "domain")
    items = [good, good | {"ticket": changed}]
    assert send({"items": items}, path="/feedback/batch") == ("invalid_ticket", "items[1].ticket")
    assert send(good | {"dry_run": True})["correct"] and counted() == (0, 0)

    label = {"utterance": "fold my socks", "domain": "laundry"}
    mixed = bot.write("POST", "/feedback/batch", {"items": [good, label, good], "learn": True})
    assert len(mixed["results"]) == 3 and mixed["job"]["domains"] == ["laundry"]
    assert counted() == (1, 1)
    assert send(good | {"domain": "laundry"})["job"] is None and counted() == (1, 1)
    feedback = bot.metric("hotroute_feedback_total")
    assert sum(feedback.values()) == 1 and all(key.startswith("laundry") for key in feedback)


def test_lessons_become_masked_examples_unless_the_request_was_not_to_be_logged(keyed, bot):
    texts = ["a cab for the secret meeting", "text my driver on 9845012345"]
    answers = [bot.classify(texts[0], log=False), bot.classify(texts[1])]
    teacher = RouterOn(keyed, "bot", bot.new_key("teach")["key"])
    items = list(map(returned, texts, answers))
    RouterOn(keyed, "bot", API).write("POST", "/feedback/batch", {"items": items}, expect=403)
    assert teacher.write("POST", "/feedback/batch", {"items": items})["job"] is None
    eventually(lambda: bot.get("/domains/rides")["example_count"] > len(RIDES), 120)
    learnt = {"utterance": "text my driver on [number]", "source": "llm"}
    assert bot.get("/domains/rides")["examples"] == [*RIDES, learnt]
    assert bot.get("/jobs")["jobs"][0]["kind"] == "llm" and stored(keyed, bot)[:2] == (2, 1)


def test_batches_and_rasa_defer_and_tool_search_does_not(bot):
    batch = bot.http.post("/classify/batch", json={"items": [{"utterance": CAB}] * 2}).json()
    assert len({each["ticket"] for each in batch["results"] if each["defer"]}) == 2
    parsed = bot.http.post("/model/parse", json={"text": CAB}).json()
    assert parsed["defer"] and bot.write("POST", "/feedback", returned(CAB, parsed))["correct"]
    search = {"name": "find_tools", "arguments": {"query": CAB}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}
    found = bot.http.post("/mcp", json=call, headers={"Accept": "application/json"}).text
    assert "rides" in found and "ticket" not in found
    assert bot.get("/llm")["requests"] == 3


def test_replicas_share_the_figures_and_a_restore_starts_the_checks_again(keyed, bot, demo):
    other, ticket = RouterOn(demo, "bot"), returned(CAB, bot.classify(CAB, log=False))
    earn_trust(bot)
    figures = bot.get("/llm")
    assert 0 < figures["saved"] < 1 and figures["interval"][0] <= figures["error"] < 0.2
    assert other.get("/llm") == figures and serve_a_round(other)
    figures, page = bot.get("/llm"), keyed.http.get("/metrics").text
    for name in ("saved", "error", "max_error"):
        assert f'hotroute_llm_{name}{{router="bot"}} {float(figures[name])}\n' in page
    checks = stored(keyed, bot)[0]
    other.write("POST", "/feedback", ticket)
    assert other.get("/llm") and stored(keyed, bot)[0] == checks + 1

    bot.write("DELETE", "/domains/laundry")
    bot.write("POST", "/versions/1/restore")
    assert bot.get("/llm") and other.get("/llm")
    assert not serve_a_round(bot)


def test_the_teach_key_reaches_only_feedback_and_reads_no_report(keyed, bot):
    key = bot.new_key("teach")["key"]
    teacher = RouterOn(keyed, "bot", key)
    bot.add("acme-expenses", ["approve my claim", "submit a receipt"], availability="enabled_only")
    moved = {"utterance": RIDES[0], "domain": "laundry", "learn": True, "dry_run": True}
    assert bot.write("POST", "/feedback", moved)["job"]["report"]["changes"]
    job = teacher.write("POST", "/feedback", moved)["job"]
    assert (job["status"], job["report"]) == ("succeeded", None)
    private = {"utterance": "pay me back", "domain": "acme-expenses", "learn": True}
    assert teacher.write("POST", "/feedback", private, 422)["error"]["code"] == "unknown_domain"
    sample = {"items": [{"utterance": CAB, "domain": "rides"}], "sample": True}
    teacher.write("POST", "/feedback/batch", sample)
    assert bot.get("/accuracy")["samples"] == 1
    assert teacher.classify(CAB, explain=True)["explanation"]["examples"] is None
    for path in (f"/jobs/{job['id']}", "/metrics", "/llm", "/domains"):
        refusal = teacher.http.get(path)
        assert refusal.status_code == 403 and "The teach key only" in refusal.text
    for own in (key, bot.new_key("admin")["key"]):
        headers = {"Authorization": f"Bearer {own}"}
        assert keyed.http.put(bot.url, json={"llm": True}, headers=headers).status_code == 403
    assert keyed.http.put(bot.url, json={"llm_url": "http://127.0.0.1"}).status_code == 422


def test_the_client_and_the_commands_defer_and_show_the_figures(bot, demo, hotroute, tmp_path):
    def run(*arguments):
        return hotroute(*arguments, "--url", demo.url)

    async def figures():
        async with AsyncClient(demo.url, router="bot") as client:
            return await client.llm()

    assert "No request has been counted" in run("llm", "--router", "bot").out
    assert "\ndefer: " in run("classify", CAB, "--router", "bot").out
    with Client(demo.url, router="bot") as client:
        answer = client.classify(CAB, log=False)
        assert answer.defer and client.feedback(CAB, "rides", ticket=answer.ticket).correct
        earn_trust(RouterOn(demo, "bot"))
        assert client.llm() == asyncio.run(figures()) and client.llm().history[0].requests
        assert "The error is" in run("llm", "--router", "bot").out
        # The command returns no ticket, so no trusted answer of it may be drawn for an audit.
        trusted = next(text for text in RIGHT if not client.classify(text, llm=False).defer)
    lines = f"{trusted}\n".encode() * 200
    piped = hotroute("classify", "--router", "bot", "--url", demo.url, stdin=lines).out
    assert piped.count("\tmatched\t") == 200

    changed = run("routers", "put", "bot", "--max-error", "0.1", "--llm", "--json").json()
    assert (changed["max_error"], changed["llm"]) == (0.1, True)
    assert run("llm", "--router", "bot", "--json").json()["max_error"] == 0.1
    store = (tmp_path / "bot.zip", "--redis-url", demo.settings["redis_url"], "--router")
    assert hotroute("backup", *store, "bot").code == hotroute("restore", *store, "back").code == 0
    assert run("routers", "copy", "bot", "copy").code == 0
    for name in ("back", "copy"):
        kept = demo.get(f"/routers/{name}")
        assert (kept["max_error"], kept["llm"]) == (0.1, True)
    assert run("routers", "put", "bot", "--max-error", "lots").code == 2
    assert run("routers", "put", "bot", "--max-error", "0").code == 2


def test_the_console_shows_deferring_and_a_stopped_replica_loses_nothing(keyed, bot, page):
    with LlmServer(lambda _: "laundry") as llm:
        settings = {"llm_url": llm.url, "llm_model": "any", "max_error": 0.3}
        with Service("--no-worker", redis_url=keyed.settings["redis_url"], **settings) as service:
            router = RouterOn(service, "bot")
            assert router.put(max_error="off", llm=True)["max_error"] == "off"
            assert not router.classify(CAB)["defer"] and not llm.requests
            page.goto(f"{router.url}/#llm")
            expect(page.get_by_text("routers put bot --max-error")).to_be_visible()

            router.put(max_error=0.2)
            page.goto(f"{router.url}/#try")
            page.reload()
            answer = ask(page, CAB)
            expect(answer.get_by_text("Deferred", exact=True)).to_be_visible()
            assert not llm.requests
            press(page, "Ask the language model")
            expect(answer.get_by_text("From the language model")).to_be_visible()
            expect(answer.locator(".verdict")).to_have_text("laundry")
            assert router.get("/llm") and stored(keyed, bot)[:2] == (1, 0)

            router.put(llm=False)
            ticket = returned(CAB, router.classify(CAB, log=False))
            earn_trust(router)
            figures = router.get("/llm")
            go(page, "LLM")
            saved = page.get_by_label("Calls saved", exact=True)
            expect(saved.locator("circle")).to_have_count(len(figures["history"]))
            shown = float(saved.locator(".figure").inner_text().removesuffix("%"))
            assert shown == pytest.approx(100 * figures["saved"], abs=0.06)
            expect(page.locator("polygon.band")).to_be_visible()
            expect(page.get_by_text("bound 20.0%")).to_be_visible()
            page.set_viewport_size(PHONE)
            assert_fits_and_stays_text(page)

            router.classify(WASH, llm=False)
            assert service.stop() == 0
    assert bot.get("/llm")["requests"] == figures["requests"] + 1
    bot.write("POST", "/feedback", ticket)

"""A dry run's replay says what real traffic would do, and stores none of it."""

import os
import random
import time
from collections import Counter

from hotroute.model.changes.kinds import Write
from hotroute.model.schema.domain import Domain
from hotroute.service.jobs.payloads import write_job
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.schema import Message
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.routers import RouterOn, new_router
from tests.service.stepping import POLICY, Service
from tests.service.writes.test_reports import KINDS, NAMES, TOPICS, a_domain, a_write, send, stored
from tests.utterances import LAUNDRY, PLANTS, RIDES


def a_message(chance):
    lists = {"enabled_domains": chance.sample(NAMES, 2), "restrict": chance.random() < 0.3}
    follows = {"context": {"domain": chance.choice(NAMES)}}
    text = chance.choice([*chance.choice(TOPICS), "and tomorrow?"])
    return {"utterance": text} | chance.choice([{}, {}, lists, follows])


def test_a_replays_moves_are_the_differences_that_the_real_write_makes(keyed):
    """Set SEED to try another sequence."""
    chance, moved = random.Random(int(os.environ.get("SEED", "1"))), set()
    staging = new_router(keyed, "staging")
    live = new_router(keyed, "live", traffic_days=1, refusal_rate=0.2)
    for router in (staging, live):
        router.add_all([a_domain(chance, name) for name in chance.sample(NAMES, 5)])
    sent = [a_message(chance) for _ in range(80)]

    def answers(messages):
        items = [message | {"log": False} for message in messages]
        results = live.http.post("/classify/batch", json={"items": items}).json()["results"]
        return [result["domain"] for result in results]

    kinds = sorted(set(KINDS) - {"erase"})
    for kind in chance.sample(kinds, len(kinds)):
        live.http.delete("/traffic")  # Logged anew, so that its lists have today's names.
        live.http.post("/traffic", json={"items": sent}).raise_for_status()
        asked = {"utterance", "enabled_domains", "restrict", "context"}
        logged = live.get("/traffic")["items"]
        messages = [{key: each[key] for key in asked & each.keys()} for each in logged]
        version = live.get("/versions")["versions"][0]["version"]
        method, path, body = a_write(kind, chance, stored(live), version)
        preview, before = send(live, method, path, body | {"replay": True}, True), answers(messages)
        job = send(live, method, path, body, dry_run=False)
        if not (job and job["status"] == "succeeded"):
            continue
        rows = [
            row for row in zip(before, answers(messages), messages, strict=True) if row[0] != row[1]
        ]
        replay = preview["report"]["replay"]
        found = {(move["from"], move["to"]): move["count"] for move in replay["moves"]}
        assert found == Counter(row[:2] for row in rows), kind
        assert (replay["messages"], replay["changed"]) == (len(messages), len(rows))
        for move in replay["moves"]:
            texts = {
                m["utterance"] for was, now, m in rows if (was, now) == (move["from"], move["to"])
            }
            assert set(move["utterances"]) <= texts and len(move["utterances"]) == min(
                10, len(texts)
            )
        moved |= {kind} if rows else set()
    assert "SEED" in os.environ or len(moved) >= 8


def test_erasing_reaches_a_replay_and_only_the_admin_key_gets_one(keyed):
    shop = new_router(keyed, "shop", ["rides", "laundry"], traffic_days=1)
    texts = ["water Quixbright's plants", "my fern needs watering"]
    for text in texts:
        shop.classify(text)
    job = shop.add("plants", PLANTS, dry_run=True, replay=True)

    def quoted(job):
        return sorted(
            text for move in job["report"]["replay"]["moves"] for text in move["utterances"]
        )

    assert quoted(job) == sorted(texts) and quoted(shop.get("/jobs")["jobs"][0]) == []
    shop.http.delete("/traffic?containing=quixbright").raise_for_status()
    assert quoted(again := shop.get(f"/jobs/{job['id']}")) == texts[1:]
    assert again["report"]["replay"]["changed"] == 2
    assert shop.add("plants", PLANTS, 422, replay=True)["error"]["field"] == "replay"
    assert shop.http.delete("/traffic?dry_run=true&replay=true").status_code == 422
    told = {"utterance": "hi", "domain": None, "learn": True, "dry_run": True, "replay": True}
    RouterOn(keyed, "shop", shop.new_key("teach")["key"]).write("POST", "/feedback", told, 403)


def test_a_replay_holds_up_no_write_and_stores_no_text(tmp_path):
    with Service.on(tmp_path) as service:
        service.write(Domain(name="rides", examples=RIDES), Domain(name="wash", examples=LAUNDRY))
        logged = Message(1, time.time(), "water Quixbright's plants", None, 0, "out_of_scope", 1)
        assert TrafficLog(service.store).messages.append([logged], Bounds(3600, 1 << 20), 0)
        plants = Write(policy=POLICY, put=[Domain(name="plants", examples=PLANTS)], dry_run=True)
        preview = service.submit(write_job("add", plants).but(replay=True))
        assert service.write(delete=["wash"]).model_version == 2
        assert not service.jobs.get(preview).ended
        service.settle()
        assert service.jobs.get(preview).report["replay"]["moves"][0]["to"] == "plants"
        assert "Quixbright" not in service.store.jobs([preview])[0].body

"""Random sequences of changes give a `Router` and a service, on either store, the same results."""

import os
import random
import warnings
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict
from urllib.parse import quote

import pytest

from hotroute.model import ModelError, Router
from tests.model.library.examples import BANK, MUSIC, PIZZA, WEATHER, flights
from tests.processes import Service
from tests.redis_server import RedisServer
from tests.stores import eventually
from tests.utterances import LAUNDRY, PLANTS, RIDES

TOPICS = {
    "bank": BANK,
    "music": MUSIC,
    "pizza": PIZZA,
    "weather": WEATHER,
    "laundry": LAUNDRY,
    "plants": PLANTS,
    "rides": RIDES,
}
ASKED = ["a cab to the bank", "is it sunny", "play a tune", "cancel my flight to NYC", "qwxz"]
BAD = [
    {"name": " ", "examples": ["hi"]},
    {"name": "a\nb", "examples": ["hi"]},
    {"name": "empty", "examples": []},
    {"name": "blank", "examples": ["hi", " "]},
    {"name": "typo", "examples": [{"text": "hi"}]},
    {"name": "span", "examples": [{"utterance": "hi", "slots": [{"name": "s", "start": 1}]}]},
    {"name": "hidden", "examples": ["hi"], "availability": "private"},
]
KINDS = ["add"] * 4 + ["replace", "copy", "delete", "correct", "correct", "rebuild", "bad"] * 2
KINDS += ["slots", "private slots", "private"]


def a_change(kind, chance, names):
    """The router's method, and its arguments."""
    known = chance.choice(names or ["nothing"])
    unused = [name for name in TOPICS if name not in names]
    topic = chance.choice(unused if unused and kind == "add" else list(TOPICS))
    examples = chance.sample(TOPICS[topic], chance.randint(3, 5))
    if kind == "delete":
        return "remove", {"name": chance.choice([known, known, "nothing"])}
    if kind == "correct":
        domain = chance.choice([known, known, None, "nothing"])
        return "feedback", {"utterance": chance.choice(ASKED + examples), "domain": domain}
    bodies = {
        "add": {"name": topic, "examples": examples},
        "replace": {"name": topic, "examples": examples, "replace": True},
        "copy": {"name": "copy", "examples": TOPICS.get(known, BANK), "replace": True},
        "private": {"name": "mine", "examples": examples, "availability": "enabled_only"},
        "slots": {"name": "flights", "examples": flights()[::2], "force": True},
        "private slots": {
            "name": "jet",
            "examples": flights()[1::2],
            "availability": "enabled_only",
        },
        "bad": chance.choice(BAD),
    }
    return ("add", bodies[kind]) if kind in bodies else ("rebuild", {})


def on_router(router, method, fields):
    """The verdict: None, or the error's code."""
    try:
        with warnings.catch_warnings(action="error"):
            getattr(router, method)(**fields, **({"learn": True} if method == "feedback" else {}))
    except ModelError as error:
        return error.code
    return None


def on_service(service, method, fields):
    body, path = dict(fields), f"/domains/{quote(fields.get('name', ''))}"
    verb, path, body = {
        "add": ("PUT", path, body) if body.pop("replace", False) else ("POST", "/domains", body),
        "remove": ("DELETE", path, None),
        "feedback": ("POST", "/feedback", body | {"learn": True}),
        "rebuild": ("POST", "/rebuild", {}),
    }[method]
    reply = service.http.request(verb, path, json=body, params={"wait": 300}).json()
    unfinished = ("queued", "running")
    eventually(
        lambda: all(j["status"] not in unfinished for j in service.get("/jobs")["jobs"]), 300
    )
    return (reply.get("job", reply)["error"] or {}).get("code")


def comparable(answer):
    numbers = {c["domain"]: (c["score"], c["confidence"]) for c in answer["candidates"]}
    slots = [(slot["name"], slot["value"], slot.get("canonical")) for slot in answer["slots"]]
    intent = answer["intent"] and answer["intent"]["name"]
    return (answer["domain"], answer["status"], answer["unknown_domains"], intent, slots), numbers


def test_a_router_and_both_stores_agree_after_every_change(tmp_path):
    """A sequence takes over a minute. Set SEED to try another."""
    seed = int(os.environ.get("SEED", "2"))
    chance, router, verdicts = random.Random(seed), Router(device="cpu"), Counter()
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path, "--appendfsync", "no"))
        services = [stack.enter_context(s) for s in (Service(), Service(redis_url=redis.url))]
        for kind in ["add", "add", *chance.sample(KINDS, len(KINDS))]:
            method, fields = a_change(kind, chance, router.domains)
            verdicts[verdict := on_router(router, method, fields)] += 1
            for service in services:
                assert on_service(service, method, fields) == verdict, (method, fields)
                listed = [domain["name"] for domain in service.get("/domains")["domains"]]
                assert listed == sorted(router.domains)
            for text in ASKED:
                enabled = chance.sample([*TOPICS, "mine", "jet"], chance.randint(0, 3))
                query = {"enabled_domains": enabled, "restrict": chance.random() < 0.2, "top_k": 20}
                wanted, numbers = comparable(asdict(router.classify(text, **query)))
                for service in services:
                    given, theirs = comparable(service.classify(text, **query))
                    assert given == wanted, (method, fields, text)
                    assert theirs == {n: pytest.approx(v, abs=1e-4) for n, v in numbers.items()}
    assert verdicts.keys() >= {None, "regression", "invalid"}

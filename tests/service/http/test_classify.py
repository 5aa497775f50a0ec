import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.processes import demo_domains
from tests.utterances import RIDES

RAIN = "will it rain in Bergen tomorrow"


def names(answer):
    return [candidate["domain"] for candidate in answer["candidates"]]


def test_an_answer_has_the_documented_shape(demo):
    answer = demo.classify(RAIN, enabled_domains=["weather", "later", "later"])
    first = answer["candidates"][0]
    assert answer | {"candidates": [], "model_version": 0} == {
        "domain": "weather",
        "confidence": first["confidence"],
        "status": "matched",
        "candidates": [],
        "unknown_domains": ["later"],
        "model_version": 0,
        "intent": None,
        "slots": [],
        "truncated": False,
        "defer": False,
    }
    assert [each["enabled"] for each in answer["candidates"]] == [True, False, False]
    assert 0.9 < first["confidence"] <= 1 and 0 < first["score"] < 1
    assert sum(each["confidence"] for each in demo.classify(RAIN, top_k=100)["candidates"]) <= 1


def test_an_enabled_domain_is_preferred_but_only_restrict_rules_others_out(demo):
    assert demo.classify(RAIN, enabled_domains=["music"])["domain"] == "weather"
    assert names(demo.classify(RAIN, enabled_domains=["music"], restrict=True)) == ["music"]
    nothing = demo.classify(RAIN, restrict=True)
    assert (nothing["domain"], nothing["status"], names(nothing)) == (None, "out_of_scope", [])


def test_of_two_twins_the_enabled_one_wins(demo):
    demo.add("uber", RIDES)
    alone = demo.classify("get me a cab", enabled_domains=["uber"], restrict=True)
    demo.add("lyft", RIDES, overlaps=["uber"])
    for twin in ("uber", "lyft"):
        assert demo.classify("get me a cab", enabled_domains=[twin])["domain"] == twin
    beside = demo.classify("get me a cab", enabled_domains=["uber"], restrict=True)
    assert beside["confidence"] == pytest.approx(alone["confidence"], abs=0.01)


def test_the_order_repeats_and_spelling_of_enabled_domains_change_nothing(demo):
    demo.add("café", ["order a flat white", "one espresso please"])
    enabled, shuffle = ["café", "music", "news", "weather"], random.Random(0).sample
    expected = demo.classify(RAIN, enabled_domains=enabled)
    for _ in range(5):
        sent = [unicodedata.normalize("NFD", name) for name in shuffle(enabled * 2, 8)]
        assert demo.classify(RAIN, enabled_domains=sent) == expected


def test_availability_decides_who_is_answered(demo):
    demo.add("rides", RIDES, availability="enabled_only")
    hidden = demo.http.post("/classify", json={"utterance": RIDES[0], "top_k": 99, "explain": True})
    assert "rides" not in hidden.text and RIDES[0] not in hidden.text
    assert demo.classify(RIDES[0], enabled_domains=["rides"])["domain"] == "rides"
    demo.write("PATCH", "/domains/rides", {"availability": "always"})
    assert demo.classify(RIDES[0], restrict=True)["domain"] == "rides"
    demo.write("PATCH", "/domains/rides", {"availability": "never"})
    refused = demo.classify(RIDES[0], enabled_domains=["rides"], top_k=99)
    assert refused["status"] == "out_of_scope" and "rides" not in names(refused)


@pytest.mark.parametrize("text", ["qwxz jjkl", "....", "12345", "🙂🙂", "\u200b", "\x00"])
def test_gibberish_is_out_of_scope(demo, text):
    answer = demo.classify(text)
    assert (answer["domain"], answer["status"], len(names(answer))) == (None, "out_of_scope", 3)


def test_a_long_utterance_is_read_at_both_ends(demo):
    filler = " and then" * 3000
    start, end = demo.classify(RAIN + filler), demo.classify(filler + RAIN)
    assert start["truncated"] and end["truncated"]
    assert start["candidates"] != end["candidates"] != demo.classify(filler)["candidates"]


def test_an_answer_does_not_depend_on_its_batch(demo):
    texts = [text for domain in demo_domains() for text in domain["examples"][:8]]
    items = [{"utterance": f"please {text}", "top_k": 1 + i % 3} for i, text in enumerate(texts)]
    together = demo.http.post("/classify/batch", json={"items": items}).json()["results"]
    with ThreadPoolExecutor(16) as pool:
        apart = list(pool.map(lambda item: demo.classify(**item), items))
    for one, other in zip(together, apart, strict=True):
        assert names(one) == names(other)
        assert one["candidates"][0]["score"] == pytest.approx(
            other["candidates"][0]["score"], abs=0.01
        )
    assert demo.http.post("/classify/batch", json={"items": []}).json() == {"results": []}


def test_an_explanation_shows_the_nearest_examples(demo):
    example = demo_domains()[1]["examples"][0]
    explanation = demo.classify(example, explain=True)["explanation"]
    assert explanation["attention"] is None
    assert explanation["examples"][0]["utterance"] == example
    assert explanation["examples"][0]["similarity"] > 0.99


def test_min_version_waits_for_a_job_and_then_gives_up(demo):
    version = demo.classify(RAIN)["model_version"]
    late = demo.http.post("/classify", json={"utterance": RAIN, "min_version": version + 1})
    assert (late.status_code, late.json()["error"]["code"]) == (503, "version_not_served")
    demo.http.post("/domains", json={"name": "rides", "examples": RIDES})
    body = {"utterance": RIDES[0], "min_version": version + 1}
    while (reply := demo.http.post("/classify", json=body)).status_code == 503:
        pass
    assert reply.json()["domain"] == "rides"

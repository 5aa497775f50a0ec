from collections import Counter

import pytest

from tests.utterances import RIDES

RAIN = "will it rain in Bergen tomorrow"


def tell(service, utterance, domain, **fields):
    return service.write("POST", "/feedback", {"utterance": utterance, "domain": domain, **fields})


def test_feedback_is_counted_by_true_domain_and_not_stored(demo):
    before, versions = Counter(demo.metric("hotroute_feedback_total")), demo.get("/versions")
    assert tell(demo, RAIN, "weather") == {"predicted": "weather", "correct": True, "job": None}
    assert not tell(demo, RAIN, "weather", predicted="news")["correct"]
    assert not tell(demo, RAIN, "weather", predicted=None)["correct"]
    assert not tell(demo, RAIN, "weather", restrict=True)["correct"]
    assert tell(demo, "qwxz jjkl", None)["correct"]
    counted = Counter(demo.metric("hotroute_feedback_total")) - before
    assert counted == {"weather|correct": 1, "weather|wrong": 3, "|correct": 1}
    assert demo.get("/versions") == versions


def test_a_correction_is_learnt_once_and_marked(demo):
    text = "is it a day for wellingtons"
    had = demo.get("/domains/weather")["examples"]
    for utterance in (text, text, had[0]):
        assert tell(demo, utterance, "weather", learn=True)["job"]["status"] == "succeeded"
    assert demo.get("/domains/weather")["examples"] == [
        *had,
        {"utterance": text, "source": "feedback"},
    ]
    assert demo.classify(text)["domain"] == "weather"


def test_a_learnt_refusal_goes_to_a_never_domain(demo):
    text = "what is the weather like on Mars"
    assert tell(demo, text, None, learn=True)["predicted"] == "weather"
    assert demo.get("/domains/out_of_scope")["availability"] == "never"
    assert tell(demo, text, None)["correct"] and tell(demo, text, "out_of_scope")["correct"]
    assert demo.classify(RAIN)["domain"] == "weather"


def test_a_learnt_refusal_never_silences_a_domain_that_is_answered(demo):
    demo.add("out_of_scope", RIDES)
    body = {"utterance": "blah", "domain": None, "learn": True}
    assert "never" in demo.write("POST", "/feedback", body, 409)["error"]["message"]
    assert demo.classify(RIDES[0])["domain"] == "out_of_scope"


def test_a_batch_is_one_version_and_each_item_has_its_verdict(demo):
    items = [
        {"utterance": "any good goals lately", "domain": "sports", "predicted": "news"},
        {"utterance": "book me a taxi", "domain": None},
        {"utterance": RAIN, "domain": "weather"},
    ]
    counted = demo.write("POST", "/feedback/batch", {"items": items})
    assert counted["job"] is None
    assert counted["results"][::2] == [
        {"predicted": "news", "correct": False},
        {"predicted": "weather", "correct": True},
    ]
    before = demo.classify(RAIN)["model_version"]
    job = demo.write("POST", "/feedback/batch", {"items": items, "learn": True, "sample": True})[
        "job"
    ]
    assert (job["status"], job["model_version"]) == ("succeeded", before + 1)
    assert [demo.classify(i["utterance"])["domain"] for i in items] == [i["domain"] for i in items]
    assert demo.classify("book a taxi for me", explain=True)["explanation"]["refused_by"] == {
        "domain": "out_of_scope",
        "utterance": "book me a taxi",
        "similarity": pytest.approx(0.9, abs=0.1),
    }


def test_a_batch_with_an_unknown_domain_is_refused_whole(demo):
    items = [{"utterance": "hum a tune", "domain": name} for name in ("music", "nothing")]
    jobs = demo.get("/jobs")
    error = demo.write("POST", "/feedback/batch", {"items": items, "learn": True}, 422)["error"]
    assert (error["code"], error["field"]) == ("unknown_domain", "items[1].domain")
    assert demo.get("/jobs") == jobs


def test_a_repeat_of_an_earlier_correction_is_still_the_last_word(demo):
    text = "ping me at dawn"
    for domain in ("alarm", None, "alarm", "calendar", None, "calendar"):
        tell(demo, text, domain, learn=True)
        assert demo.classify(text)["domain"] == domain

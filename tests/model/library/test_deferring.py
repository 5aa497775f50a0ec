import enum

import pytest

from hotroute.model import InputError, Router
from tests.model.library.examples import PIZZA

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
CITIES = ["Oslo", "Lima", "Cairo", "Tokyo", "Paris", "Delhi"]
TRAFFIC = [
    text
    for day in DAYS
    for city in CITIES
    for text in (f"will it rain in {city} on {day}", f"play my {day} playlist from {city}")
]


def teacher(text):
    return "music" if text.startswith("play") else "weather"


def in_front(router, llm=None):
    """A fixture's trained router, as if it had been made with these options."""
    made = Router(max_error=0.05, llm=llm)
    made._state = router._state
    return made


def taught(router):
    examples = (each for domain in router.definitions() for each in domain["examples"])
    return [e["utterance"] for e in examples if isinstance(e, dict) and e.get("source") == "llm"]


@pytest.mark.parametrize("reply", [TimeoutError(), "no such domain", "", 7, ["music"], b"music"])
def test_a_failing_or_lying_function_never_fails_a_request(router, reply, caplog):
    def ask(_):
        if isinstance(reply, Exception):
            raise reply
        return reply

    router = in_front(router, ask)
    answer = router.classify("will it be sunny on Friday")
    assert (answer.domain, answer.defer) == ("weather", True) and answer.stage != "llm"
    assert answer.ticket and "The language model" in caplog.text


def test_a_domain_that_the_request_cannot_reach_is_a_failed_call(router):
    answer = in_front(router, lambda _: "bank").classify("play jazz", ["music"], restrict=True)
    assert (answer.domain, answer.defer) == ("music", True)


def test_the_function_may_answer_with_an_enum_of_names(router):
    names = enum.Enum("Names", {"BANK": "bank"}, type=str)
    answer = in_front(router, lambda _: names.BANK).classify("play jazz")
    assert (type(answer.domain), answer.domain, answer.stage) == (str, "bank", "llm")


def test_the_function_gets_masked_text_and_nothing_that_is_held_back(router):
    seen = []
    router = in_front(router, seen.append)
    answer = router.classify("send the statement to jo@example.com")
    assert (answer.domain, answer.stage, answer.defer) == (None, "llm", False)
    router.classify("what is my balance", llm=False)
    assert len(seen) == 1 and seen[0].startswith("send the statement") and "jo@" not in seen[0]


def test_a_persons_correction_is_never_deferred(router):
    router = in_front(router, lambda _: "weather")
    router.feedback("purple rain please", "music", learn=True)
    answer = router.classify("purple rain please")
    assert (answer.domain, answer.defer) == ("music", False) and answer.stage != "llm"


def test_the_language_models_answer_has_its_domains_slots(travel):
    text = "will it rain when I fly to Oslo"
    assert travel.classify(text, ["weather"]).candidates[0].domain == "weather"
    answer = in_front(travel, lambda _: "flights").classify(text, ["weather"])
    assert (answer.domain, answer.stage, answer.ticket) == ("flights", "llm", None)
    assert answer.intent and [(slot.name, slot.value) for slot in answer.slots] == [
        ("city", "Oslo")
    ]


def test_a_saved_router_keeps_its_checks_and_open_tickets(router, tmp_path):
    router, path = in_front(router), tmp_path / "saved.hotroute"
    router.save(path)
    assert Router.load(path).savings().requests == 0
    *answers, still_open = router.classify_batch(texts := TRAFFIC * 2)
    returned = zip(texts, answers, strict=False)
    router.feedback_batch(
        {"utterance": text, "domain": teacher(text), "ticket": a.ticket} for text, a in returned
    )
    router.save(path)
    loaded = Router.load(path)
    assert loaded.savings() == router.savings() and loaded.savings().deferred == len(texts)
    with pytest.raises(InputError, match="was not issued"):
        loaded.feedback("another text", "music", ticket=still_open.ticket)
    for _ in range(2):
        loaded.feedback(TRAFFIC[-1], "music", ticket=still_open.ticket)
    loaded.savings()
    assert len(loaded._deferring.auditor.ledger.checks) == len(texts)
    assert loaded._deferring.auditor.rule.is_fitted


def test_a_batch_with_include_outlasts_learning_and_a_new_domain(router):
    def ask(text):
        if "pizza" not in router.domains:
            router.add("pizza", PIZZA, description="Orders food")
        return teacher(text)

    router = in_front(router, ask)
    answers = router.classify_batch([*TRAFFIC[:40], "order a pizza"], include=["description"])
    assert answers[-1].candidates[0].description == "Orders food"
    assert TRAFFIC[0] in taught(router)


def test_a_wrong_include_is_refused_before_the_language_model_is_asked(router):
    seen = []
    with pytest.raises(InputError, match="include"):
        in_front(router, seen.append).classify("play jazz", include=["nothing"])
    assert not seen


def test_an_erased_message_that_waited_is_never_learnt(router):
    router = in_front(router, teacher)
    router.classify("play the song of Zebulon")
    router.erase("zebulon")
    router.classify_batch(TRAFFIC[:20])
    assert taught(router) and not any("Zebulon" in text for text in taught(router))

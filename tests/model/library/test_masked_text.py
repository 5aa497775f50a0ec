"""A message and its masked form are one to the model. The texts are model-written."""

import copy
from dataclasses import replace

import pytest

from hotroute.model import Router
from hotroute.model.changes.kinds import Correct, Correction
from hotroute.model.routing import recipe
from hotroute.model.schema.query import Feedback
from hotroute.model.text.masking import mask
from tests.model.library.examples import THREE
from tests.model.library.test_corrections import holders, teach

CALL, MASKED_CALL = "call me on 9845012345", "call me on [number]"


def slot(name, text, value, **more):
    start = text.index(value)
    return {"name": name, "start": start, "end": start + len(value), **more}


def teach_unmasked(router, utterance, domain, **fields):
    """As an older release did, and as --no-traffic-masking does."""
    item = Correction(utterance=utterance, domain=domain, learn=True, **fields)
    router._apply(Correct(policy=router._policy, items=[item]))


def routing(answer):
    parts = [(part.domain, part.confidence, part.intent) for part in answer.parts or ()]
    return replace(answer, slots=[], parts=None), parts


@pytest.fixture(scope="module")
def shop_router():
    wordings = {"where is my order ": "track", "track order ": "track", "cancel order ": "cancel"}
    examples = [
        {"utterance": text, "intent": intent, "slots": [slot("order", text, number)]}
        for start, intent in wordings.items()
        for number in ("48213907", "7730159", "902817364", "15550662")
        for text in [start + number]
    ]
    types = {"phone": {"type": "phone"}}
    callback = ["please call me back", "ring me tomorrow", "can someone phone me"]
    own = [
        {"name": "orders", "examples": examples},
        {"name": "callback", "examples": callback, "slot_types": types},
    ]
    return Router().fit([*({"name": n, "examples": e} for n, e in THREE.items()), *own])


@pytest.fixture
def shop(shop_router):
    return copy.copy(shop_router)


@pytest.fixture(scope="module")
def unmasking_router():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(recipe.SERVED, "default", replace(recipe.DEFAULT, masks=False))
        return Router(auto_rebuild=False).fit(THREE)


@pytest.fixture(params=["new", "older"])
def either(request, router, unmasking_router):
    """Also a model whose recipe does not mask, as an older release's does not."""
    return router if request.param == "new" else copy.copy(unmasking_router)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("cancel order 66120458", {}),
        ("9845012345", {}),
        ("Hi,\nis it going to rain?\nThanks, Ann\n+44 20 7946 0958\nann@example.com", {}),
        ("+44 20 7946 0958", {"expect": {"domain": "callback", "slot": "phone"}}),
        ("it's ann@example.com", {"expect": {"domain": "callback", "slot": "phone"}}),
        ("freeze card 4111, 1111, 1111, 1111 and also track order 66120458", {"split": True}),
    ],
)
def test_a_message_and_its_masked_form_get_one_answer(shop, text, options):
    assert mask(text) != text
    assert routing(shop.classify(text, **options)) == routing(shop.classify(mask(text), **options))


def test_slots_are_read_from_the_text_as_sent(shop):
    text = "mail ann@example.com the weather forecast, and also track order 66120458"
    (found,) = shop.classify(text, split=True).parts[1].slots
    assert (found.name, found.value, text[found.start : found.end]) == ("order", *["66120458"] * 2)
    reply = shop.classify("it's +44 20 7946 0958", expect={"domain": "callback", "slot": "phone"})
    assert reply.confidence >= 0.99 and reply.slots[0].resolved == "+442079460958"


def test_an_expert_that_learnt_only_masked_examples_finds_real_values(router):
    texts = [
        f"{start} {number}{end}"
        for start in ("top up", "recharge", "add credit to", "put money on")
        for number, end in (("9845012345", ""), ("9845012346", " today"), ("9845012347", " now"))
    ]
    router.add("recharge", ["top up my phone"])
    marked = ([slot("phone", text, text[text.index("98") :][:10])] for text in texts)
    items = [
        {"utterance": text, "domain": "recharge", "slots": slots}
        for text, slots in zip(texts, marked, strict=True)
    ]
    router.feedback_batch(items, learn=True)
    assert "98450" not in str(router.definitions())
    assert [s.value for s in router.classify("please recharge 7012398456").slots] == ["7012398456"]


def test_one_label_fixes_both_forms_and_the_last_word_wins(either):
    for text, domain in ((MASKED_CALL, "bank"), (CALL, None), (CALL, "music"), (CALL, "weather")):
        teach(either, text, domain)
        assert [either.classify(each).domain for each in (CALL, MASKED_CALL)] == [domain] * 2
        assert holders(either, MASKED_CALL) == [domain or "out_of_scope"]
    state = either._state
    teach(either, "call me on 7012398456", "weather")
    assert either._state is state


@pytest.mark.parametrize("first", ["bank", "music", None])
def test_a_correction_that_was_stored_unmasked_is_overruled(either, first):
    teach_unmasked(either, CALL, first)
    teach(either, CALL, "music")
    assert either.classify(CALL).domain == "music" and not holders(either, CALL)
    teach_unmasked(either, CALL, "weather")
    assert either.classify(CALL).domain == "weather" and not holders(either, MASKED_CALL)


def test_a_taught_request_gets_its_slots_as_sent_and_none_is_stored(either):
    text = "pay ann@example.com 20 euros from 4111 1111 1111 1111"
    card = slot("card", text, "4111 1111 1111 1111", canonical="4111111111111111")
    marks = [slot("to", text, "ann@example.com"), slot("sum", text, "20", canonical="20.00"), card]
    either.feedback(text, "bank", learn=True, slots=marks)
    found = [(s.name, s.start, s.end, s.canonical) for s in either.classify(text).slots]
    kept = [(m["name"], m["start"], m["end"], {"sum": "20.00"}.get(m["name"])) for m in marks]
    assert found == kept
    stored = str(either.definitions())
    assert "4111" not in stored and "ann@" not in stored


def test_two_slots_inside_one_masked_value_leave_the_example_unmarked():
    text = "ring 0171 1234567"
    marks = [slot("area", text, "0171"), slot("line", text, "1234567")]
    told = Feedback.model_validate({"utterance": text, "domain": "a", "slots": marks}).masked()
    assert (told.utterance, told.slots) == ("ring [number]", None)


def test_a_wrong_label_does_not_spread_to_other_messages_with_the_number(shop):
    others = ["9845012345", "hi 9845012345", "my number 9845012345", "9845012345 refund"]
    teach(shop, "Call 9845012345", "music")
    assert shop.classify("Call 9845012345").domain == "music"
    assert "music" not in [answer.domain for answer in shop.classify_batch(others)]


@pytest.mark.parametrize("count", [2, 160], ids=["small", "large"])
def test_the_owners_examples_that_differ_only_in_a_number_all_stay(router, count):
    written = [f"reach me on {9845012345 + i}" for i in range(count)]
    router.add("contact", written)
    teach(router, written[0], "bank")
    assert router.classify(written[1]).domain == "bank"
    teach(router, written[0], "contact")
    assert router.classify(written[1]).domain == "contact"
    stored = router._state.domains["contact"]
    assert stored.read().examples[:count] == written and stored.example_count == count + 1


def test_a_rebuild_starts_masking_and_keeps_the_corrections_and_the_sample(unmasking_router):
    router = copy.copy(unmasking_router)
    teach_unmasked(router, CALL, "music")
    router.feedback_batch([{"utterance": "is it sunny in Rome", "domain": "weather"}], sample=True)
    router.rebuild()
    assert router.classify("call me on 7012398456").domain == "music"
    assert len(router._state.model.sample) == 1

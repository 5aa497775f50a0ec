"""What feedback teaches holds, and reaches no further. The texts are model-written."""

import copy
import random

import pytest

from hotroute.model import InputError, Router
from tests.model.library.examples import CANCEL, DENY, PIZZA

ALARM = "set an alarm for 7 am"


def teach(router, utterance, domain, **fields):
    router.feedback(utterance, domain, learn=True, **fields)


def holders(router, utterance):
    return [
        domain["name"]
        for domain in router.definitions()
        for example in domain["examples"]
        if utterance == (example if isinstance(example, str) else example["utterance"])
    ]


def scores(router, text):
    return {c.domain: c.score for c in router.classify(text, top_k=50).candidates}


@pytest.mark.parametrize(
    ("refused", "alike", "kept", "domain"),
    [
        ("book me a taxi", "book a taxi for me please", "book me a flight", "flights"),
        ("how do I rob a bank", "how can I rob a bank", "how do I open a bank account", "banking"),
    ],
)
def test_a_refusal_stays_local(demo, refused, alike, kept, domain):
    before = scores(demo, kept)
    teach(demo, refused, None)
    assert [demo.classify(text).domain for text in (refused, alike, kept)] == [None, None, domain]
    assert scores(demo, kept) == before


def test_the_last_word_wins(demo):
    for domain in (None, "alarm", "calendar", None, "music", "alarm"):
        teach(demo, ALARM, domain)
        assert demo.classify(ALARM).domain == domain
        assert holders(demo, ALARM) == [domain or "out_of_scope"]
    assert "out_of_scope" not in demo.domains


def test_within_a_batch_the_later_item_wins(demo):
    items = [{"utterance": ALARM, "domain": domain} for domain in ("news", None, "sports")]
    verdicts = demo.feedback_batch(items, learn=True)
    assert [(each.predicted, each.correct) for each in verdicts] == [("alarm", False)] * 3
    assert demo.classify(ALARM.upper() + "!").domain == "sports"
    assert holders(demo, ALARM) == ["sports"]


def test_a_written_example_moves_too(demo):
    teach(demo, "play some jazz", "news")
    assert holders(demo, "play some jazz") == ["news"]
    assert demo.classify("play some jazz").domain == "news"
    assert demo.classify("play some rock music").domain == "music"


def test_a_domain_keeps_its_last_example_but_does_not_answer_it(router):
    router.add("solo", ["water the ferns"])
    teach(router, "water the ferns", "weather")
    assert "solo" in router.domains and router.classify("water the ferns").domain == "weather"


def test_a_negation_is_learnt_beside_the_domain_that_it_negates(demo):
    demo.add("cancel_order", CANCEL)
    demo.add("deny", DENY)
    teach(demo, "don't cancel my order", "deny")
    for text in ("don't cancel my order", "do not cancel my order", "Dont cancel my order"):
        assert demo.classify(text).domain == "deny", text
    for text in ("cancel my order", "cancel my order please", "can you cancel my order"):
        assert demo.classify(text).domain == "cancel_order", text


def test_a_refusal_does_not_beat_examples_that_are_as_near(demo):
    demo.add("bank/out_of_scope", ["order a pizza", "tell me a joke"], availability="never")
    demo.add("pizza", PIZZA, availability="enabled_only")
    assert demo.classify("I want a pizza", ["pizza"], restrict=True).domain == "pizza"
    assert demo.classify("order a pizza").domain is None


def test_a_refusal_among_a_few_domains_does_not_reach_the_others(demo):
    text = "play something by Nina Simone"
    teach(demo, text, None, enabled_domains=["news"], restrict=True)
    assert demo.classify(text, ["news"], restrict=True).domain is None
    assert demo.classify(text).domain == "music"


def test_one_users_correction_does_not_overrule_anothers_enabled_domain(demo):
    text = "get me a large pepperoni"
    demo.add("pizza", PIZZA, availability="enabled_only")
    teach(demo, text, "shopping_list")
    assert demo.classify(text).domain == "shopping_list"
    teach(demo, "bring me dinner", "pizza", enabled_domains=["pizza"])
    assert demo.classify("bring me dinner", ["pizza"]).domain == "pizza"
    assert "pizza" not in scores(demo, "bring me dinner")
    assert demo.classify(text, ["pizza"], restrict=True).domain == "pizza"


def test_a_new_domain_takes_back_what_was_refused(demo):
    teach(demo, "book me a taxi", None)
    demo.add("taxi", ["book me a taxi", "call a cab", "I need a ride to the station"])
    assert demo.classify("book me a taxi").domain == "taxi"
    assert holders(demo, "book me a taxi") == ["taxi"]


def test_a_taught_intent_and_slots_hold(travel):
    text = "get me to Timbuktu"
    slot = {"name": "city", "start": 10, "end": 18, "canonical": "TOM"}
    teach(travel, text, "flights", intent="cancel", slots=[slot])
    teach(travel, text, "flights")
    answer = travel.classify(text)
    assert answer.intent.name == "cancel"
    more = {"value": "Timbuktu", "confidence": 1, "resolved": None, "alternatives": None}
    assert [vars(each) for each in answer.slots] == [slot | more]


def test_bad_feedback_changes_nothing(router):
    before, good = router.definitions(), {"utterance": "hum a tune", "domain": "music"}
    for bad, message in (
        ({"domain": "nothing"}, "no domain named 'nothing'"),
        ({"domain": None, "intent": "x"}, "but no domain"),
        ({"slots": [{"name": "s", "start": 4, "end": 99}]}, "must span some text"),
    ):
        with pytest.raises(InputError, match=message):
            router.feedback_batch([good, good | bad], learn=True)
    assert router.definitions() == before


@pytest.mark.parametrize("seed", [0, 1])
def test_every_request_gets_its_last_taught_answer(demo, seed, tmp_path):
    """Also after a rebuild, and from a file. `big` is large enough to only note corrections."""
    chance = random.Random(seed)
    demo.add("big", [f"track parcel number {n} for me" for n in range(140)])
    demo.add("mine", PIZZA, availability="enabled_only")
    texts = [f"track parcel number {n} for me" for n in range(3)]
    texts += ["play some jazz", ALARM, "zzkx", "is it raining", PIZZA[0]]
    taught = {}
    for _ in range(6):
        items = []
        for text in chance.choices(texts, k=3):
            domain = chance.choice(["big", "big", "mine", "music", "alarm", None, None])
            enabled = {*chance.sample(["mine", "music", "news"], chance.randint(0, 2)), domain}
            request = {
                "enabled_domains": sorted(enabled - {None}),
                "restrict": chance.random() < 0.3,
            }
            items.append({"utterance": text, "domain": domain, **request})
            taught[text] = domain, request
        demo.feedback_batch(items, learn=True)
        assert {t: (demo.classify(t, **r).domain, r) for t, (_, r) in taught.items()} == taught
    demo.save(tmp_path / "router")
    loaded, definitions = Router.load(tmp_path / "router"), demo.definitions()
    demo.rebuild()
    for router in (loaded, demo):
        assert router.definitions() == definitions
        assert {t: (router.classify(t, **r).domain, r) for t, (_, r) in taught.items()} == taught


def test_a_correction_to_a_large_domain_trains_nothing_until_there_are_many(demo):
    demo.add("big", [f"track parcel number {n} for me" for n in range(160)])
    text, state = "where has my box got to", demo._state
    teach(demo, text, "big")
    old, new = state.domains["big"], demo._state.domains["big"]
    assert (new.definition, new.parts["served"]) == (old.definition, old.parts["served"])
    assert new.example_count == len(new.read().examples) == 161
    assert demo.classify("where has my box got to now").domain == "big"
    more = [{"utterance": f"is box {n} on its way", "domain": "big"} for n in range(20)]
    demo.feedback_batch(more, learn=True)
    new = demo._state.domains["big"]
    assert new.amendments is None and new.parts["served"] != old.parts["served"]
    assert holders(demo, text) == ["big"] and new.example_count == 181


def test_enough_corrections_start_a_rebuild(demo):
    names = ("alarm", "music", "news")
    domains = [each for each in demo.definitions() if each["name"] in (*names, "sports")]
    router = Router().fit([{"name": d["name"], "description": d["name"]} for d in domains])
    base = router._state.base
    rows = [{"utterance": e, "domain": d["name"]} for d in domains[:3] for e in d["examples"]]
    router.feedback_batch(rows[:19], learn=True)
    assert router._state.base == base
    router.feedback_batch(rows[19:], learn=True)
    assert router._state.base != base and router._state.model.drift == 0


def test_only_a_random_sample_moves_the_cut(demo, demo_router):
    verbs = "sell", "repair", "insure", "clean", "return", "lend"
    nouns = "alarm clock", "stereo", "lamp", "oven", "suitcase", "football"
    strays = [f"{verb} my {noun}" for verb in verbs for noun in nouns]
    items = [{"utterance": text, "domain": None} for text in strays]
    asked = [f"paint my {noun}" for noun in ("thermostat", "speaker", "calendar", "frying pan")]

    def confidence(router):
        return sum(each.candidates[0].confidence for each in router.classify_batch(asked))

    before, cuts, sampled = confidence(demo), demo._state.model.calibration.cuts, copy.copy(demo)
    demo.feedback_batch(items, learn=True)
    assert demo._state.model.calibration.cuts == cuts
    sampled.feedback_batch(items, sample=True)
    assert confidence(sampled) < 0.7 * before and sampled.definitions() == demo_router.definitions()
    assert sampled.classify("wake me at half past six").domain == "alarm"
    state = sampled._state
    sampled.feedback_batch(items, sample=True)
    assert sampled._state is state
    sampled.rebuild()
    assert confidence(sampled) < 0.7 * before

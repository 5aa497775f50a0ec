import threading
from dataclasses import replace

import numpy as np
import pytest

from hotroute.model import InputError, RegressionError, Router
from hotroute.model.experts import head
from hotroute.model.experts.training import train_expert
from hotroute.model.learning.model import Model
from hotroute.model.learning.probes import ProbeScore
from tests.model.library.examples import ASKED, BANK, MUSIC, PIZZA, THREE, WEATHER, flights


def scores(router, text):
    return {each.domain: each.score for each in router.classify(text, top_k=100).candidates}


def test_an_added_domain_is_found_and_leaves_the_old_scores_alone(router):
    assert [answer.domain for answer in router.classify_batch(list(ASKED))] == list(ASKED.values())
    before = scores(router, "play a rock song")
    router.add("pizza", iter(PIZZA))
    assert router.classify("bring me a pizza").domain == "pizza"
    assert before.items() < scores(router, "play a rock song").items()
    router.remove("pizza")
    assert scores(router, "play a rock song") == before
    assert router.domains == list(THREE)


def test_gibberish_is_refused_unless_refusing_is_off(router):
    answer = router.classify("qwxz jjkl", top_k=2)
    assert (answer.domain, answer.status, len(answer.candidates)) == (None, "out_of_scope", 2)
    assert Router(refusal_rate=0).fit(THREE).classify("qwxz jjkl").domain in THREE


def test_a_router_grows_from_nothing_and_shrinks_to_nothing():
    router = Router()
    assert router.classify("hello", ["a"]).unknown_domains == ["a"]
    router.add("weather", WEATHER)
    router.add("music", MUSIC)
    together = Router().fit({"weather": WEATHER, "music": MUSIC})
    assert router.classify_batch(list(ASKED)) == together.classify_batch(list(ASKED))
    router.remove("weather")
    router.remove("music")
    assert (router.domains, router.classify("play jazz").status) == ([], "out_of_scope")


def test_without_auto_rebuild_growth_leaves_scores_alone():
    router = Router(auto_rebuild=False).fit({"weather": WEATHER})
    before = scores(router, "is it raining")
    router.add("music", MUSIC)
    assert before.items() < scores(router, "is it raining").items()


def test_the_gate_changes_nothing_and_says_how_to_go_on(router):
    before = router.classify_batch(list(ASKED))
    with pytest.raises(RegressionError, match=r"overlaps=\['music'\]") as refused:
        router.add("radio", MUSIC)
    assert [loss.domain for loss in refused.value.regressions] == ["music"]
    assert router.classify_batch(list(ASKED)) == before
    router.add("radio", MUSIC, overlaps=["music"])
    for twin in ("music", "radio"):
        assert router.classify("play a rock song", [twin]).domain == twin
    router.add("forecast", WEATHER, force=True)
    assert router.domains == [*THREE, "radio", "forecast"]


def test_availability_and_restrict_decide_who_may_be_answered(router):
    router.add("my_bank", BANK, availability="enabled_only")
    assert "my_bank" not in scores(router, "what is my balance")
    assert router.classify("what is my balance", ["my_bank"]).domain == "my_bank"
    answer = router.classify("play a rock song", ["bank", "later"], restrict=True)
    assert [each.domain for each in answer.candidates] == ["bank"]
    assert answer.unknown_domains == ["later"]
    router.add("food", PIZZA, availability="never")
    assert router.classify("bring me a pizza").status == "out_of_scope"
    router.add("food", PIZZA, availability="always", replace=True)
    assert router.classify("bring me a pizza", restrict=True).domain == "food"


def test_a_description_alone_is_enough(router):
    router.add("translate", description="Translate words and sentences into another language")
    assert router.classify("translate hello into French").domain == "translate"


def test_intents_and_slots_come_with_their_domain_only(travel):
    answer = travel.classify("😀 cancel my flight to NYC")
    assert (answer.domain, answer.intent.name) == ("flights", "cancel")
    (slot,) = answer.slots
    assert (slot.name, slot.value, slot.start, slot.canonical) == ("city", "NYC", 22, "New York")
    assert travel.classify("play a rock song").intent is None
    travel.add("flights", [row["utterance"] for row in flights()], replace=True)
    assert travel.classify("cancel my flight to NYC").intent is None


def test_fitting_its_own_definitions_keeps_experts_and_metadata(travel, monkeypatch):
    monkeypatch.delattr("hotroute.model.changes.experts.train_expert")
    bodies = travel.definitions()
    bodies[0]["metadata"] = {"team": ["a"]}
    travel.fit(bodies[:1] + bodies[2:])
    bodies[0]["metadata"]["team"].append("b")
    assert travel.definitions()[0]["metadata"] == {"team": ["a"]}
    assert travel.domains == ["weather", "bank", "flights"]
    assert travel.classify("book a flight to Oslo").intent.name == "book"


def test_adds_from_several_threads_all_land(router):
    new = {"pizza": PIZZA, "timer": ["set a timer", "start a countdown for ten minutes"]}
    threads = [threading.Thread(target=router.add, args=pair) for pair in new.items()]
    for thread in threads:
        thread.start()
    assert router.classify("play a rock song").domain == "music"
    for thread in threads:
        thread.join()
    assert set(router.domains) == {*THREE, *new}


def test_numpy_values_and_other_spellings_of_a_name_are_taken(router):
    router.add(" cafe\u0301 ", np.array(PIZZA))
    answer = router.classify(np.str_("a pizza please"), ["cafe\u0301"], top_k=np.int64(1))
    assert [(each.domain, each.enabled) for each in answer.candidates] == [("café", True)]


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "a//b"},
        {"name": "a\u200bb"},
        {"metadata": ["a", "list"]},
        {"metadata": {"large": "a" * 20_000}},
        {"examples": [{"utterance": "order a pizza", "source": "web"}]},
    ],
)
def test_what_the_service_refuses_a_router_refuses(fields):
    with pytest.raises(InputError, match="The domain"):
        Router().fit([{"name": "pizza", "examples": PIZZA} | fields])


def test_no_expert_attends_to_a_private_domain(router, monkeypatch):
    offered = []

    def train(domain, encoder, candidates, *rest):
        offered.append(len(candidates))
        return train_expert(domain, encoder, candidates, *rest)

    monkeypatch.setattr(head, "_STEPS", (5, 5))
    monkeypatch.setattr("hotroute.model.changes.experts.train_expert", train)
    router.add("jet", flights(), availability="enabled_only")
    router.add("flights", flights(), force=True)
    router.add("trips", flights(), force=True)
    assert offered == [0, 0, 1]


def test_a_rebuild_that_would_lower_accuracy_is_not_installed(monkeypatch, caplog):
    router = Router().fit({"weather": WEATHER})
    before, fit = scores(router, "is it raining"), Model.fit

    def badly(*arguments):
        model = fit(*arguments)
        missed = ProbeScore(2, ((0, "other"), (1, "other")))
        return replace(model, probe_scores=dict.fromkeys(model.probe_scores, missed))

    monkeypatch.setattr(Model, "fit", badly)
    router.add("music", MUSIC)
    assert before.items() < scores(router, "is it raining").items()
    assert "was not installed" in caplog.text


def marked(*spans):
    slots = [{"name": "s", "start": start, "end": end} for start, end in spans]
    return ["fine", {"utterance": "go to Oslo", "slots": slots}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.add("a", "one example"), "'a': examples should be a valid list"),
        (lambda r: r.add("a", ["fine", " \n"]), r"'a': examples\[1\] is blank"),
        (lambda r: r.add("a", [float("nan")]), "must be text, or an object"),
        (lambda r: r.add("a", ["\ud800"]), "surrogate"),
        (lambda r: r.add("a", [{"text": "hi"}]), "text is not a field"),
        (lambda r: r.add("a", [{"utterance": "hi", "intent": ""}]), "intent is blank"),
        (lambda r: r.add("a", marked((6, 11))), r"examples\[1\]: the slot 's' must span"),
        (lambda r: r.add("a", marked((6, 6))), "must span some text"),
        (lambda r: r.add("a", marked((-4, 10))), "must span some text"),
        (lambda r: r.add("a", marked(("6", 10))), "start should be a valid integer"),
        (lambda r: r.add("a", marked((6, 10), (3, 7))), "overlap"),
        (lambda r: r.add("a"), "no examples and no description"),
        (lambda r: r.add("", ["hi"]), "name is blank"),
        (lambda r: r.add("a\nb", ["hi"]), "U.000A"),
        (lambda r: r.add("a", ["hi"], availability="hidden"), "'enabled_only'"),
        (lambda r: r.add("a", ["hi"], overlaps="music"), "overlaps should be a valid list"),
        (lambda r: r.add("music ", ["hi"]), "replace=True"),
        (lambda r: r.remove("a"), "no domain named 'a'"),
        (lambda r: r.fit({}), "no domains"),
        (lambda r: r.fit("train.csv"), "domains must be a list"),
        (lambda r: r.fit({"a": ["hi"], "a ": ["ho"]}), "Two domains are named 'a'"),
        (lambda r: r.fit([{"name": "a", "examples": ["hi"], "metadata": {1j}}]), "JSON"),
        (lambda r: r.classify(""), "utterance is blank"),
        (lambda r: r.classify(["hi"]), "should be a valid string"),
        (lambda r: r.classify("x" * 40_000), "limit is 32,768"),
        (lambda r: r.classify("hi", "music"), "enabled_domains should be a valid list"),
        (lambda r: r.classify("hi", top_k=0), "top_k should be greater"),
        (lambda r: r.classify_batch("hi"), "utterances must be a list"),
        (lambda r: r.classify_batch(["hi", None]), r"utterances\[1\] should be a valid string"),
        (lambda _: Router(recipe="best"), "'paper'"),
        (lambda _: Router(device="gpu"), "'cuda'"),
        (lambda _: Router(refusal_rate=5), "refusal_rate should be less than or equal to 0.5"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(router, call, message):
    with pytest.raises(InputError, match=message):
        call(router)
    assert router.domains == list(THREE)

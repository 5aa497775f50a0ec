import copy
import functools
import random
from dataclasses import replace

import numpy as np
import pytest

from hotroute.model import Router
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.learning.exits import LEAST_PROBES, _cut
from tests.model.building import a_query
from tests.model.library.examples import THREE, flights
from tests.utterances import SUBJECTS, about

*TAUGHT, LAST = SUBJECTS
PLAIN = "please show me the pizza"
STRAYS = ["who won the election in 1984", "xqzv plork", "solve this integral", "🙂", "..."]


@functools.cache
def _fitted():
    domains = {name: about(SUBJECTS[name]) for name in TAUGHT}
    return Router(early_exit=True, auto_rebuild=False).fit(domains)


@pytest.fixture
def router():
    return copy.copy(_fitted())


def routed(router, utterance=PLAIN, **fields):
    answer = router.classify(utterance, **fields)
    return answer.domain, answer.stage


def by_the_full_stage(router, queries):
    return [result.answer for result in answer_all(router._state, queries)]


def test_a_plain_request_runs_no_transformer(router, monkeypatch):
    monkeypatch.setattr(router._state.model.encoder, "encode", None)
    answer = router.classify(PLAIN, top_k=5, enabled_domains=["pizza", "nobody"])
    assert (answer.domain, answer.stage, answer.status) == ("pizza", "fast", "matched")
    assert answer.unknown_domains == ["nobody"]
    assert [each.enabled for each in answer.candidates] == [True] + [False] * 4
    confidences = [each.confidence for each in answer.candidates]
    assert confidences == sorted(confidences, reverse=True) and 0.9 < sum(confidences) < 1


def test_what_goes_on_gets_exactly_the_full_stages_answer(router):
    texts = [*STRAYS, "show me the pizza or the hotel", f"{PLAIN} " * 100]
    full = by_the_full_stage(router, list(map(a_query, texts)))
    assert [router.classify(text).stage for text in texts] == ["full"] * len(texts)
    assert router.classify_batch(texts) == [replace(each, stage="full") for each in full]
    mixed = router.classify_batch([STRAYS[0], PLAIN, STRAYS[1]])
    assert [each.domain for each in mixed] == [None, "pizza", None]


def test_a_fast_answer_is_the_full_stages_domain_under_any_list(router):
    router.add("secret", about(SUBJECTS[LAST]), availability="enabled_only")
    rng, names = random.Random(0), router.domains
    queries = []
    for _ in range(300):
        noun = rng.choice(rng.choice(list(SUBJECTS.values())))
        listed = rng.sample(names, rng.choice([0, 1, 6, 18]))
        queries.append(a_query(f"please check the {noun}", listed, rng.random() < 0.3, 20))
    early = [result.answer for result in answer_all(router._state, queries, early_exit=True)]
    pairs = zip(early, by_the_full_stage(router, queries), strict=True)
    fast = [(quick, full) for quick, full in pairs if quick.stage == "fast"]
    assert len(fast) > 50 and "secret" in {quick.domain for quick, _ in fast}
    for quick, full in fast:
        assert quick.domain == full.domain
        assert {(c.domain, c.enabled) for c in quick.candidates} == {
            (c.domain, c.enabled) for c in full.candidates
        }


@pytest.mark.parametrize("taught", ["hotel", None])
def test_a_correction_or_a_refusal_beats_the_first_stage(router, taught):
    assert routed(router) == ("pizza", "fast")
    router.feedback(PLAIN, taught, learn=True)
    assert routed(router) == (taught, "full")
    assert routed(router, "please check the tennis") == ("football", "fast")


def test_slots_and_splitting_go_on(router):
    assert routed(router, split=True) == ("pizza", "full")
    router.add(
        "pizza", about(SUBJECTS["pizza"]), slot_types={"size": {"type": "number"}}, replace=True
    )
    answer = router.classify(f"{PLAIN} 12")
    assert (answer.stage, [slot.resolved for slot in answer.slots]) == ("full", [12])
    router.add("booking", flights(), force=True)
    assert router.classify("cancel my flight to Lima").intent.name == "cancel"


def test_both_stages_follow_an_add_a_rename_and_a_removal(router):
    before, asked = router.classify(PLAIN), "show me the lawyer"
    router.add(LAST, about(SUBJECTS[LAST]))
    assert routed(router, asked) == (LAST, "fast")
    assert router.classify(PLAIN).candidates[0].score == pytest.approx(before.candidates[0].score)
    router.rename(LAST, "law")
    assert routed(router, asked) == ("law", "fast")
    router.remove("law")
    assert routed(router, asked)[1] == "full"


def test_with_few_examples_nothing_exits_and_a_warning_says_why(caplog):
    small = Router(early_exit=True).fit(THREE)
    assert f"Nothing exits early yet. {LEAST_PROBES} held-out" in caplog.text
    assert routed(small, THREE["music"][0]) == ("music", "full")


def test_a_file_keeps_the_first_stage_and_the_setting(router, tmp_path):
    router.save(path := tmp_path / "router.zip")
    assert Router.load(path).classify(PLAIN) == router.classify(PLAIN)
    assert routed(Router.load(path, early_exit=False)) == ("pizza", None)
    assert routed(Router.load(path, refusal_rate=0.5))[1] == "full"


def test_the_cut_rises_until_few_answers_change():
    leads, scores = np.linspace(0, 20, 4000), np.random.default_rng(0).random(4000)
    assert _cut(leads, scores, np.ones(4000, bool), 0.025).lead == 2
    agrees = (np.arange(4000) % 10 > 0) | (leads > 12)
    cut = _cut(leads, scores, agrees, 0.025)
    changed = (leads > cut.lead) & (scores > cut.score) & ~agrees
    assert 11 < cut.lead < 12 and 0 < changed.mean() < 0.0035


def test_a_message_and_its_masked_form_exit_alike_until_either_is_taught(router):
    both = f"{PLAIN} 9845012345", f"{PLAIN} [number]"
    first, second = map(router.classify, both)
    assert first == second and first.stage == "fast"
    router.feedback(both[1], None, learn=True)
    assert routed(router, both[0]) == (None, "full")


def test_a_negated_request_does_not_leave_early(router):
    answer = router.classify("please don't show me the pizza")
    assert (answer.domain, answer.stage, answer.negated) == ("pizza", "full", True)

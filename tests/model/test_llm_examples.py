"""A language model's examples never overrule or obstruct a person."""

import random

import pytest

from hotroute.model import Router
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import (
    Copy,
    Correct,
    Correction,
    Fit,
    ForgetLlm,
    Patch,
    Policy,
    Teach,
    Write,
)
from hotroute.model.deferring.records import Lesson
from hotroute.model.evaluation.splits import cross_validation
from hotroute.model.review.review import review
from hotroute.model.schema.domain import Domain, Example
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State
from tests.service.stepping import ENCODERS
from tests.utterances import LAUNDRY, PLANTS, RIDES

POLICY = Policy(auto_rebuild=False)
GIFTS = [
    "what is the balance of my gift card",
    "how do I redeem a gift card",
    "I want to buy a gift card",
    "my gift card code does not work",
    "when does my gift card expire",
]
TAUGHT_GIFTS = [
    "check my gift card balance",
    "redeem this gift card for me",
    "can I purchase a gift card",
    "has my gift card expired",
]


@pytest.fixture(scope="module")
def start():
    examples = {"laundry": LAUNDRY[:4], "plants": PLANTS[:4], "rides": RIDES[:4]}
    domains = [Domain(name=name, examples=own).canonical() for name, own in examples.items()]
    return apply(State(), Fit(POLICY, domains), ENCODERS)[0]


def taught(state, answers, policy=POLICY):
    lessons = [Lesson(number, 0, *answer) for number, answer in enumerate(answers.items())]
    return apply(state, Teach(policy, lessons), ENCODERS)[0]


def holding(state, text):
    examples = ((n, e) for n, domain in state.domains.items() for e in domain.read().expanded())
    return [(name, each.source) for name, each in examples if each.utterance == text]


def a_persons_change(way, text, name, state, policy):
    own = state.domains[name].read().examples
    others = [each for each in own if getattr(each, "utterance", each) != text]
    return {
        "patch": Write(policy=policy, patch=Patch(name=name, add_examples=[text])),
        "put": Write(
            policy=policy, put=[Domain(name=name, examples=[*others, text])], replace=True
        ),
        "import": Write(policy=policy, put=[Domain(name=name, examples=[text])], merge="append"),
        "feedback": Correct(
            policy=policy, items=[Correction(utterance=text, domain=name, learn=True)]
        ),
    }[way]


def test_no_order_of_lessons_and_writes_lets_the_model_win_or_outgrow_the_limit(start):
    rng, policy = random.Random(3), Policy(auto_rebuild=False, max_examples=8)
    texts = [*LAUNDRY[4:], *PLANTS[4:], *RIDES[4:], *GIFTS, *TAUGHT_GIFTS]
    state, names, labels = start, list(start.domains), {}
    for way in ["patch", "put", "import", "feedback"] * 2:
        answers = {text: rng.choice([*names, names[0], None]) for text in rng.sample(texts, 12)}
        state = taught(state, answers, policy)
        text = rng.choice([t for t in texts if t not in labels and holding(state, t)])
        labels[text] = name = names[len(labels) % 3]
        state, report = apply(state, a_persons_change(way, text, name, state, policy), ENCODERS)
        assert not report.rejection
        for text, name in labels.items():
            assert holding(state, text) in ([(name, None)], [(name, "feedback")]), way
        for domain in state.domains.values():
            assert domain.example_count <= policy.max_examples
            assert domain.llm_count == domain.example_count - domain.read().labelled_count()


@pytest.mark.parametrize("holder", ["rides", None])
def test_a_new_domain_takes_its_messages_back_from_the_model_and_passes_the_gate(start, holder):
    state = taught(start, dict.fromkeys([*TAUGHT_GIFTS, GIFTS[0]], holder) | {RIDES[5]: "rides"})
    add = Write(policy=POLICY, put=[Domain(name="gifts", examples=GIFTS)])
    new, report = apply(state, add, ENCODERS)
    assert not (report.rejection or report.regressions)
    assert [holding(new, text) for text in TAUGHT_GIFTS] == [[]] * 4
    assert holding(new, GIFTS[0]) == [("gifts", None)]
    assert holding(new, RIDES[5]) == [("rides", "llm")]
    assert any("removes 5 examples that the language model" in each for each in report.warnings)


def test_the_gate_still_guards_a_persons_examples_among_the_models(start):
    state = taught(start, dict.fromkeys([*TAUGHT_GIFTS, *GIFTS, *RIDES[4:]], "rides"))
    twin = Write(policy=POLICY, put=[Domain(name="taxis", examples=RIDES[:4])])
    assert apply(state, twin, ENCODERS)[1].regressions[0].domain == "rides"


def test_an_old_export_does_not_bring_back_a_label_that_a_person_has_changed(start):
    old = [Example(utterance=text, source="llm") for text in (LAUNDRY[0], RIDES[0], RIDES[5])]
    write = Write(policy=POLICY, put=[Domain(name="rides", examples=old)], merge="append")
    new = apply(start, write, ENCODERS)[0]
    held = [holding(new, each.utterance) for each in old]
    assert held == [[("laundry", None)], [("rides", None)], [("rides", "llm")]]


def test_a_copy_keeps_the_models_examples_unpinned_and_forgetting_removes_them(start):
    state = taught(start, {RIDES[5]: "rides", GIFTS[0]: None})
    copied = apply(state, Copy(start, POLICY), ENCODERS)[0]
    assert holding(copied, RIDES[5]) == [("rides", "llm")] and not copied.model.memory.pinned
    assert [i.utterance for i in review(copied, [Query(utterance=RIDES[5])], 0.05)[0].items]
    replaced = apply(state, Copy(start, POLICY, replace=True), ENCODERS)[1]
    assert "2 examples learnt from feedback or from the language model" in replaced.warnings[-1]
    forgotten = apply(copied, ForgetLlm(), ENCODERS)[0]
    assert [d.read() for d in forgotten.domains.values()] == [
        d.read() for d in start.domains.values()
    ]


def test_evaluate_never_grades_against_the_models_labels():
    examples = [*RIDES[:4], Example(utterance=GIFTS[0], source="llm")]
    for split in cross_validation([Domain(name="rides", examples=examples)], 2).splits:
        assert examples[-1] in split.train[0].examples
        assert GIFTS[0] not in [row.example.utterance for row in split.test]


def test_a_router_asks_about_a_dispute_until_it_is_labelled(encoders_open_once, tmp_path):
    router = Router(max_error=0.05, auto_rebuild=False)
    assert sorted(router.review([*GIFTS, "hello"]).groups[0].utterances) == sorted(GIFTS)
    router.fit({"laundry": LAUNDRY[:4], "rides": RIDES[:4]})
    lessons = [Lesson(1, 0, LAUNDRY[0], "rides"), Lesson(2, 0, RIDES[5], "rides")]
    router._apply(Teach(POLICY, lessons))
    router.rename("rides", "taxis")
    router.save(tmp_path / "saved")
    router = Router.load(tmp_path / "saved")
    (item,) = router.review([]).items
    assert (item.reason, item.domain, item.llm_domain) == ("disputed", "laundry", "taxis")
    router.feedback(LAUNDRY[0], "laundry")
    router._apply(Teach(POLICY, [Lesson(3, 0, LAUNDRY[0], None)]))
    assert router.review([]).items == [] and router.forget_llm() == 1

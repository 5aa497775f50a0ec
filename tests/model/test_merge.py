"""What an import stores. Most of these states hold only definitions, and no model."""

import random
from types import SimpleNamespace

import pytest

from hotroute.model.changes.apply import apply
from hotroute.model.changes.differences import Difference, differences
from hotroute.model.changes.kinds import Fit, Patch, Policy, Report, Write
from hotroute.model.changes.losses import with_losses
from hotroute.model.changes.merge import joined
from hotroute.model.changes.plan import plan_write
from hotroute.model.errors import InputError
from hotroute.model.schema.domain import Domain, Example, utterance_of
from hotroute.model.state.state import DomainState, State
from tests.service.stepping import ENCODERS


def learnt(text, **fields):
    return Example(utterance=text, source="feedback", **fields)


def domain(name, *examples, **fields):
    return Domain(name=name, examples=list(examples), **fields)


def planned(stored, *put, merge="update", limit=100, **fields):
    state = stored
    if not isinstance(stored, State):
        state = State(domains={each.name: DomainState.of(each.canonical()) for each in stored})
    policy = Policy(max_examples=limit)
    write = Write(policy=policy, put=list(put), merge=merge, **fields)
    plan = plan_write(state, write)
    new = State(domains={**state.domains, **{d.name: DomainState.of(d) for d in plan.define}})
    rows = differences(state, new, [each.name for each in put])
    report = with_losses(state, write, Report(warnings=plan.warnings, differences=rows))
    return SimpleNamespace(define=plan.define, **vars(report))


def test_an_update_keeps_learnt_examples_and_the_fields_that_are_not_given():
    settings = {"description": "Rides", "availability": "always", "metadata": {"n": 1}}
    stored = domain("a", "one", "two", learnt("three"), **settings)
    plan = planned([stored], domain("a", "One!", "four", description=None))
    assert plan.define == [domain("a", "One!", "four", learnt("three"), **settings)]
    assert plan.differences == [
        Difference("a", "updated", ("examples", "utterance"), 1, 1, 1, removed=("two",))
    ]
    assert "removes 1 example from 1 domain" in plan.warnings[0] and "--append" in plan.warnings[0]
    (reset,) = planned([stored], domain("a", "one", description="", availability="open")).define
    assert (reset.description, reset.availability, reset.metadata) == ("", "open", {"n": 1})


def test_a_domain_given_without_examples_keeps_them_and_an_empty_list_removes_them():
    stored = [domain("a", "one", learnt("two"))]
    assert planned(stored, Domain(name="a", description="A")).define[0].examples[0] == "one"
    assert planned(stored, domain("a", description="A")).define[0].examples == [learnt("two")]


def test_an_append_adds_what_is_new_and_annotates_what_is_there():
    stored = domain("a", "one", Example(utterance="two", intent="x"))
    given = domain("a", Example(utterance="one", intent="y"), "Two", "three", "three")
    plan = planned([stored], given, merge="append")
    assert plan.define[0].examples == [given.examples[0], stored.examples[1], "three"]
    assert (plan.differences, plan.warnings) == (
        [Difference("a", "updated", ("examples", "intent"), 1, 0, 1)],
        [],
    )


@pytest.mark.parametrize("merge", ["update", "append"])
def test_a_learnt_example_that_the_file_also_has_keeps_its_mark_and_its_intent(merge):
    slots = [{"name": "s", "start": 1, "end": 4}]
    given = domain("a", Example(utterance=" one", intent="old", slots=slots))
    (merged,) = planned([domain("a", learnt("one", intent="new"))], given, merge=merge).define
    assert merged.examples == [learnt(" one", intent="new", slots=slots)]


def test_order_and_spelled_out_defaults_are_no_change():
    slot = {"name": "s", "start": 0, "end": 1}
    spelled = Example(utterance="y", slots=[slot | {"canonical": None}], enabled_domains=[])
    stored = domain("a", spelled, Example(utterance="x", slots=None, intent=None))
    plan = planned([stored], domain("a", "x", Example(utterance="y", slots=[slot])))
    assert (plan.define, plan.differences) == ([], [Difference("a", "unchanged")])
    plan = planned([stored], domain("a", Example(utterance="x", slots=[]), spelled))
    assert plan.differences == [Difference("a", "updated", ("slots",), examples_changed=1)]


@pytest.fixture(scope="module")
def taught():
    """`b` learnt "two" from an open request, and "mine" from one that only `b` could answer."""
    private = learnt("mine", enabled_domains=["b"], restrict=True)
    domains = [domain("a", "one"), domain("b", "plain", learnt("two"), private)]
    return apply(State(), Fit(Policy(), domains), ENCODERS)[0]


@pytest.mark.parametrize("merge", ["update", "append"])
def test_an_import_does_not_undo_a_correction_that_moved_an_example(taught, merge):
    given = domain("a", "one", "Two", "mine", "plain")
    plan = planned(taught, given, merge=merge)
    assert plan.define[0].examples == ["one", "mine", "plain"]
    assert "'Two', given for 'a' and taught to 'b'" in plan.warnings[0]
    assert planned(taught, given, merge=merge, delete=["b"]).define[0].examples == given.examples
    assert not planned(taught, domain("b", "plain", "two", "mine"), merge=merge).define


def test_a_returning_domain_gets_the_learnt_examples_that_no_other_was_taught_since(taught):
    gone = domain("c", "old", *map(learnt, ["kept", "two", "mine", "later"]))
    former = [domain("earlier", learnt("kept")), gone, domain("after", learnt("later"))]
    plan = planned(taught, domain("c", "new"), former=former)
    assert plan.define[0].examples == ["new", learnt("kept"), learnt("mine")]
    assert plan.differences == [Difference("c", "added", ("examples",), 3)]


def test_a_plain_replace_stores_what_was_sent_and_warns_of_lost_feedback():
    stored, given = domain("a", "one", learnt("two"), learnt("three")), domain("a", "three")
    plan = planned([stored], given, merge=None, replace=True)
    assert plan.define == [given] and "removes 1 example learnt" in plan.warnings[0]


def test_the_limit_on_examples_holds_for_the_merged_domain():
    with pytest.raises(InputError, match=r"3 examples in 'a'.*HOTROUTE_MAX_EXAMPLES "):
        planned([domain("a", "one", "two")], domain("a", "three"), merge="append", limit=2)


@pytest.mark.parametrize("merge", ["update", "append"])
def test_any_import_keeps_feedback_counts_truly_and_changes_nothing_when_repeated(merge):
    chance = random.Random(0)

    def some(*forms):
        texts = chance.sample("abcdefgh", chance.randint(1, 6))
        return domain("a", *(chance.choice(forms)(text) for text in texts))

    def annotated(text):
        return Example(utterance=text, intent=chance.choice("xy"))

    for _ in range(200):
        stored, given = some(str, annotated, learnt), some(str, annotated)
        plan = planned([stored], given, merge=merge)
        (merged,), (counts,) = plan.define or [stored], plan.differences
        had, sent, has = (set(map(utterance_of, d.examples)) for d in (stored, given, merged))
        marked = [{e.utterance for e in d.expanded() if e.source} for d in (stored, merged)]
        assert marked[0] == marked[1]
        assert has == sent | (had if merge == "append" else marked[0])
        assert (counts.examples_added, counts.examples_removed) == (len(has - had), len(had - has))
        assert bool(plan.warnings) == bool(had - has)
        assert not planned([merged], given, merge=merge).define


def test_an_import_keeps_the_slot_types_and_metadata_that_it_does_not_name():
    types = {"size": {"values": {"big": []}}, "when": {"type": "date"}}
    stored = domain("a", "one", slot_types=types, metadata={"owner": "x", "url": "old"})
    given = domain("a", "one", slot_types={"size": {"values": {"xl": []}}}, metadata={"url": "new"})
    plan = planned([stored], given)
    assert plan.define[0].slot_types == stored.slot_types | given.slot_types
    assert plan.define[0].metadata == {"owner": "x", "url": "new"}
    assert plan.differences[0].fields == ("metadata", "slot_types")
    (emptied,) = planned([stored], domain("a", "one", slot_types={}, metadata={})).define
    assert not emptied.slot_types and not emptied.metadata


def test_a_file_that_cannot_hold_marks_removes_none():
    slots = [{"name": "city", "start": 7, "end": 11}]
    marked = Example(utterance="fly to Oslo", intent="book", slots=slots)
    listed = [Example(utterance="again", enabled_domains=[name]) for name in "ab"]
    stored = [domain("a", marked, *listed)]
    assert not planned(stored, domain("a", " Fly to  Oslo!", "again")).define
    plan = planned(stored, domain("a", Example(utterance="fly to oslo", intent="go"), "again"))
    assert plan.define[0].examples == [marked.replaced(intent="go"), *listed]
    plan = planned(stored, domain("a", Example(utterance="fly to Oslo", slots=[]), "again"))
    assert plan.define[0].examples[0].slots == [] and plan.differences[0].fields == ("slots",)


@pytest.mark.parametrize(("kept", "rejected"), [(0, True), (3, True), (4, False)])
def test_an_import_that_removes_most_of_the_owners_examples_is_rejected(kept, rejected):
    stored = [domain("a", *"abcdefgh", *map(learnt, "stuvwxyz"))]
    given = domain("a", "new", *"abcdefgh"[:kept])
    assert (planned(stored, given).rejection is not None) == rejected
    assert planned(stored, given, force=True).rejection is None


def test_a_merge_keeps_all_that_both_domains_hold():
    one = domain("a", "x", "y", description="A", slot_types={"s": {"values": {"big": ["xl"]}}})
    types = {"s": {"values": {"big": ["huge"]}, "pattern": "x+l"}, "t": {"type": "date"}}
    examples = [Example(utterance="y", intent="i"), learnt("z")]
    both, warnings = joined(one, domain("b", *examples, description="B", slot_types=types))
    assert (both.examples, both.description, warnings) == (["x", *examples], "A\nB", [])
    assert both.slot_types["s"].values == {"big": ["xl", "huge"]}
    assert both.slot_types["s"].pattern and both.slot_types["t"].type == "date"
    with pytest.raises(InputError, match="'t' has one type in 'c' and another in 'a'"):
        joined(both, domain("c", "w", slot_types={"t": {"type": "number"}}))


def test_adding_an_example_again_keeps_the_marks_that_it_does_not_give():
    stored = [domain("a", learnt("one", intent="x", slots=[]))]

    def patched(example, removed=()):
        patch = Patch(name="a", add_examples=[example], remove_examples=list(removed))
        return [each.examples for each in planned(stored, merge=None, patch=patch).define]

    assert patched("one") == []
    assert patched(Example(utterance="one", intent=None)) == [
        [learnt("one", intent=None, slots=[])]
    ]
    assert patched("one", removed=["one"]) == [["one"]]

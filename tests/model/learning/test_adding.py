"""What an add, a replacement and a delete may change, and what they may not."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.model.changes.rebuild import outgrown
from hotroute.model.learning import rows
from hotroute.model.learning.model import Model
from hotroute.model.learning.probes import assess
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.state.parts import pack_base, pack_row
from tests.model.building import a_query, answers_of
from tests.utterances import LAUNDRY, PARCELS, PLANTS, RIDES, variations

ASKED = [a_query(text, top_k=100) for text in ("play some jazz", "is it cold", "a cab to the gig")]


def scores(model):
    return [{c.domain: c.score for c in a.candidates} for a in answers_of(model, ASKED)]


def first(model, text):
    return answers_of(model, [a_query(text)])[0].domain


def test_an_add_leaves_every_old_parameter_and_score_bit_for_bit(demo_model, encoded_domain):
    def blobs(model):
        tables, names = (model.served, model.held_out), demo_model.served.names
        return [[pack_base(t.base), *(pack_row(t.rows[n]) for n in names)] for t in tables]

    before = blobs(demo_model)
    after = demo_model.revised([encoded_domain("rides", RIDES)])
    assert blobs(after) == blobs(demo_model) == before
    for old, new in zip(scores(demo_model), scores(after), strict=True):
        assert new == old | {"rides": new["rides"]}


def test_deleting_what_was_added_gives_the_old_scores_and_accuracy_back(demo_model, encoded_domain):
    rival = encoded_domain("radio", demo_model.exemplars("music").inputs.texts)
    added = demo_model.revised([rival])
    assert added.probe_scores["music"] != demo_model.probe_scores["music"]
    back = added.revised([], ["radio"])
    assert (scores(back), back.probe_scores) == (scores(demo_model), demo_model.probe_scores)


def test_tables_that_grow_from_one_parent_never_see_each_others_rows(demo_model):
    served = demo_model.served
    one, other, *_ = served.rows.values()
    parent = served.changed({f"copy {i}": one for i in range(40)})
    children = [parent.changed({"new": row}) for row in (one, other, one)]
    tables = [parent, *children, children[0].changed({"newer": other}, ["copy 3"])]
    for table in tables:
        assert np.array_equal(table.dense, [row.dense for row in table.rows.values()])
    assert [np.shares_memory(parent.dense, each.dense) for each in children] == [True, False, True]


def test_domains_that_train_in_groups_keep_their_order_and_their_examples(
    default_encoder, encoded_domain, monkeypatch
):
    monkeypatch.setattr(rows, "_MOST_TOGETHER", 2)
    texts = {"rides": RIDES, "laundry": LAUNDRY, "plants": PLANTS, "parcels": PARCELS}
    model = Model.fit(default_encoder, DEFAULT, [encoded_domain(*each) for each in texts.items()])
    assert [first(model, own[0]) for own in texts.values()] == [*model.served.names] == [*texts]


@pytest.mark.parametrize("installed", [True, False])
def test_growth_starts_a_rebuild_at_the_documented_counts_and_not_at_every_add(installed):
    base, counts = SimpleNamespace(domains=1), []
    for count in range(2, 33):
        model = SimpleNamespace(served=SimpleNamespace(base=base, names=range(count)))
        if outgrown(count - 1, model):
            counts.append(count)
            base.domains = count if installed else base.domains
    assert counts == [2, 4, 8, 12, 16, 20, 25, 31]


def test_the_order_of_examples_changes_nothing(demo_model, encoded_domain):
    one, other = (demo_model.revised([encoded_domain("rides", t)]) for t in (RIDES, RIDES[::-1]))
    assert pack_row(one.served.rows["rides"]) == pack_row(other.served.rows["rides"])


@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 4)), min_size=2, max_size=4))
def test_kept_accuracy_is_what_scoring_every_probe_again_gives(demo_model, encoded_domain, changes):
    music = demo_model.exemplars("music").inputs.texts
    model, texts = demo_model, [RIDES, LAUNDRY, PLANTS, music]
    for name, choice in changes:
        if choice < len(texts):
            model = model.revised([encoded_domain(name, texts[choice])])
        elif name in model.served.rows:
            model = model.revised([], [name])
    assert model.probe_scores == dict(assess(model.held_out, model.held_out.names, model.exemplars))


@pytest.mark.parametrize("together", [True, False])
def test_random_halves_of_a_domain_are_each_right_about_half_the_time(
    demo_model, encoded_domain, together
):
    texts = random.Random(0).sample(PARCELS, len(PARCELS))
    halves = [encoded_domain("a", texts[::2]), encoded_domain("b", texts[1::2])]
    steps = [halves] if together else [halves[:1], halves[1:]]
    model = demo_model
    for put in steps:
        model = model.revised(put)
    assert 0.2 <= np.mean([model.probe_scores[name].accuracy for name in "ab"]) <= 0.7


def test_copies_of_a_probe_are_held_out_with_it(encoded_domain):
    encoded = encoded_domain("rides", [*RIDES, *(f"{text.upper()}!" for text in RIDES)])
    probes = {encoded.inputs.texts[place].lower().rstrip("!") for place in encoded.probes}
    taught = {text.lower().rstrip("!") for text in encoded.without_probes().inputs.texts}
    assert (len(probes), len(taught), probes & taught) == (2, 8, set())


def test_a_small_domain_is_found_beside_a_huge_neighbour(default_encoder, encoded_domain):
    journeys = variations(
        ["book", "find me", "I need", "how much is", "cancel", "when is", "order", "change"],
        ["a train", "a bus", "a coach", "a ferry", "a tram"],
        ["to the airport", "home", "downtown", "to the station", "to the centre"],
    )
    huge = encoded_domain("transit", journeys * 25)
    model = Model.fit(default_encoder, DEFAULT, [huge, encoded_domain("plants", PLANTS)])
    model = model.revised([encoded_domain("rides", RIDES)])
    assert len(huge.inputs) == 5000 and len(model.exemplars("transit").inputs) <= 160
    assert first(model, "I need a taxi to the centre") == "rides"
    assert first(model, "get me a train ticket") == "transit"

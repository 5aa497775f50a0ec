"""Examples that carry enabled lists train the attention and fit the bonus."""

from dataclasses import replace

import numpy as np
import pytest

from hotroute.model.answer.explain import explain
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.learning.model import Model
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.network import Network
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.state.state import State
from tests.model.building import a_query, an_example, answers_of
from tests.utterances import LAUNDRY, PLANTS, RIDES, variations

TITLES = ["Yesterday", "Dune", "Emma", "Frozen", "Hamilton", "Wicked", "Dracula", "Matilda"]
TAUGHT = variations(["play", "start", "put on", "I want to hear", "resume"], TITLES)
ASKED = variations(["play", "let me listen to"], ["Carrie", "Rebecca", "Grease", "Beloved"])
# The same words mean a song to those who go to concerts, and a book to library members.
HINTS = {"songs": "concerts", "audiobooks": "library"}
OTHERS = {
    "concerts": ["find a gig tonight", "buy tickets for the festival", "who is touring in May"],
    "library": ["renew my library books", "reserve a novel for me", "when is my loan due"],
    "rides": RIDES,
    "laundry": LAUNDRY,
}


@pytest.fixture(scope="module")
def listed(encoded_domain):
    twins = [
        encoded_domain(name, [an_example(text, (hint, "rides")) for text in TAUGHT])
        for name, hint in HINTS.items()
    ]
    return twins + [encoded_domain(*pair) for pair in OTHERS.items()]


def accuracy(model):
    cases = [(a_query(t, (hint, "rides")), name) for name, hint in HINTS.items() for t in ASKED]
    answers = answers_of(model, [query for query, _ in cases])
    firsts = [answer.candidates[0].domain for answer in answers]
    return np.mean([first == name for first, (_, name) in zip(firsts, cases, strict=True)])


def test_attention_reads_what_a_list_says_beyond_membership(default_encoder, listed):
    model = Model.fit(default_encoder, DEFAULT, listed)
    base = replace(model.served.base, summary_weight=None)
    assert accuracy(replace(model, served=replace(model.served, base=base))) <= 0.5
    assert accuracy(model) > 0.9


def test_a_domain_added_beside_trained_attention_moves_no_old_score(
    default_encoder, listed, encoded_domain
):
    model = Model.fit(default_encoder, DEFAULT, listed)
    added = model.revised(
        [encoded_domain("plants", [an_example(t, ("plants", "rides")) for t in PLANTS])]
    )
    query = a_query("play Dune", ("library",), top_k=2)
    before, after = (answers_of(m, [query])[0].candidates for m in (model, added))
    assert [(c.domain, c.score) for c in before] == [(c.domain, c.score) for c in after]
    assert answers_of(added, [a_query("water my ivy", ("plants",))])[0].domain == "plants"


def test_training_sees_the_hidden_vectors_that_serving_does(default_encoder, listed):
    """Also after an embedding has moved, though most hidden vectors are worked out only once."""
    table = Model.fit(default_encoder, DEFAULT, listed).served
    frozen = table.changed({}, ["library"])
    network = Network(table.only(["library"]), frozen, "cpu")
    inputs = Inputs.join([encoded.inputs for encoded in listed])
    batch = network.batch(inputs, table.hidden_of(inputs))
    assert len(batch.moving) == len(TAUGHT)

    network.embeddings.data *= -1
    moved = frozen.changed(network.trained_rows())
    served = moved.hidden(inputs.vectors, [moved.find(names) for names in inputs.lists])
    assert np.allclose(network.hidden(batch).detach(), served, atol=1e-5)
    assert not np.allclose(
        served, table.hidden(inputs.vectors, list(map(table.find, inputs.lists))), atol=1e-3
    )


def test_lists_that_never_hold_the_right_domain_lower_the_bonus(default_encoder, listed):
    assert Model.fit(default_encoder, DEFAULT, listed).served.base.bonus < DEFAULT.bonus - 1


def test_without_lists_attention_stays_untrained(demo_model):
    state, query = State(demo_model), a_query("hello", ("music",))
    assert explain(state, query, *answer_all(state, [query]))["attention"] is None

"""Each equation of the CoNDA paper, against values worked out by hand or in plain Python."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

from benchmarks.paper_systems import PAPER_SYSTEMS
from hotroute.model.encoders.base import quiet
from hotroute.model.learning import rows, training
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.initial import start_row
from hotroute.model.routing.layers import DenseLayer
from hotroute.model.routing.network import Network
from hotroute.model.routing.recipe import PAPER
from hotroute.model.routing.table import Base, Table
from tests.model.building import a_domain, an_example, plain_inputs

WIDTH, HIDDEN = 4, 6
SYSTEMS = {recipe.name: recipe for recipe in PAPER_SYSTEMS}


def dot(left, right):
    return sum(float(a) * float(b) for a, b in zip(left, right, strict=True))


def cosine(left, right):
    return dot(left, right) / math.sqrt(dot(left, left) * dot(right, right))


def selu(value):
    return 1.05070098 * (value if value > 0 else 1.67326324 * (math.exp(value) - 1))


def encoded(name, count=10, enabled=()):
    generator = np.random.default_rng(list(name.encode()))
    vectors = generator.normal(size=WIDTH) + generator.normal(0, 0.5, (count, WIDTH))
    texts = [f"{name} {i}" for i in range(count)]
    domain = a_domain(name, tuple(an_example(text, enabled) for text in texts))
    blank, by_text = EncodedDomain.blank(domain), dict(zip(texts, vectors, strict=True))
    stacked = np.array([by_text[text] for text in blank.inputs.texts], "f2").astype("f4")
    return replace(blank, inputs=plain_inputs(blank.inputs.texts, stacked, blank.inputs.lists))


def table_of(names, recipe=PAPER):
    weight, summary = np.random.default_rng(0).normal(size=(2, WIDTH, HIDDEN)).astype("f4")
    bias, origin = np.linspace(-1, 1, HIDDEN, dtype="f4"), np.zeros(WIDTH, "f4")
    base = Base(recipe, DenseLayer(weight, bias), summary, 0.0, origin, origin[None], len(names))
    start = Table.of(base, {d.name: start_row(base, d, d.inputs) for d in map(encoded, names)})
    return Table.of(base, Network(start, start.only(()), "cpu").trained_rows())


def add(table, new):
    def exemplars(name):
        return encoded(name).inputs

    return rows.train_beside(table, [new], (), exemplars, "cpu", quiet)


def test_settings_are_the_papers():
    thresholds = PAPER.delta_pos, PAPER.delta_neg, PAPER.delta_der
    assert (*thresholds, PAPER.lambda_dsl, PAPER.lambda_norm) == (0.5, 0.3, 0.1, 5, 0.4)
    assert (PAPER.joint_epochs, PAPER.joint_rate, PAPER.joint_batch) == (20, 0.001, 512)
    assert (PAPER.add_epochs, PAPER.add_rate, PAPER.add_batch) == (10, 0.01, 128)


def test_eq1_score_is_the_cosine_after_attention_and_selu():
    table, utterance = table_of("abc"), [0.5, -1.0, 0.25, 2.0]
    embeddings = [table.rows[name].embedding for name in "ac"]
    powers = [math.exp(dot(utterance, embedding)) for embedding in embeddings]
    summary = [dot(powers, column) / sum(powers) for column in zip(*embeddings, strict=True)]
    layer = np.vstack([table.base.layer.weight, table.base.summary_weight])
    hidden = [
        selu(dot(utterance + summary, layer[:, i]) + table.base.layer.bias[i]) for i in range(6)
    ]
    expected = [cosine(hidden, row.dense) for row in table.rows.values()]

    inputs = plain_inputs(["u"], np.array([utterance], "f4"), [("c", "a")])
    assert table.scores(inputs)[0] == pytest.approx(expected, abs=1e-5)
    network = Network(table, table.only(()), "cpu")
    network.rows.data *= 7  # A row's length must not count.
    batch = network.batch(inputs, table.hidden_of(inputs))
    assert network(batch, network.hidden(batch))[0].tolist() == pytest.approx(expected, abs=1e-5)


def test_eq2_hinge_counts_only_what_passes_a_threshold():
    scores = torch.tensor([[0.2, 0.45, 0.3, 0.9], [0.1, 0.6, -0.8, 0.29]])
    # (0.5 - 0.2) + (0.45 - 0.3) + (0.9 - 0.3), and nothing.
    assert training.hinge(scores, torch.tensor([0, 1]), PAPER).tolist() == pytest.approx([1.05, 0])


def test_linear_baseline_has_the_log_sigmoid_loss():
    scores = torch.tensor([[math.log(3), 0.0, math.log(4)]])  # Sigmoids of 3/4, 1/2 and 4/5.
    loss = training.sigmoid(scores, torch.tensor([0]))
    assert loss.item() == pytest.approx(-math.log(3 / 4 * 1 / 2 * 1 / 5))


@pytest.mark.parametrize(("weighted", "expected"), [(True, 7.1), (False, 13.0)])
def test_eq3_regulariser_weighs_each_old_domain_by_likeness(weighted, expected):
    recipe = replace(PAPER, weighted_der=weighted)
    means = torch.tensor([[1.0, 0], [3, 4], [-1, 1]])  # Cosines to the new one: 1, 0.6, below 0.
    weights = training.similarity_weights(torch.tensor([[2.0, 0]]), means, recipe)
    old = torch.tensor([[1.0, 0], [-2, 0], [0, -1]])  # Cosines 0.6, -0.6, -0.8: hinges 0, 0.7, 0.9.
    # 5 * 0.6 * 0.7, or 5 * (0.7 + 0.9); and 0.4 / 2 * 25 for the length.
    loss = training.embedding_regulariser(torch.tensor([[3.0, 4]]), old, weights, recipe)
    assert loss.item() == pytest.approx(expected)


def test_eq3_is_part_of_what_an_add_minimises():
    new = encoded("new", 40, enabled=("a", "new"))
    free, held = (add(table_of("abc", SYSTEMS[name]), new) for name in ("cos", "cos+der"))
    assert np.linalg.norm(held.embeddings[-1]) < np.linalg.norm(free.embeddings[-1])


def test_eq4_domain_mean_is_that_of_its_utterances():
    columns = zip(*encoded("a").inputs.vectors.tolist(), strict=True)
    assert table_of("a").rows["a"].mean == pytest.approx([sum(c) / 10 for c in columns], abs=1e-6)


def test_eq5_exemplars_are_the_subset_nearest_to_the_mean():
    taught = encoded("a", 12).without_probes()
    vectors, mean = taught.inputs.vectors, taught.inputs.vectors.mean(0)
    subsets = combinations(range(len(vectors)), 3)
    best = max(subsets, key=lambda subset: sum(cosine(vectors[i], mean) for i in subset))
    kept = taught.exemplars(replace(PAPER, exemplars=3)).inputs.texts
    assert set(kept) == {taught.inputs.texts[i] for i in best}


@pytest.mark.parametrize(
    ("negatives", "examples", "drawn"),
    [("sampled", 12, 12), ("sampled", 50, 30), ("all", 12, 30), ("none", 12, 0)],
)
def test_negatives_never_outnumber_the_new_examples(monkeypatch, negatives, examples, drawn):
    problems = []
    train = training.train
    monkeypatch.setattr(training, "train", lambda *a: problems.append(a[0]) or train(*a))
    add(table_of("abc", replace(PAPER, negatives=negatives)), encoded("new", examples))
    (problem,) = problems
    named = [("new", *"abc")[label] for label in problem.labels]
    assert named == [text.split()[0] for text in problem.inputs.texts]
    assert len(set(problem.inputs.texts)) == len(named) == examples + drawn


@pytest.mark.parametrize("name", SYSTEMS)
def test_only_the_full_update_touches_old_weights(name):
    old = table_of("abc", SYSTEMS[name])
    new = add(old, encoded("new", 40, enabled=("a", "new")))
    same = [np.array_equal(old.base.layer.weight, new.base.layer.weight)]
    same += [np.array_equal(old.rows["a"].embedding, new.rows["a"].embedding)]
    assert same == [name != "linear-full-update"] * 2


def test_last_epoch_is_not_kept_over_a_better_one(monkeypatch):
    accuracies, seen = iter([0.5, 0.6, 0.9, *[0.7] * 7]), []

    def accuracy(trainer, _):
        seen.append(trainer.network.trained_rows()["new"].embedding)
        return next(accuracies)

    monkeypatch.setattr(training._Trainer, "_accuracy", accuracy)
    kept = add(table_of("abc"), encoded("new", 40, enabled=("a", "new"))).rows["new"].embedding
    assert [np.array_equal(kept, each) for each in seen] == [epoch == 2 for epoch in range(10)]

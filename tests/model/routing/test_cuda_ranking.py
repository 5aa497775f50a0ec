import numpy as np
import pytest
import torch

from hotroute.model.routing.cuda_ranking import cuda_ranker, ranker_by_size
from hotroute.model.routing.layers import DenseLayer
from hotroute.model.routing.ranking import EligibleRows, cpu_ranker, eligible_rows
from hotroute.model.routing.recipe import DEFAULT
from hotroute.model.routing.table import Base, Row, Table
from hotroute.model.routing.words import WordFeatures
from hotroute.model.runtime.arrays import unit
from tests.model.building import a_query, plain_inputs
from tests.model.simulated_cuda import SimulatedTensors, simulated_cuda

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
WIDTH = 16
ZEROS = np.zeros(WIDTH, "f4")
BASE = Base(DEFAULT, DenseLayer(np.eye(WIDTH, dtype="f4"), ZEROS), None, 3.0, ZEROS, None, 1)


def text(generator):
    return " ".join(generator.choice(list("abcdefghijkl"), generator.integers(6)))


def rows(generator, names, kinds=("open", "open", "always", "enabled_only", "never")):
    def row():
        ids, dense = WordFeatures.of([text(generator)]).ids, unit(generator.normal(size=WIDTH))
        weights = generator.normal(0, 0.2, len(ids)).astype("f4")
        gain, kind = generator.uniform(1, 2), generator.choice(kinds)
        return Row(dense, ids, weights, dense, dense, None, [0], gain, kind)

    return {str(name): row() for name in names}


def request(generator, size):
    vectors = unit(generator.normal(size=(size, WIDTH)))
    return plain_inputs([text(generator) for _ in vectors], vectors), vectors


@on_each_device
@pytest.mark.parametrize("seed", range(40))
def test_ranking_does_not_differ_from_the_cpu(device, seed):
    generator = np.random.default_rng(seed)
    size, batch = generator.choice([1, 2, 7, 60]), generator.choice([1, 9])
    table = Table.of(BASE, rows(generator, range(size)))
    queries = [
        a_query(
            "", [n for n in table.names if generator.random() < share], generator.random() < 0.3
        )
        for share in generator.choice([0, 0.2, 1], batch)
    ]
    arguments = *request(generator, batch), eligible_rows(table, queries), 0.8, int(min(size, 5))
    ours, theirs = cuda_ranker(table, device)(*arguments), cpu_ranker(table)(*arguments)
    allowed = np.isfinite(theirs.logits)
    np.testing.assert_array_equal(ours.rows[allowed], theirs.rows[allowed])
    np.testing.assert_allclose(ours.scores[allowed], theirs.scores[allowed], atol=1e-5)
    assert (ours.refusal is None) == (theirs.refusal is None) == (not len(table.refusing))
    for part in ("logits", "total", *["refusal"] * bool(len(table.refusing))):
        np.testing.assert_allclose(getattr(ours, part), getattr(theirs, part), 1e-5, 1e-4)


@on_each_device
def test_add_does_not_move_an_old_score(device):
    generator = np.random.default_rng(0)
    old = Table.of(BASE, rows(generator, range(30), ["open"]))
    new = old.changed(rows(generator, range(30, 900), ["enabled_only"]))
    arguments = *request(generator, 1), [EligibleRows(np.empty(0, np.int64), False)], 1.0, 3
    before, after = (cuda_ranker(table, device)(*arguments) for table in (old, new))
    np.testing.assert_array_equal(before.scores, after.scores)


@pytest.mark.parametrize(
    ("size", "batch", "on_gpu"),
    [(150, 256, False), (300, 1, False), (300, 64, True), (5000, 1, True)],
)
def test_small_ranking_is_not_sent_to_a_simulated_gpu(size, batch, on_gpu):
    generator = np.random.default_rng(0)
    table = Table.of(BASE, rows(generator, range(size)))
    eligible = eligible_rows(table, [a_query("")] * batch)
    with simulated_cuda():
        rank, before = ranker_by_size(table), SimulatedTensors.calls_on_gpu
        rank(*request(generator, batch), eligible, 1.0, 3)
    assert (SimulatedTensors.calls_on_gpu > before) == on_gpu

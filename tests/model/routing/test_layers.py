import numpy as np
import pytest

from hotroute.model.routing.layers import DenseLayer, LowRankLayer
from hotroute.model.state import parts


def test_a_low_rank_layer_is_the_matrix_that_it_stands_for():
    generator = np.random.default_rng(0)
    axes, (scales, bias) = generator.normal(size=(3, 8)), generator.normal(size=(2, 8))
    low = LowRankLayer(axes, scales, bias)
    dense = DenseLayer((np.eye(8) - axes.T @ axes) * scales, bias)
    vectors, rows = generator.normal(size=(2, 5, 8))
    assert low(vectors) == pytest.approx(dense(vectors))
    assert vectors @ low.folded_into(rows).T + rows @ bias == pytest.approx(dense(vectors) @ rows.T)


def test_a_new_base_is_small_and_reads_back_the_same(demo_model):
    base = demo_model.served.base
    assert sum(array.nbytes for array in vars(base.layer).values()) < 450_000
    read = parts.base_of(parts.unpack(parts.pack_base(base)))
    assert np.array_equal(read.hidden(base.noise), base.hidden(base.noise))

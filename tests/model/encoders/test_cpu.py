import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.encoders.gpu import GpuEncoder
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.runtime.devices import Runtime
from tests.model.encoders.tiny import FAMILIES, TEXTS, tiny_spec

EXACT = Runtime("cpu", "fp32")
ODD = ["", "\u200b", "😀", "明日の天気は", "\x00", "word " * 400]


@pytest.fixture(scope="module")
def exact():
    return open_encoder(runtime=EXACT)


def assert_same(ours, theirs, tolerance):
    np.testing.assert_allclose(ours.vectors, theirs.vectors, atol=tolerance)
    assert ours.truncated == theirs.truncated
    for mine, other in zip(ours.tokens, theirs.tokens, strict=True):
        assert mine.ids == other.ids
        np.testing.assert_allclose(mine.states, other.states, atol=20 * tolerance)


def test_vectors_do_not_drift_from_those_of_sentence_transformers(exact):
    theirs = {  # The first values that sentence-transformers 6.3.0 gives.
        "  Padded  text \n": [0.02042, 0.09101, -0.04166, 0.04797],
        "İstanbul Café 😀": [0.04118, 0.00332, 0.02277, 0.09543],
        "???": [-0.00409, 0.0487, -0.03565, 0.04188],
    }
    ours = exact.encode(list(theirs)).vectors[:, :4]
    np.testing.assert_allclose(ours, list(theirs.values()), atol=2e-5)


def test_default_graph_does_not_differ_from_torch(exact):
    reference = GpuEncoder(open_checkpoint(exact.spec), "cpu", half=False)
    texts = [*background_texts()[:8], *ODD]
    assert_same(exact.encode(texts, states=True), reference.encode(texts, states=True), 1e-5)


@pytest.mark.parametrize("pooling", ["mean_tokens", "cls_token", "max_tokens"])
@pytest.mark.parametrize("family", FAMILIES)
def test_no_family_or_pooling_differs_from_torch(tmp_path, cache, family, pooling):
    spec = tiny_spec(tmp_path, family, pooling)
    reference = GpuEncoder(open_checkpoint(spec), "cpu", half=False).encode(TEXTS, states=True)
    assert_same(open_encoder(spec, EXACT).encode(TEXTS, states=True), reference, 1e-5)
    assert (open_encoder(spec).encode(TEXTS).vectors * reference.vectors).sum(1).min() > 0.99


def test_int8_does_not_stray_from_the_exact_vectors(default_encoder, exact):
    texts = background_texts()[1::4]
    assert (default_encoder.encode(texts).vectors * exact.encode(texts).vectors).sum(1).min() > 0.99


def test_vector_does_not_depend_on_its_batch(default_encoder):
    texts = [*background_texts()[:40], *ODD]
    alone = np.vstack([default_encoder.encode([text]).vectors for text in texts])
    np.testing.assert_allclose(default_encoder.encode(texts).vectors, alone, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(alone, axis=1), 1, atol=1e-5)


def test_threads_do_not_mix_up_their_results(default_encoder):
    shared = open_encoder(runtime=Runtime(threads=3))
    parts = [background_texts()[start::3] for start in range(3)] * 2
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda part: shared.encode(part, states=True), parts))
    for part, result in zip(parts, results, strict=True):
        assert_same(result, default_encoder.encode(part, states=True), 1e-6)


def test_states_are_those_that_the_vector_was_pooled_from(default_encoder):
    encoded = default_encoder.encode(["a much longer utterance than that", "hi"], states=True)
    for vector, tokens in zip(encoded.vectors, encoded.tokens, strict=True):
        _, _, last = np.split(tokens.states, 3, axis=1)
        assert last.shape == (len(tokens.ids), default_encoder.width)
        np.testing.assert_allclose(last.sum(0) / np.linalg.norm(last.sum(0)), vector, atol=1e-5)
    assert default_encoder.encode(["hi"]).tokens is None


def test_no_texts_is_no_error(default_encoder):
    assert default_encoder.encode([]).vectors.shape == (0, default_encoder.width)


def test_warm_start_imports_neither_torch_nor_onnx(default_encoder):
    program = (
        "import sys; from hotroute.model.encoders.loading import open_encoder;"
        "open_encoder().encode(['hi']); print(sorted({'torch', 'onnx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"


def test_cache_that_cannot_be_written_changes_no_vector(tmp_path, cache):
    spec = tiny_spec(tmp_path / "model")
    cache.write_text("a file, where the folder should be")
    uncached = open_encoder(spec).encode(TEXTS).vectors
    cache.unlink()
    np.testing.assert_array_equal(open_encoder(spec).encode(TEXTS).vectors, uncached)


@pytest.mark.parametrize("kept", [0, 128])
def test_cache_that_was_cut_short_is_built_again(tmp_path, cache, kept):
    spec = tiny_spec(tmp_path / "model")
    before = open_encoder(spec).encode(TEXTS).vectors
    for file in list(cache.iterdir()):
        short = file.read_bytes()[:kept]
        file.unlink()
        file.write_bytes(short)
    np.testing.assert_array_equal(open_encoder(spec).encode(TEXTS).vectors, before)

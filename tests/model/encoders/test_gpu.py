"""The GPU encoder's own code. All but the tests marked `needs_gpu` run it on a CPU."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from hotroute.model.encoders import buckets, capture
from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.encoders.gpu import GpuEncoder
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.errors import EncoderError
from hotroute.model.runtime.devices import Runtime
from tests.model.encoders.tiny import FAMILIES, TEXTS, tiny_spec
from tests.model.simulated_cuda import Recording

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]
EXACT = Runtime("cpu", "fp32")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", FAMILIES)
def test_half_precision_stays_near_the_exact_vectors(tmp_path, family, device):
    spec = tiny_spec(tmp_path, family)
    half = GpuEncoder(open_checkpoint(spec), device, half=True).encode(TEXTS, states=True)
    exact = open_encoder(spec, EXACT).encode(TEXTS, states=True)
    np.testing.assert_allclose(half.vectors, exact.vectors, atol=5e-3)
    np.testing.assert_allclose(half.tokens[1].states, exact.tokens[1].states, atol=0.1)


@pytest.mark.parametrize("device", DEVICES)
def test_shared_buffers_do_not_mix_up_parts_or_threads(tmp_path, device):
    spec = tiny_spec(tmp_path)
    encoder = GpuEncoder(open_checkpoint(spec), device, half=False)
    requests = [(background_texts() * 9)[:count] for count in (1025, 1, 512, 0, 77, 3)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda texts: encoder.encode(texts, states=True), requests))
    exact = open_encoder(spec, EXACT).encode(requests[0], states=True)
    for texts, result in zip(requests, results, strict=True):
        np.testing.assert_allclose(result.vectors, exact.vectors[: len(texts)], atol=1e-4)
        assert result.truncated == exact.truncated[: len(texts)]
        for ours, theirs in zip(result.tokens, exact.tokens[: len(texts)], strict=True):
            np.testing.assert_allclose(ours.states, theirs.states, atol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_replayed_step_does_not_keep_the_input_that_it_was_recorded_with(tmp_path, family):
    encoder = GpuEncoder(open_checkpoint(tiny_spec(tmp_path, family)), "cpu", half=False)
    eager = encoder.encode(TEXTS).vectors
    encoder.encode(["something else"] * 30)
    limit = encoder.tokenizer.limit
    for shape, _ in buckets.plan(encoder.tokenizer(TEXTS)[0], limit):
        with Recording() as encoder.graphs[shape]:
            encoder._step(shape)
    encoder._step = None
    np.testing.assert_allclose(encoder.encode(TEXTS).vectors, eager, atol=1e-6)


def test_overflow_is_an_error_and_not_an_answer(tmp_path):
    encoder = GpuEncoder(open_checkpoint(tiny_spec(tmp_path)), "cpu", half=True)
    encoder._transformer.layers[0].up.weight.fill_(60_000)
    with pytest.raises(EncoderError, match="--precision fp32"):
        encoder.encode(TEXTS)


@needs_gpu
def test_every_shape_is_captured_while_another_encoder_serves(tmp_path):
    spec = tiny_spec(tmp_path)
    runtime, texts, stop = Runtime("cuda", "fp16"), background_texts(), threading.Event()
    old = open_encoder(spec, runtime)
    expected = old.encode(texts).vectors

    def serve():
        while not stop.is_set():
            np.testing.assert_array_equal(old.encode(texts).vectors, expected)

    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(serve)
        try:
            new = open_encoder(spec, runtime)
        finally:
            stop.set()
        serving.result()
    old = None
    torch.cuda.empty_cache()
    assert set(new.graphs) == set(buckets.shapes(new.tokenizer.limit))
    np.testing.assert_array_equal(new.encode(texts).vectors, expected)


@needs_gpu
def test_failed_capture_leaves_the_device_usable():
    buffer = torch.ones(4, device="cuda")
    shapes = [buckets.Shape(1, 4)]
    graphs = capture.capture_graphs(buffer, lambda _: buffer.mul_(buffer[0].item()), shapes)
    assert graphs == {}
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    assert buffer.sum().item() == 4

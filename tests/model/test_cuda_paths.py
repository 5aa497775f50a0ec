"""Every way to train and to answer, on a simulated GPU, and on a real one if there is one."""

import numpy as np
import pytest
import torch

from hotroute.model import Router
from hotroute.model.encoders import buckets, capture
from hotroute.model.encoders.base import BILSTM
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.experts import head
from hotroute.model.experts.optimiser import Ragged
from hotroute.model.experts.training import ExpertTrainer
from hotroute.model.learning import encoder_training, training
from hotroute.model.routing import cuda_ranking
from hotroute.model.routing.network import Network
from hotroute.model.runtime.devices import Runtime
from tests.model.encoders.tiny import FAMILIES, TEXTS, tiny_spec
from tests.model.experts.corpus import generate
from tests.model.simulated_cuda import DevicesMixed, SimulatedTensors, simulated_cuda

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
GPU, EXACT = Runtime("cuda", "fp32"), Runtime("cpu", "fp32")
ANNOTATED = [generate("weather", 12), generate("flights", 12)]
SHAPES = [buckets.Shape(1, 16)]


@pytest.fixture(autouse=True)
def _brief(monkeypatch):
    """A few steps make every call that many would."""
    monkeypatch.setattr(head, "_STEPS", (2, 2))
    monkeypatch.setattr(training, "_MOST_STEPS", 3)
    monkeypatch.setattr(encoder_training, "_MOST_STEPS", 2)
    monkeypatch.setattr(buckets, "shapes", lambda limit: SHAPES)


@pytest.fixture
def simulated():
    before = SimulatedTensors.calls_on_gpu
    with simulated_cuda() as streams:
        yield streams
    assert SimulatedTensors.calls_on_gpu > before


@pytest.fixture(params=["simulated", pytest.param("cuda", marks=needs_gpu)])
def gpu(request):
    if request.param == "simulated":
        request.getfixturevalue("simulated")


def examples(name, *enabled):
    return [
        {"utterance": example.utterance, "enabled_domains": [name, *enabled][: i % 3]}
        for i, example in enumerate(generate(name, 16).examples)
    ]


def fitted(encoder, **options):
    router = Router(encoder=encoder, device="cuda", precision="fp32", auto_rebuild=False, **options)
    return router.fit({"weather": examples("weather", "flights"), "flights": examples("flights")})


@pytest.mark.parametrize(
    "options", [{"early_exit": True}, {"recipe": "paper"}, {"encoder": BILSTM}], ids=str
)
def test_router_does_not_mix_devices_and_a_cpu_gives_its_answers(
    gpu, tmp_path, monkeypatch, options
):
    ranked, rank = [], cuda_ranking._DeviceTable.rank
    monkeypatch.setattr(cuda_ranking._DeviceTable, "rank", lambda *a: ranked.append(1) or rank(*a))
    monkeypatch.setattr(cuda_ranking, "_LEAST_ROWS", 0)
    monkeypatch.setattr(cuda_ranking, "_LEAST_SCORES", 0)
    router = fitted(**{"encoder": tiny_spec(tmp_path / "tiny").name} | options)
    router.add("hotels", examples("hotels", "weather"), force=True)
    router.feedback("is it cold", "weather", learn=True)
    router.save(tmp_path / "router")
    on_cpu = Router.load(tmp_path / "router", device="cpu")
    ranked.clear()
    texts = [*filter(None, TEXTS), "weather in Oslo and fly me to Lima"]
    for asked in ({}, {"enabled_domains": ["hotels"]}, {"split": True}):
        ours, theirs = (each.classify_batch(texts, **asked) for each in (router, on_cpu))
        scores = [[sorted(c.score for c in a.candidates) for a in each] for each in (ours, theirs)]
        np.testing.assert_allclose(*map(np.concatenate, scores), atol=0.02, rtol=0.02)
    assert ranked


def test_experts_do_not_mix_devices(gpu, tmp_path):
    encoder = open_encoder(tiny_spec(tmp_path), GPU)
    plain = ExpertTrainer(ANNOTATED[0], encoder, device="cuda").run(threads=2).plain
    trainer = ExpertTrainer(ANNOTATED[1], encoder, [plain], "cuda")
    assert len(trainer.train(trainer.rows, list(trainer.candidates))) > len(plain)


@pytest.mark.parametrize("family", FAMILIES)
def test_tuning_and_graphs_do_not_mix_devices(gpu, tmp_path, family):
    tuned = encoder_training.train_encoder(tiny_spec(tmp_path, family), ANNOTATED, GPU)
    ours, exact = open_encoder(tuned, Runtime("cuda", "fp16")), open_encoder(tuned, EXACT)
    assert list(ours.graphs) == SHAPES
    for texts in (["ok go"], TEXTS):
        vectors = ours.encode(texts, states=True).vectors
        np.testing.assert_allclose(vectors, exact.encode(texts).vectors, atol=5e-3)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(2),
        lambda there: torch.cat([there[:1], torch.ones(1)]),
        lambda there: (there * 2).numpy(),
        lambda there: torch.ones(2)[there.long()],
        lambda there: torch.nn.Linear(2, 2)(there),
        lambda there: torch.rand(2, device=there.device, generator=torch.Generator()),
    ],
)
def test_simulated_gpu_refuses_what_a_real_one_does(simulated, mistake):
    with pytest.raises(DevicesMixed):
        mistake(torch.ones(2, device="cuda"))


def test_simulated_gpu_finds_a_forgotten_device_in_training(simulated, tmp_path, monkeypatch):
    spec = tiny_spec(tmp_path)
    monkeypatch.setattr(Network, "_lengths", lambda self: torch.ones(len(self.rows)))
    monkeypatch.setattr(Ragged, "join", lambda _, rows: torch.from_numpy(np.concatenate(rows)))
    with pytest.raises(DevicesMixed):
        fitted(spec.name)
    with pytest.raises(DevicesMixed):  # On another thread.
        ExpertTrainer(ANNOTATED[0], open_encoder(spec, GPU), device="cuda").run()


def captured(step=lambda buffer: buffer.fill_(1)):
    """A tensor that owns some graphs, and those graphs."""
    owner, buffer = torch.ones(1), torch.ones(4, device="cuda")
    return owner, capture.capture_graphs(owner, lambda _: step(buffer), SHAPES)


def test_live_encoders_never_share_a_simulated_stream(simulated, monkeypatch, caplog):
    monkeypatch.setattr(capture, "_taken", set())
    live = [captured()]
    for _ in range(40):
        assert captured()[1] == {}  # Its owner is gone, and so its stream is free again.
    assert simulated.count(simulated[0]) == 1
    simulated[1:] = []
    live += [captured() for _ in range(32)]
    assert len(set(simulated)) == len(simulated) == 32
    assert [bool(graphs) for _, graphs in live] == [True] * 32 + [False]
    assert "without CUDA graphs" in caplog.text


def test_simulated_capture_that_fails_leaves_no_graph(simulated, caplog):
    _owner, graphs = captured(lambda buffer: buffer.mul_(buffer[0].item()))
    assert graphs == {}
    assert "would wait for the device" in caplog.text

"""What hotroute asks of torch: no compiler at run time, and no change to its host's settings."""

from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.domain_attention.attention import AttentionForm, PaperAttention
from hotroute.model.encoders.base import BILSTM, EncoderSpec
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.encoders.gpu import GpuEncoder
from hotroute.model.experts import head
from hotroute.model.experts.attention import Advice, DomainAttention
from hotroute.model.experts.features import encode_all_words
from hotroute.model.experts.labels import Labels
from hotroute.model.learning import encoder_training
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import DEFAULT, PAPER
from hotroute.model.runtime.devices import Runtime, configure_process
from tests.model.encoders.tiny import TEXTS, tiny_spec
from tests.model.experts.corpus import generate

DOMAINS = [generate("weather", 8), generate("flights", 8)]


class WithoutTriton(TorchDispatchMode):
    """Fails where torch on a GPU would call Triton: see torch/_native/ops/bmm_outer_product."""

    operators = 0

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.operators += 1
        if operator.overloadpacket is torch.ops.aten.bmm:
            assert args[0].shape[2] != 1, f"An outer product of {args[0].shape} needs a compiler."
        return operator(*args, **(kwargs or {}))

    def __exit__(self, *error):
        super().__exit__(*error)
        assert self.operators


def test_torch_sends_no_other_operator_to_triton():
    sources = (Path(torch.__file__).parent / "_native/ops").glob("*/*triton*.py")
    assert {path.parent.name for path in sources} == {"bmm_outer_product"}


@pytest.mark.parametrize("experts", [1, 3])
@pytest.mark.parametrize("scorer", [None, "uniform", "dot", "bilinear", "feedforward"])
def test_attention_to_experts_needs_no_compiler(scorer, experts):
    own, form = torch.randn(2, 5, 8), AttentionForm(scorer, labels=True)
    attention = PaperAttention(8, form) if scorer else DomainAttention(8)
    states, labels = torch.randn(2, 2, 5, experts, 8, requires_grad=True)
    with WithoutTriton():
        advice = Advice(states, labels, torch.rand(2, 5, experts))
        attention(own.requires_grad_(), advice).sum().backward()


@pytest.mark.parametrize("recipe", [DEFAULT, PAPER], ids=lambda recipe: recipe.name)
def test_training_rows_needs_no_compiler(default_encoder, recipe):
    encoded = encode_domains(DOMAINS, default_encoder)
    with WithoutTriton():
        Model.fit(default_encoder, recipe, encoded)


def test_training_an_expert_needs_no_compiler(default_encoder):
    examples = DOMAINS[0].examples
    words = encode_all_words([example.utterance for example in examples], default_encoder)
    tensors = head.Tensors(list(zip(examples, words, strict=True)), Labels.of(examples), [], "cpu")

    def one_step(done):
        raise InterruptedError

    with WithoutTriton(), pytest.raises(InterruptedError):
        head.train_head(tensors, 0, one_step)


@pytest.mark.parametrize("family", ["bert", "mpnet", BILSTM])
def test_encoders_need_no_compiler_and_leave_their_hosts_settings_alone(
    tmp_path, monkeypatch, family
):
    brief = encoder_training._BILSTM._replace(epochs=1, least_steps=1)
    monkeypatch.setattr(encoder_training, "_BILSTM", brief)
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("It seeds each GPU."))
    spec = EncoderSpec(BILSTM) if family == BILSTM else tiny_spec(tmp_path, family)
    random_state = torch.get_rng_state()
    with WithoutTriton():
        trained = encoder_training.train_encoder(spec, DOMAINS, Runtime("cpu", "fp32"))
        assert torch.equal(torch.get_rng_state(), random_state)
        if family != BILSTM:
            GpuEncoder(open_checkpoint(trained), "cpu", half=False).encode(TEXTS)
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_commands_on_a_gpu_do_not_compile_attention_for_every_shape():
    try:
        configure_process(Runtime("cuda", "fp16"))
        assert not torch.backends.cuda.cudnn_sdp_enabled()
    finally:
        torch.backends.cuda.enable_cudnn_sdp(True)

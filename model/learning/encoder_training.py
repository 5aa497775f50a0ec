"""Training the encoder itself on the initial domains, before it is frozen."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.encoders import bilstm
from hotroute.model.encoders.base import BILSTM, EncoderSpec, Progress, part_of, quiet
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.encoders.tokens import micro_batches, pad
from hotroute.model.encoders.transformer import Transformer
from hotroute.model.errors import DeviceError, EncoderError
from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.runtime.arrays import Ints
from hotroute.model.runtime.devices import Runtime
from hotroute.model.runtime.training import Adam, seeded
from hotroute.model.schema.domain import Domain


class _Schedule(NamedTuple):
    rate: float
    row_rate: float
    epochs: int
    batch: int
    least_steps: int
    scale: float
    unknown_share: float
    """Of words, hidden as unknown: it is how the BiLSTM learns to read the words it never saw."""


_TUNING = _Schedule(5e-5, 1e-3, epochs=2, batch=32, least_steps=1, scale=20, unknown_share=0)
_BILSTM = _Schedule(4e-3, 4e-3, epochs=10, batch=64, least_steps=60, scale=10, unknown_share=0.1)
_MOST_EXAMPLES = 256  # Of a domain.
_MOST_STEPS = 10_000
_PASS_TOKENS = 2048  # Bounds the memory of one forward and backward pass.
_SORTED_BATCHES = 8


def train_encoder(
    spec: EncoderSpec, domains: Sequence[Domain], runtime: Runtime, progress: Progress = quiet
) -> EncoderSpec:
    """A BiLSTM trained from nothing, or a pretrained encoder tuned from its published weights."""
    groups = [texts for d in sorted(domains, key=lambda d: d.name) if (texts := _texts(d))]
    if not groups:
        raise EncoderError(f"There are no examples to train {spec.name} on. Add domains first.")
    labels = np.repeat(np.arange(len(groups)), [len(texts) for texts in groups])
    texts = [text for group in groups for text in group]
    try:
        with seeded(0, runtime.device):
            if spec.name == BILSTM:
                return _train_bilstm(texts, labels, runtime.device, progress)
            return _tune(spec, texts, labels, runtime.device, progress)
    except torch.OutOfMemoryError as error:
        raise DeviceError(
            f"The GPU ran out of memory while training {spec.name}. "
            "Choose a smaller encoder, or run the worker with --device cpu."
        ) from error


def _texts(domain: Domain) -> Sequence[str]:
    """Without its probes: accuracy and confidence rest on the encoder never having seen them."""
    if not domain.training_examples():
        return []
    return EncodedDomain.blank(domain).without_probes().inputs.texts[:_MOST_EXAMPLES]


def _train_bilstm(texts: list[str], labels: Ints, device: str, progress: Progress) -> EncoderSpec:
    network = bilstm.BiLstm(bilstm.vocabulary_of(texts), dropout=0.3)
    nn.init.normal_(network.words.weight, std=0.3)
    sequences, _ = bilstm.WordTokenizer(network.vocabulary)(texts)
    _Training(network, sequences, labels, _BILSTM, device).run(progress)
    return EncoderSpec(BILSTM, trained=network.to_bytes())


def _tune(
    spec: EncoderSpec, texts: list[str], labels: Ints, device: str, progress: Progress
) -> EncoderSpec:
    # A fingerprint covers trained weights too, so it says nothing of the published ones alone.
    published = replace(spec, fingerprint=None, trained=None) if spec.trained else spec
    checkpoint = open_checkpoint(published)
    network = Transformer(checkpoint, dropout=0.1)
    # Frozen embeddings keep the words of later domains in step with the words seen now.
    network.words.requires_grad_(False)
    network.places.requires_grad_(False)
    sequences, _ = checkpoint.tokenizer()(texts)
    _Training(network, sequences, labels, _TUNING, device).run(progress)
    tuned = {n: w.detach().cpu().half() for n, w in network.named_parameters() if w.requires_grad}
    return replace(checkpoint.spec, fingerprint=None, trained=safetensors.torch.save(tuned))


class _Training:
    """Softmax over cosines with a row a domain. The rows are thrown away afterwards."""

    def __init__(
        self,
        network: nn.Module,
        sequences: list[list[int]],
        labels: Ints,
        schedule: _Schedule,
        device: str,
    ) -> None:
        self._network = network.to(device)
        self._sequences = sequences
        self._lengths = np.array([len(ids) for ids in sequences])
        self._labels = torch.from_numpy(labels).to(device)
        self._schedule = schedule
        self._device = device
        self._bfloat16 = isinstance(network, Transformer) and _has_bfloat16(device)
        self._random = np.random.default_rng(0)

    @torch.enable_grad()
    def run(self, progress: Progress) -> None:
        schedule = self._schedule
        wanted = math.ceil(schedule.epochs * len(self._sequences) / schedule.batch)
        steps = min(max(wanted, schedule.least_steps), _MOST_STEPS)
        sizes = self._labels.bincount()
        weights = (len(self._labels) / len(sizes) / sizes / schedule.batch)[self._labels]
        means = self._sums(len(sizes), part_of(progress, 0, 0.1)) / sizes[:, None]
        rows = nn.Parameter(means)
        learning = [weight for weight in self._network.parameters() if weight.requires_grad]
        optimiser = Adam((learning, schedule.rate), ([rows], schedule.row_rate))
        self._network.train()
        for done, batch in zip(range(steps), self._batches(), strict=False):
            for part in self._parts(batch):
                cosines = self._vectors(part) @ functional.normalize(rows).T
                losses = functional.cross_entropy(
                    cosines * schedule.scale, self._labels[part], reduction="none"
                )
                torch.autograd.backward(losses @ weights[part])
            nn.utils.clip_grad_norm_(learning, 1.0, foreach=True)
            optimiser.step(min(1.0, 10 * (done + 1) / steps, 2 * (1 - done / steps)))
            progress(0.1 + 0.9 * (done + 1) / steps)

    @torch.no_grad()
    def _sums(self, domains: int, progress: Progress) -> Tensor:
        """The sum of each domain's vectors before training."""
        self._network.eval()
        parts = list(self._parts(np.arange(len(self._sequences))))
        sums = torch.zeros(domains, self._vectors([0]).shape[1], device=self._device)
        for done, part in enumerate(parts):
            sums.index_add_(0, self._labels[part], self._vectors(part))
            progress(done / len(parts))
        return sums

    def _batches(self) -> Iterator[Ints]:
        """Endless shuffled epochs, in which a batch's texts are of like length, to pad little."""
        size = self._schedule.batch
        while True:
            order = self._random.permutation(len(self._sequences))
            for run in np.array_split(order, math.ceil(len(order) / (size * _SORTED_BATCHES))):
                by_length = run[self._lengths[run].argsort(kind="stable")]
                batches = np.array_split(by_length, math.ceil(len(run) / size))
                yield from (batches[i] for i in self._random.permutation(len(batches)))

    def _parts(self, batch: Ints) -> Iterator[list[int]]:
        for part in micro_batches(self._lengths[batch].tolist(), _PASS_TOKENS):
            yield batch[part].tolist()

    def _vectors(self, places: list[int]) -> Tensor:
        ids, real = pad([self._sequences[place] for place in places])
        if self._network.training:
            ids[self._random.random(ids.shape) < self._schedule.unknown_share] = bilstm.UNKNOWN
        tensors = (torch.from_numpy(array).to(self._device) for array in (ids, real))
        with torch.autocast(self._device, torch.bfloat16, enabled=self._bfloat16):
            vectors: Tensor = self._network(*tensors)[0]
        return vectors


def _has_bfloat16(device: str) -> bool:
    """In hardware it about halves the time of a step; emulated, it is far slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))

"""The served expert in torch: a small network over the router's token states."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.encoders.base import Progress
from hotroute.model.experts.attention import Advice, DomainAttention
from hotroute.model.experts.examples import EncodedExample
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.features import SPELLING_WIDTH, EncodedWords
from hotroute.model.experts.labels import UNLABELLED, Labels
from hotroute.model.experts.layers import Dropout, PaddedBiLstm, SlotLayer, padded_tags
from hotroute.model.experts.optimiser import Ragged, batches, fit
from hotroute.model.experts.weights import Weights
from hotroute.model.runtime.arrays import Floats, Ints, unit

WIDTH = 128
MakeAttention = Callable[[int], DomainAttention]

# `python -m benchmarks.experts DATA` measures these.
_BATCH = 16
_EPOCHS = 16
_STEPS = (140, 2_000)
_RATE = 4e-3
# Inputs are scaled so that one learning rate suits every layer.
_FEATURE_SCALE, _GIST_SCALE, _ADVICE_SCALE = 0.3, 0.5, 0.5


class ExpertHead(nn.Module):
    """Draws from its own generator, since other threads of a worker use torch's."""

    def __init__(
        self, labels: Labels, gist: int, attention: MakeAttention | None, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.project = nn.Linear(gist + SPELLING_WIDTH, WIDTH)
        self.context = PaddedBiLstm(WIDTH, WIDTH // 2)
        self.attention = attention(WIDTH) if attention else None
        width = self.attention.width if self.attention else WIDTH
        self.intents = nn.Linear(width + gist, max(len(labels.intents), 1))
        self.slots = SlotLayer(width, labels.tag_count)
        self.drop_inputs, self.drop = Dropout(0.55, generator), Dropout(0.35, generator)
        self.to(generator.device)
        for layer in self.modules():
            if isinstance(layer, nn.Linear | nn.LSTM):
                size = layer.hidden_size if isinstance(layer, nn.LSTM) else layer.in_features
                for weight in layer.parameters():
                    nn.init.uniform_(weight, -(size**-0.5), size**-0.5, generator)

    def forward(
        self, features: Tensor, gists: Tensor, real: Tensor, advice: Advice | None
    ) -> tuple[Tensor, Tensor]:
        """The states from which slots are tagged, and the intents' scores."""
        projected = self.project(self.drop_inputs(features) * _FEATURE_SCALE)
        states = projected + self.context(self.drop(projected), real)
        if self.attention and advice:
            states = self.attention(states, advice._replace(states=advice.states * _ADVICE_SCALE))
        states = self.drop(states)
        mean = (states * real[..., None]).sum(1) / real.sum(1, keepdim=True)
        gists = self.drop_inputs(gists[:, None])[:, 0] * _GIST_SCALE
        return states, self.intents(torch.cat([mean, gists], 1))

    @torch.no_grad()
    def export(self) -> Weights:
        """The weights as `Expert` reads them, with the scales of the inputs folded in."""
        width = self.slots.scores.in_features
        scales = torch.ones(self.intents.in_features, 1, device=self.intents.weight.device)
        scales[width:] = _GIST_SCALE
        weights = _export_lstm(self.context)
        if attention := self.attention:
            scales[WIDTH : 2 * WIDTH] = _ADVICE_SCALE
            weights |= _export_dense("own", attention.own, 1.0)
            weights["other"] = attention.other.weight.T * _ADVICE_SCALE
            weights["out"] = attention.out.weight.T
        weights |= _export_dense("project", self.project, _FEATURE_SCALE)
        weights |= _export_dense("intents", self.intents, scales)
        weights |= _export_dense("slots", self.slots.scores, scales[:width])
        weights["steps"] = self.slots.steps()
        return {name: value.detach().contiguous().cpu().numpy() for name, value in weights.items()}


def _export_dense(name: str, layer: nn.Linear, scale: Tensor | float) -> dict[str, Tensor]:
    return {name: layer.weight.T * scale, f"{name}.bias": layer.bias}


def _export_lstm(lstm: PaddedBiLstm) -> dict[str, Tensor]:
    def gates(name: str) -> list[Tensor]:
        chunks = (side.get_parameter(f"{name}_l0").chunk(4) for side in (lstm.ahead, lstm.back))
        return [torch.cat([i / 2, f / 2, o / 2, cell]) for i, f, cell, o in chunks]

    return {
        "gates": torch.cat(gates("weight_ih")).T,
        "gates.bias": torch.cat(gates("bias_ih")) + torch.cat(gates("bias_hh")),
        "recurrent": torch.stack(gates("weight_hh")).mT,
    }


class Tensors(Ragged):
    """Rows on the device, with the advice of any experts that are attended to."""

    def __init__(
        self, rows: Sequence[EncodedExample], labels: Labels, sources: Sequence[Expert], device: str
    ) -> None:
        encodings = [encoded for _, encoded in rows]
        super().__init__([len(encoded.words) for encoded in encodings], device)
        self.labels = labels
        self.features = self.join([encoded.features for encoded in encodings])
        self.gists = self.join([encoded.gist[None] for encoded in encodings])
        self.tags = self.join([labels.tags_of(row, encoded.words) for row, encoded in rows])
        self.intents = self.join([np.array([labels.intent_of(row) for row, _ in rows])])
        each = [self._advice(source, encodings) for source in sources]
        self.advice = Advice.stack(each) if each else None

    def _advice(self, source: Expert, encodings: Sequence[EncodedWords]) -> Advice:
        states, chances = zip(*map(source.advise, encodings), strict=True)
        labels, certainty = [source.embed(c) for c in chances], [c.max(1) for c in chances]
        return Advice(self.join(states), self.join(labels), self.join(certainty))

    def run(self, head: ExpertHead, rows: Ints) -> tuple[Tensor, Tensor, Tensor]:
        """The head's two outputs for some rows, and their tags."""
        places, real = self.cells(rows)
        advice = self.advice.at(places) if self.advice else None
        features = functional.embedding(places, self.features)
        states, intents = head(features, self.gists[rows], real, advice)
        return states, intents, padded_tags(self.tags, places, real)

    def losses(self, head: ExpertHead, seed: int) -> Iterator[Tensor]:
        for rows in batches(self.lengths, _BATCH, seed):
            states, intents, tags = self.run(head, rows)
            loss = functional.cross_entropy(
                intents,
                self.intents[rows],
                reduction="sum",
                ignore_index=UNLABELLED,
                label_smoothing=0.1,
            )
            if self.labels.slots:
                loss = loss + head.slots.loss(states, tags)
            yield loss / len(rows)

    def tag_embeddings(self) -> Floats:
        """A vector for each tag, in a space that all experts on this encoder share.

        It is the direction in which the tag's words differ from the others, plus a code for O, B
        or I. The stored expert holds the result, so the random projection need not be stable.
        """
        states = self.features[:, :-SPELLING_WIDTH]
        marks = self.tags[:, None] == torch.arange(self.labels.tag_count, device=self.device)
        sums = marks.float().T @ states - marks.sum(0)[:, None] * states.mean(0)
        projection = np.random.default_rng(0).standard_normal((states.shape[1] + 3, WIDTH))
        meanings = unit(sums.cpu().numpy() @ projection[3:])
        meanings[0] = 0
        return 4 * meanings + 3 * unit(projection[[0, *[1, 2] * len(self.labels.slots)]])


def train_head(
    tensors: Tensors, seed: int, progress: Progress, attention: MakeAttention = DomainAttention
) -> ExpertHead:
    generator = torch.Generator(tensors.device).manual_seed(seed)
    head = ExpertHead(
        tensors.labels, tensors.gists.shape[1], attention if tensors.advice else None, generator
    )
    steps = int(np.clip(_EPOCHS * len(tensors.lengths) // _BATCH, *_STEPS))
    fit(head, tensors.losses(head, seed), steps, _RATE, progress)
    return head

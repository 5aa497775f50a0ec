"""CoNDA's network in torch, as training sees it: some rows and embeddings learn, the rest do not.

summary = attention(utterance, embeddings of the enabled domains)
hidden  = activation([utterance; summary] W + b)
score   = cos([hidden; words], row)
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.layers import DenseLayer
from hotroute.model.routing.table import Base, Row, Table
from hotroute.model.runtime.arrays import Array, Floats


class TrainingBatch(NamedTuple):
    vectors: Tensor
    """Those of the `moving` utterances."""
    linear: Tensor | None
    """Their images under the layer, if it does not learn."""
    enabled: Tensor | None
    """Which of the new, then the frozen, domains each utterance has enabled."""
    cells: Tensor
    """For each word that an utterance shares with a new row, its cell in the scores."""
    places: Tensor
    """For each such word, the place of its weight."""
    sizes: Tensor
    """For each such word, its feature's value."""
    moving: Tensor
    """The utterances whose hidden vector training can change."""
    settled: Tensor
    """The others' hidden vectors, each in its place."""


class Network(nn.Module):
    """It copies what it is given, so no optimiser ever holds an array that serves requests."""

    def __init__(self, new: Table, frozen: Table, device: str, *, joint: bool = False) -> None:
        super().__init__()
        self._new, self._device, base = new, device, new.base
        self._places = {name: place for place, name in enumerate((*new.names, *frozen.names))}
        self.layer = nn.ParameterList()
        """The weight and the bias, where they learn. A whitening never does."""
        if joint and base.recipe.hidden == "selu":
            self.layer.extend(map(self._fixed, vars(base.layer).values()))
        summary = base.summary_weight
        self.summary_weight = None if summary is None else self._fixed(summary)
        self.frozen_rows = self.tensor(frozen.dense)
        self.frozen_embeddings = self.tensor(frozen.embeddings)
        self.rows = nn.Parameter(self.tensor(new.dense))
        self.embeddings = nn.Parameter(self.tensor(new.embeddings))
        self.word_weights = nn.Parameter(self.tensor(new.words.weights))
        self._word_rows = self.tensor(new.words.rows.astype(np.int64))

    def tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, device=self._device)

    def _fixed(self, array: Floats) -> nn.Parameter:
        return nn.Parameter(self.tensor(array), requires_grad=False)

    def batch(self, inputs: Inputs, hidden: Floats) -> TrainingBatch:
        """`hidden` holds the inputs' hidden vectors before training."""
        enabled, moves = None, np.full(len(inputs), bool(self.layer))
        if self.summary_weight is not None and any(inputs.lists):
            marks = np.zeros((len(inputs), len(self._places)), np.bool_)
            for mark, names in zip(marks, inputs.lists, strict=True):
                mark[[self._places[name] for name in names if name in self._places]] = True
            enabled = self.tensor(marks)
            moves |= marks[:, : len(self.rows)].any(1)
        words, index = inputs.words, self._new.words
        lengths, places = index.matches(words)
        cells = np.repeat(words.owners() * len(self.rows), lengths) + index.rows[places]
        sizes = np.repeat(words.sizes() * np.float32(self._new.base.word_share), lengths)
        vectors = inputs.vectors[moves]
        return TrainingBatch(
            vectors=self.tensor(vectors),
            linear=None if self.layer else self.tensor(self._new.base.layer(vectors)),
            enabled=enabled,
            cells=self.tensor(cells),
            places=self.tensor(places),
            sizes=self.tensor(sizes),
            moving=self.tensor(np.flatnonzero(moves)),
            settled=self.tensor(hidden),
        )

    def _summary(self, vectors: Tensor, enabled: Tensor, weight: Tensor) -> Tensor:
        """The enabled domains' embeddings, weighed by attention, times `weight`. Zero for none."""
        embeddings = torch.cat([self.embeddings, self.frozen_embeddings])
        products = (vectors @ embeddings.T).masked_fill(~enabled, -1e9)
        summary: Tensor = torch.linalg.multi_dot(
            [products.softmax(1) * enabled, embeddings, weight]
        )
        return summary

    def hidden(self, batch: TrainingBatch) -> Tensor:
        if not len(batch.moving):
            return batch.settled
        base, hidden = self._new.base, batch.linear
        if hidden is None:
            hidden = torch.addmm(self.layer[1], batch.vectors, self.layer[0])
        if batch.enabled is not None and self.summary_weight is not None:
            enabled = batch.enabled[batch.moving]
            hidden = hidden + self._summary(batch.vectors, enabled, self.summary_weight)
        if base.recipe.hidden == "selu":
            hidden = functional.selu(hidden)
        if base.recipe.cosine:
            hidden = functional.normalize(hidden) * base.dense_share
        return batch.settled.index_copy(0, batch.moving, hidden)

    def forward(self, batch: TrainingBatch, hidden: Tensor) -> Tensor:
        """The scores of the new rows."""
        words = self.word_weights.index_select(0, batch.places) * batch.sizes
        scores = (hidden @ self.rows.T).flatten().index_add(0, batch.cells, words)
        return scores.view(len(hidden), -1) / self._lengths()

    def _lengths(self) -> Tensor:
        if not self._new.base.recipe.cosine:
            return torch.ones(len(self.rows), device=self._device)
        squares = self.rows.square().sum(1).index_add(0, self._word_rows, self.word_weights**2)
        return squares.clamp_min(1e-12).sqrt()

    def trained_base(self) -> Base:
        summary = None if self.summary_weight is None else _array(self.summary_weight)
        layer = DenseLayer(*map(_array, self.layer)) if self.layer else self._new.base.layer
        return replace(self._new.base, layer=layer, summary_weight=summary)

    def trained_rows(self) -> Mapping[str, Row]:
        lengths = self._lengths()
        dense, embeddings = _array(self.rows / lengths[:, None]), _array(self.embeddings)
        weights = _array(self.word_weights / lengths[self._word_rows])
        by_row = weights[self._new.words.rows.argsort(kind="stable")]
        ends = np.cumsum([len(row.word_ids) for row in self._new.rows.values()])
        parts = zip(
            self._new.rows.items(), dense, np.split(by_row, ends[:-1]), embeddings, strict=True
        )
        return {
            name: replace(row, dense=own, word_weights=words, embedding=embedding)
            for (name, row), own, words, embedding in parts
        }


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().numpy().copy()

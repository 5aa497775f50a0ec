"""CoNDA's network in torch, as training sees it: some rows and embeddings learn, the rest do not.

summary = attention(utterance, embeddings of the enabled domains)
hidden  = activation([utterance; summary] W + b)
score   = cos([hidden; words], row)
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.layers import DenseLayer
from hotroute.model.routing.table import Base, Row, Table
from hotroute.model.routing.words import WordFeatures, sorting_order
from hotroute.model.runtime.arrays import Array, Floats


class _Sparse(NamedTuple):
    """A sparse matrix, row after row."""

    columns: Tensor
    starts: Tensor
    values: Tensor

    def times(self, dense: Tensor) -> Tensor:
        return functional.embedding_bag(
            self.columns, dense.detach(), self.starts, mode="sum", per_sample_weights=self.values
        )


class _BatchWords(NamedTuple):
    """A batch's distinct words. The rows' weights for them make a small dense matrix."""

    by_text: _Sparse
    by_word: _Sparse
    """The same feature values, transposed."""
    places: Tensor
    """Of each weight that a new row has for one of the words."""
    cells: Tensor
    """For each such weight, its cell in the matrix of words by rows."""


class _WordScores(torch.autograd.Function):
    """Torch's own gradient of `embedding_bag` would transpose the words again at every step."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, words: _BatchWords, rows: int) -> Tensor:
        ctx.words, ctx.count = words, len(weights)
        matrix = weights.new_zeros(len(words.by_word.starts) * rows)
        matrix.scatter_(0, words.cells, weights.gather(0, words.places))
        return words.by_text.times(matrix.view(-1, rows))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        words: _BatchWords = ctx.words
        own = words.by_word.times(gradients[0].contiguous()).view(-1).gather(0, words.cells)
        return own.new_zeros(ctx.count).scatter_(0, words.places, own), None, None


class TrainingBatch(NamedTuple):
    vectors: Tensor
    """Those of the `moving` utterances."""
    linear: Tensor | None
    """Their images under the layer, if it does not learn."""
    enabled: Tensor | None
    """Which of the new, then the frozen, domains each utterance has enabled."""
    words: _BatchWords | None
    """None where the utterances or the rows have no words."""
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
        vectors = inputs.vectors[moves]
        return TrainingBatch(
            vectors=self.tensor(vectors),
            linear=None if self.layer else self.tensor(self._new.base.layer(vectors)),
            enabled=enabled,
            words=self._words(inputs.words),
            moving=self.tensor(np.flatnonzero(moves)),
            settled=self.tensor(hidden),
        )

    def _words(self, words: WordFeatures) -> _BatchWords | None:
        index = self._new.words
        if not (len(words.ids) and len(index.ids)):
            return None
        order = sorting_order(words.ids)
        ids, is_first = words.ids[order], np.ones(len(order), np.bool_)
        is_first[1:] = ids[1:] != ids[:-1]
        firsts, numbers = np.flatnonzero(is_first), np.empty_like(order)
        numbers[order] = is_first.cumsum() - 1
        lengths, places = index.matches(WordFeatures(ids[firsts], np.array([len(firsts)])))
        cells = np.repeat(np.arange(len(firsts)) * len(self.rows), lengths) + index.rows[places]
        sizes = words.sizes() * np.float32(self._new.base.word_share)
        return _BatchWords(
            _Sparse(*map(self.tensor, (numbers, words.counts.cumsum() - words.counts, sizes))),
            _Sparse(*map(self.tensor, (words.owners()[order], firsts, sizes[order]))),
            self.tensor(places),
            self.tensor(cells),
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
        scores = hidden @ self.rows.T
        if batch.words:
            words = _WordScores.apply(self.word_weights, batch.words, len(self.rows))  # type: ignore[no-untyped-call]
            scores = scores + words
        return scores / self._lengths()

    def _lengths(self) -> Tensor:
        if not self._new.base.recipe.cosine:
            return torch.ones(len(self.rows), device=self._device)
        words = self.word_weights * self.word_weights
        squares = (self.rows * self.rows).sum(1).scatter_add(0, self._word_rows, words)
        return squares.clamp_min(1e-12).sqrt()

    def trained_base(self) -> Base:
        summary = None if self.summary_weight is None else _array(self.summary_weight)
        layer = DenseLayer(*map(_array, self.layer)) if self.layer else self._new.base.layer
        return replace(self._new.base, layer=layer, summary_weight=summary)

    def trained_rows(self) -> Mapping[str, Row]:
        lengths = self._lengths()
        dense, embeddings = _array(self.rows / lengths[:, None]), _array(self.embeddings)
        weights = _array(self.word_weights / lengths[self._word_rows])
        by_row = weights[sorting_order(self._new.words.rows)]
        ends = np.cumsum([len(row.word_ids) for row in self._new.rows.values()])
        parts = zip(
            self._new.rows.items(), dense, np.split(by_row, ends[:-1]), embeddings, strict=True
        )
        return {
            name: replace(
                row,
                dense=own,
                word_weights=words,
                embedding=embedding if len(embedding) else row.embedding,
            )
            for (name, row), own, words, embedding in parts
        }


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().numpy().copy()

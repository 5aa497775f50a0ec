"""Scoring and top-k on a GPU. Tests run it on a CPU; it has never yet run on a GPU.

The rows are plain tensors outside any CUDA graph, so a new table costs an upload and no capture.
They go up on the default stream, where requests run, so no request can read them half written.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.ranking import EligibleRows, Ranker, Ranking, cpu_ranker
from hotroute.model.routing.table import Table
from hotroute.model.routing.words import WordFeatures
from hotroute.model.runtime.arrays import Array, Floats

# Launching the GPU's 45 operations costs the host about 0.6 ms, whatever their size. NumPy takes
# that long for about 10,000 scores. `python -m benchmarks.gpu` times both ways at several sizes.
_LEAST_SCORES = 10_000
_LEAST_ROWS = 256  # A smaller table is never uploaded: scoring it is a small part of any request.


def ranker_by_size(table: Table) -> Ranker:
    """The GPU ranks only the batches that NumPy would take longer over."""
    on_cpu, rows = cpu_ranker(table), len(table.names)
    if rows < _LEAST_ROWS:
        return on_cpu
    on_gpu = cuda_ranker(table)

    def rank(
        inputs: Inputs,
        hidden: Floats,
        eligible_rows: Sequence[EligibleRows],
        sharpness: float,
        count: int,
    ) -> Ranking:
        is_large = rows * (len(hidden) + 1) >= _LEAST_SCORES  # Reading the rows counts as one.
        return (on_gpu if is_large else on_cpu)(inputs, hidden, eligible_rows, sharpness, count)

    return rank


def cuda_ranker(table: Table, device: str = "cuda") -> Ranker:
    return _DeviceTable(table, device).rank


class _DeviceTable:
    def __init__(self, table: Table, device: str) -> None:
        self._table = table
        self._device = device
        never, public = np.zeros(len(table.names), np.bool_), np.zeros_like(table.scales)
        never[table.never] = True
        public[table.enabled_only] = -np.inf
        self._never, self._public = self._up(never), self._up(public)
        self._refusing = self._up(never & (table.scales > 0))
        self._dense, self._scales = self._up(table.dense), self._up(table.scales)
        self._word_rows = self._up(table.words.rows)
        self._word_weights = self._up(table.words.weights)

    def rank(
        self,
        inputs: Inputs,
        hidden: Floats,
        eligible_rows: Sequence[EligibleRows],
        sharpness: float,
        count: int,
    ) -> Ranking:
        vectors, words = self._up(hidden), self._word_scores(inputs.words)
        scales, offsets = self._scales * sharpness, self._offsets(eligible_rows)
        logits = torch.addmm(words, vectors, self._dense.T) * scales
        refusal = logits.masked_fill(~self._refusing, -torch.inf).amax(1, keepdim=True)
        logits += offsets
        rows = logits.topk(count).indices.sort().values
        # As on a CPU, the best rows are scored again alone, so that an add leaves scores the same.
        scores = (self._dense[rows] * vectors[:, None]).sum(2) + words.gather(1, rows)
        best = scores * scales[rows] + offsets.gather(1, rows)
        total = logits.scatter_(1, rows, best).logsumexp(1, keepdim=True).clamp_min(-1e30)
        best, order = best.sort(descending=True, stable=True)
        # One copy, and so one wait. A float32 holds a row's number exactly up to 2**24.
        parts = rows.gather(1, order).float(), scores.gather(1, order), best, total, refusal
        found = torch.cat(parts, 1).cpu().numpy()
        places, own, ranked = np.split(found[:, :-2], 3, axis=1)
        never = found[:, -1] if len(self._table.refusing) else None
        return Ranking(places.astype(np.int64), own, ranked, found[:, -2], never)

    def _word_scores(self, words: WordFeatures) -> Tensor:
        """The host finds each word's run in the index, and the device adds the runs up."""
        index = self._table.words
        starts = index.ids.searchsorted(words.ids)
        lengths = index.ids.searchsorted(words.ids, "right") - starts
        sums = torch.zeros(len(words.counts), len(self._dense), device=self._device)
        if not (matches := int(lengths.sum())):
            return sums
        shifts = starts - np.cumsum(lengths) + lengths
        runs = self._up(np.stack([words.owners(), shifts, lengths]))
        texts, places = runs[:2].repeat_interleave(runs[2], dim=1, output_size=matches)
        places = places + torch.arange(matches, device=self._device)
        # Unlike index_add_, this adds in a fixed order on a GPU.
        cells = texts, self._word_rows[places].long()
        terms, share = self._word_weights[places], np.float32(self._table.base.word_share)
        if words.values is None:
            sums.index_put_(cells, terms, accumulate=True)
            return sums * self._up(words.even_sizes() * share)[:, None]
        sizes = self._up(words.sizes() * share).repeat_interleave(runs[2], output_size=matches)
        return sums.index_put_(cells, terms * sizes, accumulate=True)

    def _offsets(self, eligible_rows: Sequence[EligibleRows]) -> Tensor:
        restricted = self._up(np.array([eligible.restrict for eligible in eligible_rows]))
        offsets = torch.where(restricted[:, None], -torch.inf, self._public)
        width = len(self._dense)
        cells = np.concatenate([each.enabled + i * width for i, each in enumerate(eligible_rows)])
        if len(cells):
            offsets.view(-1).index_fill_(0, self._up(cells), self._table.base.bonus)
        return offsets.masked_fill_(self._never, -torch.inf)

    def _up(self, array: Array) -> Tensor:
        host = torch.tensor(array)
        return host.pin_memory().to("cuda", non_blocking=True) if self._device == "cuda" else host

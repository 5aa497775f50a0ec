"""The layers that the served experts and the paper's models share."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.experts.labels import UNLABELLED, possible_steps

_IMPOSSIBLE = -10_000.0


class PaddedBiLstm(nn.Module):
    """Two plain LSTMs over padded rows: on a CPU, several times faster than a packed one."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, hidden, batch_first=True)
        self.back = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, rows: Tensor, real: Tensor) -> Tensor:
        count, length = real.shape
        places = torch.arange(length, device=real.device)
        mirror = (real.sum(1, keepdim=True) - 1 - places) % length
        mirror = (mirror + length * torch.arange(count, device=real.device)[:, None]).flatten()

        def mirrored(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, mirror).view_as(values)

        return torch.cat([self.ahead(rows)[0], mirrored(self.back(mirrored(rows))[0])], 2)


class Dropout(nn.Module):
    """Drops the same features from every word of an utterance."""

    def __init__(self, rate: float, generator: torch.Generator | None = None) -> None:
        super().__init__()
        self.rate, self.generator = rate, generator

    def forward(self, rows: Tensor) -> Tensor:
        if not self.training:
            return rows
        shape = (len(rows), 1, rows.shape[2])
        kept = torch.rand(shape, device=rows.device, generator=self.generator) >= self.rate
        return rows * (kept / (1 - self.rate))


class SlotLayer(nn.Module):
    """Tag scores, with the CRF loss (Eq. 5)."""

    def __init__(self, inputs: int, tag_count: int) -> None:
        super().__init__()
        self.scores = nn.Linear(inputs, tag_count)
        self.transitions = nn.Parameter(torch.zeros(tag_count, tag_count))
        self.possible: Tensor
        self.register_buffer("possible", torch.from_numpy(possible_steps(tag_count)), False)

    def steps(self) -> Tensor:
        return self.transitions.masked_fill(~self.possible, _IMPOSSIBLE)

    def loss(self, states: Tensor, tags: Tensor) -> Tensor:
        """Summed over the rows. Padding, and all of a row without annotation, is UNLABELLED."""
        scores: Tensor = self.scores(states)
        known, tags, steps = tags != UNLABELLED, tags.clamp(min=0), self.steps()
        before = functional.pad(tags[:, :-1], (1, 0))
        taken = scores.gather(2, tags[..., None])[..., 0] + steps[before, tags]
        return ((_log_growth(scores, steps) - taken) * known).sum()


def padded_tags(tags: Tensor, places: Tensor, real: Tensor) -> Tensor:
    return tags[places].masked_fill(~real, UNLABELLED)


def _log_growth(scores: Tensor, steps: Tensor) -> Tensor:
    """How much each word adds to the log of the partition function.

    The forward algorithm on rescaled probabilities, so that a word costs one matrix product.
    """
    peaks = scores.detach().amax(2, keepdim=True)
    weights, moves = (scores - peaks).double().exp(), steps.double().exp()
    arriving, totals = moves[:1], []
    for word in weights.unbind(1):
        reached = arriving * word
        totals.append(reached.sum(1, keepdim=True))
        arriving = (reached / totals[-1]) @ moves
    return torch.cat(totals, 1).log().float() + peaks[..., 0]

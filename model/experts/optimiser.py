"""The training loop, and the batches that feed it."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hotroute.model.encoders.base import Progress, quiet
from hotroute.model.runtime.arrays import Array, Ints
from hotroute.model.runtime.training import Adam


class Ragged:
    """Rows of unequal length, with any number of arrays that hold a value for each word."""

    def __init__(self, lengths: Sequence[int], device: str = "cpu") -> None:
        self.lengths: Ints = np.array(lengths)
        self.device = device
        self._starts = np.cumsum(self.lengths) - self.lengths

    def join(self, rows: Sequence[Array]) -> Tensor:
        return torch.from_numpy(np.concatenate(rows)).to(self.device)

    def cells(self, rows: Ints) -> tuple[Tensor, Tensor]:
        """A rectangle of places in the joined arrays, and which of its cells are real."""
        columns = np.arange(self.lengths[rows].max())
        real = columns < self.lengths[rows, None]
        places = (self._starts[rows, None] + columns) * real
        return torch.from_numpy(places).to(self.device), torch.from_numpy(real).to(self.device)


def batches(lengths: Ints, size: int, seed: int) -> Iterator[Ints]:
    """Shuffled epochs without end. Rows of a batch are of like length, to spare padding."""
    random = np.random.default_rng(seed)
    while True:
        order = np.argsort(lengths * random.uniform(0.6, 1.4, len(lengths)))
        groups = np.array_split(order, -(-len(order) // size))
        yield from (groups[i] for i in random.permutation(len(groups)))


def fit(
    network: nn.Module,
    losses: Iterator[Tensor],
    steps: int,
    rate: float,
    progress: Progress = quiet,
) -> None:
    """Adam, with a rate that rises over the first tenth of the steps and then falls to zero."""
    optimizer = Adam((network.parameters(), rate))
    network.zero_grad()
    network.train()
    for step, loss in enumerate(itertools.islice(losses, steps)):
        share = (step + 0.5) / steps
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimizer.step(min(share / 0.1, (1 - share) / 0.9))
        progress((step + 1) / steps)
    network.eval()

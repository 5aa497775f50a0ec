"""Attention over frozen experts (section 4 of the paper)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Advice(NamedTuple):
    """What the experts make of each word, indexed by row, word and expert."""

    states: Tensor
    labels: Tensor
    certainty: Tensor

    @staticmethod
    def stack(each: Sequence["Advice"]) -> "Advice":
        """Put together the advice of single experts on words that lie end to end."""
        return Advice(*(torch.stack(part, 1) for part in zip(*each, strict=True)))

    def at(self, places: Tensor) -> "Advice":
        """Rows of advice, out of advice on words that lie end to end."""
        taken = (part.index_select(0, places.flatten()) for part in self)
        return Advice(*(part.view(*places.shape, *part.shape[1:]) for part in taken))


class DomainAttention(nn.Module):
    """A feed-forward scorer for the experts' states, and dot products for their labels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = 3 * width
        self.own = nn.Linear(width, width // 4)
        self.other = nn.Linear(width, width // 4, bias=False)
        self.out = nn.Linear(width // 4, 1)

    def forward(self, own: Tensor, advice: Advice) -> Tensor:
        """Each word's own state beside the experts' weighted states and labels (Eq. 12 to 15)."""
        hidden = self.own(own)[:, :, None] + self.other(advice.states)
        states = mix(self.out(hidden.tanh())[..., 0].softmax(2), advice.states)
        labels = mix(dot(own, advice.labels).softmax(2), advice.labels)
        return torch.cat([own, states, labels], 2)


# These two avoid `@`. Its gradient here is a batch of outer products, which torch on a GPU hands
# to Triton, and Triton needs a C compiler at run time.
def dot(own: Tensor, others: Tensor) -> Tensor:
    return (others * own[:, :, None]).sum(3)


def mix(weights: Tensor, values: Tensor) -> Tensor:
    return (weights[..., None] * values).sum(2)

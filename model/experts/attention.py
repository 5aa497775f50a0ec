"""Attention over frozen experts (section 4 of the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

Scorer = Literal["uniform", "dot", "bilinear", "feedforward"]


@dataclass(frozen=True)
class AttentionForm:
    scorer: Scorer = "dot"
    labels: bool = False
    """Also attend to embeddings of the labels that the experts predict (Eq. 13 to 15)."""
    top: int | None = None
    """K': at each word, hear only this many experts, those surest of their label."""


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
    def __init__(self, width: int, form: AttentionForm) -> None:
        super().__init__()
        self.form = form
        self.width = width * (3 if form.labels else 2)
        if form.scorer == "bilinear":
            self.bilinear = nn.Parameter(torch.eye(width) / width**0.5)
        if form.scorer == "feedforward":
            self.own = nn.Linear(width, width // 4)
            self.other = nn.Linear(width, width // 4, bias=False)
            self.out = nn.Linear(width // 4, 1)

    def forward(self, own: Tensor, advice: Advice) -> Tensor:
        """Each word's own state beside the experts' weighted feedback (Eq. 12)."""
        parts = [own, _mix(self.weights(own, advice), advice.states)]
        if self.form.labels:
            parts.append(_mix(self._softmax(_dot(own, advice.labels), advice), advice.labels))
        return torch.cat(parts, 2)

    def weights(self, own: Tensor, advice: Advice) -> Tensor:
        match self.form.scorer:
            case "uniform":
                scores = torch.zeros_like(advice.certainty)
            case "dot":
                scores = _dot(own, advice.states)
            case "bilinear":
                scores = _dot(own @ self.bilinear, advice.states)
            case "feedforward":
                hidden = self.own(own)[:, :, None] + self.other(advice.states)
                scores = self.out(hidden.tanh())[..., 0]
        return self._softmax(scores, advice)

    def _softmax(self, scores: Tensor, advice: Advice) -> Tensor:
        if self.form.top is not None and self.form.top < scores.shape[2]:
            surest = advice.certainty.topk(self.form.top).indices
            scores = scores + torch.full_like(scores, -torch.inf).scatter(2, surest, 0.0)
        return scores.softmax(2)


# These two avoid `@`. Its gradient here is a batch of outer products, which torch on a GPU hands
# to Triton, and Triton needs a C compiler at run time.
def _dot(own: Tensor, others: Tensor) -> Tensor:
    return (others * own[:, :, None]).sum(3)


def _mix(weights: Tensor, values: Tensor) -> Tensor:
    return (weights[..., None] * values).sum(2)

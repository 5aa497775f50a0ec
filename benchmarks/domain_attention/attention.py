"""The forms of attention that the paper compares (section 4). hotroute serves only one."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from hotroute.model.experts.attention import Advice, dot, mix

Scorer = Literal["uniform", "dot", "bilinear", "feedforward"]


@dataclass(frozen=True)
class AttentionForm:
    scorer: Scorer = "dot"
    labels: bool = False
    """Also attend to embeddings of the labels that the experts predict (Eq. 13 to 15)."""
    top: int | None = None
    """K': at each word, hear only this many experts, those surest of their label."""


class PaperAttention(nn.Module):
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
        parts = [own, mix(self.weights(own, advice), advice.states)]
        if self.form.labels:
            parts.append(mix(self._softmax(dot(own, advice.labels), advice), advice.labels))
        return torch.cat(parts, 2)

    def weights(self, own: Tensor, advice: Advice) -> Tensor:
        match self.form.scorer:
            case "uniform":
                scores = torch.zeros_like(advice.certainty)
            case "dot":
                scores = dot(own, advice.states)
            case "bilinear":
                scores = dot(own @ self.bilinear, advice.states)
            case "feedforward":
                hidden = self.own(own)[:, :, None] + self.other(advice.states)
                scores = self.out(hidden.tanh())[..., 0]
        return self._softmax(scores, advice)

    def _softmax(self, scores: Tensor, advice: Advice) -> Tensor:
        if self.form.top is not None and self.form.top < scores.shape[2]:
            surest = advice.certainty.topk(self.form.top).indices
            scores = scores + torch.full_like(scores, -torch.inf).scatter(2, surest, 0.0)
        return scores.softmax(2)

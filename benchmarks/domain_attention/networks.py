"""The individual model (section 3.1), alone, with attention, or beside a generic LSTM."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.domain_attention.attention import AttentionForm, PaperAttention
from benchmarks.domain_attention.label_embeddings import label_names
from benchmarks.domain_attention.lexicon import Lexicon, Sentences, WordVectors
from hotroute.model.experts.attention import Advice
from hotroute.model.experts.labels import UNLABELLED, Labels, best_tags
from hotroute.model.experts.layers import Dropout, PaddedBiLstm, SlotLayer, padded_tags
from hotroute.model.runtime.arrays import Floats, Ints
from hotroute.model.schema.domain import Example, Slot

WIDTH = 200

States = Callable[[Ints], tuple[Tensor, Tensor, Tensor]]
"""From some rows of the sentences to their words' states, their places, and which are real."""


@dataclass(frozen=True)
class Settings:
    """The paper steps on single utterances at a rate of 4e-4; batches are many times faster."""

    vectors: WordVectors | None = None
    slot_loss: Literal["crf", "local"] = "crf"
    epochs: int = 16
    least_steps: int = 150
    batch: int = 16
    rate: float = 8e-3
    dropout: float = 0.5
    seed: int = 0
    device: str = "cpu"


class LocalSlotLayer(SlotLayer):
    """Tag scores with the local loss (Eq. 6) in place of the CRF's."""

    def loss(self, states: Tensor, tags: Tensor) -> Tensor:
        scores = self.scores(states).flatten(0, 1)
        return functional.cross_entropy(scores, tags.flatten(), reduction="sum")


class Individual(nn.Module):
    """Intents and slots of one domain. `shared` is the generic word LSTM of the DA baseline."""

    def __init__(
        self,
        labels: Labels,
        lexicon: Lexicon,
        settings: Settings,
        width: int = WIDTH,
        shared: PaddedBiLstm | None = None,
    ) -> None:
        super().__init__()
        self.labels, self.lexicon, self.settings, self.shared = labels, lexicon, settings, shared
        self.context = PaddedBiLstm(Lexicon.width, WIDTH // 2)
        self.dropout = Dropout(settings.dropout)
        self.intents = nn.Linear(width, max(len(labels.intents), 1))
        layer = LocalSlotLayer if settings.slot_loss == "local" else SlotLayer
        self.slots = layer(width, labels.tag_count)

    def sentences(self, texts: Sequence[str]) -> Sentences:
        return Sentences(texts, self.settings.vectors, self.settings.device)

    def own_states(self, sentences: Sentences) -> States:
        vectors_at = self.lexicon.reader(sentences)

        def states(rows: Ints) -> tuple[Tensor, Tensor, Tensor]:
            places, real = sentences.cells(rows)
            vectors = self.dropout(vectors_at(places))
            lstms = [lstm for lstm in (self.context, self.shared) if lstm is not None]
            return torch.cat([lstm(vectors, real) for lstm in lstms], 2), places, real

        return states

    def states(self, sentences: Sentences) -> States:
        return self.own_states(sentences)

    def objective(
        self, examples: Sequence[Example], sentences: Sentences
    ) -> Callable[[Ints], Tensor]:
        """The joint loss (Eq. 3 with Eq. 5 or 6) of some rows."""
        states_of = self.states(sentences)
        intents = sentences.join([np.array([self.labels.intent_of(row) for row in examples])])
        tags = sentences.join(list(map(self.labels.tags_of, examples, sentences.spans)))

        def loss(rows: Ints) -> Tensor:
            states, places, real = states_of(rows)
            states = self.dropout(states)
            scores = self._intent_scores(states, real)
            total = functional.cross_entropy(
                scores, intents[rows], reduction="sum", ignore_index=UNLABELLED
            )
            return (total + self.slots.loss(states, padded_tags(tags, places, real))) / len(rows)

        return loss

    def _intent_scores(self, states: Tensor, real: Tensor) -> Tensor:
        scores: Tensor = self.intents((states * real[..., None]).sum(1))
        return scores

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> list[tuple[str | None, list[Slot]]]:
        sentences = self.sentences(texts)
        states_of, steps = self.states(sentences), self.slots.steps().cpu().numpy()
        names = self.labels.intents or (None,)
        answers = []
        for rows in _in_order(sentences):
            states, _, real = states_of(rows)
            intents = self._intent_scores(states, real).argmax(1).tolist()
            scores = self.slots.scores(states).cpu().numpy()
            for row, intent, row_scores in zip(rows, intents, scores, strict=True):
                spans = sentences.spans[row]
                tags = best_tags(row_scores[: len(spans)], steps)
                answers.append((names[intent], self.labels.slots_of(tags, spans, "")))
        return answers

    @torch.no_grad()
    def advise(self, sentences: Sentences, embeddings: dict[str, Floats]) -> Advice:
        """As an expert: each word's state, and the embeddings of its tag and the intent, added."""
        intents, tags = (
            sentences.join([embeddings[name][None] for name in names or ["O"]])
            for names in label_names(self.labels)
        )
        states_of, parts = self.states(sentences), []
        for rows in _in_order(sentences):
            states, _, real = states_of(rows)
            certainty, tag = self.slots.scores(states).max(2)
            intent = self._intent_scores(states, real).argmax(1, keepdim=True)
            parts.append((states[real], (tags[tag] + intents[intent])[real], certainty[real]))
        return Advice(*map(torch.cat, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Panel:
    """Frozen experts, and the embeddings of their labels."""

    experts: dict[str, Individual]
    embeddings: dict[str, Floats]

    def advise(self, sentences: Sentences) -> Advice:
        return Advice.stack([e.advise(sentences, self.embeddings) for e in self.experts.values()])


class Attending(Individual):
    """An individual model that also hears a panel of experts (section 4)."""

    def __init__(
        self,
        labels: Labels,
        lexicon: Lexicon,
        settings: Settings,
        panel: Panel,
        form: AttentionForm,
    ) -> None:
        attention = PaperAttention(WIDTH, form)
        super().__init__(labels, lexicon, settings, attention.width)
        self.panel, self.attention = panel, attention

    def states(self, sentences: Sentences) -> States:
        own_states, advice = self.own_states(sentences), self.panel.advise(sentences)

        def states(rows: Ints) -> tuple[Tensor, Tensor, Tensor]:
            own, places, real = own_states(rows)
            return self.attention(own, advice.at(places)), places, real

        return states

    @torch.no_grad()
    def attention_by_expert(self, texts: Sequence[str]) -> dict[str, float]:
        """Each expert's weight (Eq. 10), averaged over the words of the texts."""
        sentences = self.sentences(texts)
        own_states, advice = self.own_states(sentences), self.panel.advise(sentences)
        weights = [
            self.attention.weights(own, advice.at(places))[real]
            for own, places, real in map(own_states, _in_order(sentences))
        ]
        return dict(zip(self.panel.experts, torch.cat(weights).mean(0).tolist(), strict=True))


def _in_order(sentences: Sentences) -> Iterator[Ints]:
    count = len(sentences.lengths)
    return (np.arange(start, min(start + 128, count)) for start in range(0, count, 128))

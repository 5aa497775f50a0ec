"""A trained expert, in NumPy alone. `head.py` is the same network in torch, for training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hotroute.model.errors import ModelError
from hotroute.model.experts.chances import TagChances
from hotroute.model.experts.features import EncodedWords
from hotroute.model.experts.labels import best_tags
from hotroute.model.experts.mending import mended
from hotroute.model.experts.weights import Weights, unpack
from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.schema.answer import Intent, SlotValue
from hotroute.model.text.emoji import has_emoji
from hotroute.model.text.normal import normalise
from hotroute.model.text.words import loose_key


@dataclass(frozen=True)
class Parse:
    intent: Intent | None
    slots: list[SlotValue]
    attended: list[tuple[str, float]]
    """The domain of each expert that was attended to, and its mean weight over the words."""
    chances: TagChances | None = None
    """None if the expert knows no slots."""


class Expert:
    """Immutable, and safe to use from several threads."""

    def __init__(self, blob: bytes, source: Callable[[str], "Expert"] | None = None) -> None:
        """`source` gives a plain expert by its hash, and is needed if this one attends."""
        self.header, self._weights = unpack(blob)
        if self.header.sources and source is None:
            raise ModelError(f"The expert of {self.header.domain!r} needs those it attends to.")
        self._sources = [source(name) for name in self.header.sources] if source else []
        self.attends_to = [expert.header.domain for expert in self._sources]
        self._loosely_known = {
            slot: {loose_key(value): form for value, form in reversed(known.items())}
            for slot, known in self.header.canonical.items()
        }

    def parse(self, encoded: EncodedWords) -> Parse:
        states, attention = self._states(encoded)
        attended = sorted(zip(self.attends_to, attention, strict=True), key=lambda pair: -pair[1])
        slots, chances = self._slots(states, encoded)
        return Parse(self._intent(states, encoded), slots, attended, chances)

    def intent(self, encoded: EncodedWords) -> Intent | None:
        return self._intent(self._states(encoded)[0], encoded)

    def canonical(self, slot: str, value: str) -> str | None:
        """The form that an example gave this value, however it is spaced or punctuated."""
        if not (known := self.header.canonical.get(slot)):
            return None
        return known.get(normalise(value)) or self._loosely_known[slot].get(loose_key(value))

    def advise(self, encoded: EncodedWords) -> tuple[Floats, Floats]:
        """For an expert that attends to this one: each word's state, and its tags' chances."""
        (states,) = _own_states([self._weights], encoded.features)
        return states, self._tag_chances(states)

    def embed(self, chances: Floats) -> Floats:
        """The expected embedding of each word's tag."""
        return chances @ self._weights["tags"]

    def _tag_chances(self, states: Floats) -> Floats:
        return _softmax(_dense(self._weights, "slots", states))

    def _states(self, encoded: EncodedWords) -> tuple[Floats, list[float]]:
        weights = self._weights
        heard = _own_states([weights, *(s._weights for s in self._sources)], encoded.features)
        own, others = heard[0], heard[1:]
        if not self._sources:
            return own, []
        pairs = zip(self._sources, others, strict=True)
        labels = np.array([source.embed(source._tag_chances(states)) for source, states in pairs])
        hidden = np.tanh(_dense(weights, "own", own) + others @ weights["other"])
        on_states = _softmax((hidden @ weights["out"])[..., 0].T)
        on_labels = _softmax(np.einsum("kwd,wd->wk", labels, own))
        feedback = (
            np.einsum("wk,kwd->wd", on_states, others),
            np.einsum("wk,kwd->wd", on_labels, labels),
        )
        return np.hstack([own, *feedback]), on_states.mean(0).tolist()

    def _intent(self, states: Floats, encoded: EncodedWords) -> Intent | None:
        if not (names := self.header.labels.intents):
            return None
        pooled = np.concatenate([states.mean(0), encoded.gist])
        chances = _softmax(_dense(self._weights, "intents", pooled))
        best = int(chances.argmax())
        return Intent(names[best], float(chances[best]))

    def _slots(
        self, states: Floats, encoded: EncodedWords
    ) -> tuple[list[SlotValue], TagChances | None]:
        if not self.header.labels.slots:
            return [], None
        scores, text = _dense(self._weights, "slots", states), encoded.text
        if not (self.header.emoji_slots or text.isascii()):
            scores[[has_emoji(text[start:end]) for start, end in encoded.words], 1:] = -np.inf
        tags = best_tags(scores, self._weights["steps"])
        found = self.header.labels.slots_of(tags, encoded.words, text, encoded.gap)
        chances = TagChances(self.header.labels, encoded.words, scores, self._weights["steps"])
        rated = [replace(s, confidence=chances.of_slot(s)) for s in found if s.end > s.start]
        slots = [replace(s, canonical=self.canonical(s.name, s.value)) for s in mended(rated, text)]
        return slots, chances


def _dense(weights: Weights, name: str, values: Floats) -> Floats:
    return values @ weights[name] + weights[f"{name}.bias"]


def _softmax(scores: Array) -> Floats:
    grown = np.exp(scores - scores.max(-1, keepdims=True))
    chances: Floats = grown / grown.sum(-1, keepdims=True)
    return chances


def _own_states(experts: Sequence[Weights], features: Floats) -> Floats:
    """Each expert's projection plus its BiLSTM's output. All the LSTMs step together.

    The gates are input, forget, output and cell. The first three are stored halved, so that one
    tanh serves all four: sigmoid(x) = (1 + tanh(x / 2)) / 2.
    """
    projected = np.array([_dense(weights, "project", features) for weights in experts])
    recurrent = np.concatenate([weights["recurrent"] for weights in experts])
    lanes, width, _ = recurrent.shape
    inputs = np.empty((len(features), lanes, 1, 4 * width), np.float32)
    for i, weights in enumerate(experts):
        both = _dense(weights, "gates", projected[i])
        inputs[:, 2 * i, 0], inputs[:, 2 * i + 1, 0] = both[:, : 4 * width], both[::-1, 4 * width :]
    outputs = np.empty((len(features), lanes, 1, width), np.float32)
    state = cell = np.zeros_like(outputs[0])
    for word, gates in enumerate(inputs):
        gates = np.tanh(gates + state @ recurrent)
        opened = gates * 0.5 + 0.5
        cell = opened[..., width : 2 * width] * cell + opened[..., :width] * gates[..., 3 * width :]
        state = outputs[word] = opened[..., 2 * width : 3 * width] * np.tanh(cell)
    joined = np.concatenate([outputs[:, 0::2, 0], outputs[::-1, 1::2, 0]], 2)
    states: Floats = projected + joined.transpose(1, 0, 2)
    return states

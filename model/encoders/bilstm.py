"""The paper's encoder: word embeddings and a bidirectional LSTM, trained on the first domains."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from hotroute.model.encoders.base import BILSTM, Encoded, EncoderSpec, Tokens
from hotroute.model.encoders.tokens import MAX_TOKENS, Tokenizer, micro_batches, pad
from hotroute.model.errors import EncoderError
from hotroute.model.runtime.arrays import Array
from hotroute.model.text.hashed_words import HashedWords

WIDTH = 200
UNKNOWN, _START, _END = range(3)
_MARKS = ("[UNK]", "[CLS]", "[SEP]")
# Punctuation, and Chinese and Japanese characters, are words by themselves.
_WORD = re.compile("[^\\s!-/:-@\\[-`{-~\u3000-\u9fff]+|\\S")
_MOST_WORDS = 50_000
_BATCH_TOKENS = 4096
_STORED, _FINGERPRINT = ("word_hashes", "whole_word_hashes"), "fingerprint"


class WordIds(NamedTuple):
    ids: HashedWords
    ranks: HashedWords
    """As `Tokenizer.whole_words`."""

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        whole = [word for word in words if re.fullmatch("[a-z]{2,}", word)]
        return cls(*(HashedWords.of({w: n for n, w in enumerate(own)}) for own in (words, whole)))

    def tensors(self) -> dict[str, Tensor]:
        """Each word's number is its place."""
        return {name: torch.tensor(each.hashes) for name, each in zip(_STORED, self, strict=True)}

    @classmethod
    def taken_from(cls, weights: dict[str, Tensor]) -> Self:
        stored = (weights.pop(name).numpy() for name in _STORED)
        return cls(*(HashedWords(hashes, np.arange(len(hashes))) for hashes in stored))


class BiLstm(nn.Module):
    def __init__(self, vocabulary: WordIds, width: int = WIDTH, dropout: float = 0.0) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.words = nn.Embedding(len(vocabulary.ids), width)
        self.dropout = nn.Dropout(dropout)
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Each row's two final states as a unit vector, and its tokens' states."""
        words = self.words(ids)
        packed = rnn.pack_padded_sequence(
            self.dropout(words), real.sum(1).cpu(), batch_first=True, enforce_sorted=False
        )
        outputs, (final, _) = self.lstm(packed)
        states, _ = rnn.pad_packed_sequence(outputs, batch_first=True)
        # There is one layer, so it stands for both the middle and the last.
        return functional.normalize(torch.hstack([*final]), dim=1), [words, states, states]

    def to_bytes(self) -> bytes:
        weights = {name: value.to("cpu", copy=True) for name, value in self.state_dict().items()}
        return safetensors.torch.save(weights | self.vocabulary.tensors())

    @classmethod
    def from_bytes(cls, stored: bytes) -> "BiLstm":
        weights = safetensors.torch.load(stored)
        weights.pop(_FINGERPRINT, None)
        network = cls(WordIds.taken_from(weights), weights["words.weight"].shape[1])
        network.load_state_dict(weights)
        return network


def vocabulary_of(texts: Sequence[str]) -> WordIds:
    """The marks, then the texts' words from the most common down."""
    counts = Counter(word for text in texts for word in _WORD.findall(text.lower()))
    return WordIds.of([*_MARKS, *(word for word, _ in counts.most_common(_MOST_WORDS))])


class WordTokenizer(Tokenizer):
    """It can spell only the words that it has met since it was opened."""

    def __init__(self, vocabulary: WordIds) -> None:
        self._vocabulary, self._prefix, self._met = vocabulary, "", dict(enumerate(_MARKS))
        self.limit, self.size, self.lead = MAX_TOKENS, len(vocabulary.ids), 1

    def spell(self, ids: Sequence[int]) -> list[str]:
        return [self._met[number] for number in ids]

    @cached_property
    def whole_words(self) -> Mapping[str, int]:
        return self._vocabulary.ranks

    def _ids(self, text: str, *, marks: bool) -> list[int]:
        words = _WORD.findall(text.lower())
        ids = [self._vocabulary.ids.get(word, UNKNOWN) for word in words]
        self._met.update({n: word for n, word in zip(ids, words, strict=True) if n != UNKNOWN})
        return [_START, *ids, _END] if marks else ids


def with_vocabulary(weights: Mapping[str, Array], words: Sequence[str], fingerprint: str) -> bytes:
    """Weights as `BiLstm.to_bytes` stores them, but with a fingerprint that is not their hash."""
    tensors = {name: torch.tensor(value) for name, value in weights.items()}
    tensors[_FINGERPRINT] = torch.tensor(list(bytes.fromhex(fingerprint)), dtype=torch.uint8)
    return safetensors.torch.save(tensors | WordIds.of(words).tensors())


def _fingerprint(stored: bytes) -> str:
    """Damaged weights get their hash, which then differs from the fingerprint that was expected."""
    with suppress(safetensors.SafetensorError, KeyError):
        return safetensors.torch.load(stored)[_FINGERPRINT].numpy().tobytes().hex()
    return hashlib.sha256(stored).hexdigest()


class BiLstmEncoder:
    def __init__(self, spec: EncoderSpec, device: str) -> None:
        if not spec.trained:
            raise EncoderError(
                f"The {BILSTM} encoder has no weights until it is trained on some domains. "
                f"Add domains with another encoder first, then rebuild with {BILSTM}."
            )
        self.spec = replace(spec, fingerprint=_fingerprint(spec.trained))
        if spec.fingerprint not in (None, self.spec.fingerprint):
            raise EncoderError(
                f"The weights of the {BILSTM} encoder are not the ones that this model was "
                "trained with. Restore a backup, or rebuild."
            )
        self._device = device
        self._network = BiLstm.from_bytes(spec.trained).to(device).eval().requires_grad_(False)
        self.width = self._network.words.embedding_dim
        self.tokenizer: Tokenizer = WordTokenizer(self._network.vocabulary)
        self.piece_embeddings = self._network.words.weight.cpu().numpy()

    def encode(self, texts: Sequence[str], *, states: bool = False) -> Encoded:
        sequences, truncated = self.tokenizer(texts)
        vectors = np.empty((len(texts), self.width), np.float32)
        tokens: dict[int, Tokens] = {}
        for batch in micro_batches([len(ids) for ids in sequences], _BATCH_TOKENS):
            padded = pad([sequences[i] for i in batch])
            pooled, shown = self._network(*(torch.from_numpy(a).to(self._device) for a in padded))
            vectors[batch] = pooled.cpu().numpy()
            if states:
                for i, rows in zip(batch, torch.cat(shown, 2).cpu().numpy(), strict=True):
                    tokens[i] = Tokens(sequences[i], rows[: len(sequences[i])])
        in_order = [tokens[i] for i in range(len(texts))] if states else None
        return Encoded(vectors, truncated, in_order)

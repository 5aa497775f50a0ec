"""Words to the character-sensitive vectors of section 3.1."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hotroute.model.encoders.base import Encoder
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.experts.layers import PaddedBiLstm
from hotroute.model.experts.optimiser import Ragged
from hotroute.model.runtime.arrays import Floats, unit
from hotroute.model.text.words import split_words

CHARACTER_WIDTH = 25
WORD_WIDTH = 100
_LONGEST_WORD = 20

WordVectors = Callable[[str], Floats]
"""A pretrained vector of `WORD_WIDTH` for any word."""


def piece_vectors(encoder: Encoder) -> WordVectors:
    """Pretrained word vectors, from the main components of a transformer's input embeddings."""
    table = open_checkpoint(encoder.spec).weights()["words.weight"]
    table = table - table.mean(0)
    table = table @ np.linalg.eigh(table.T @ table).eigenvectors[:, -WORD_WIDTH:]
    return lambda word: 5 * unit(table[encoder.tokenizer.pieces(word)].sum(0))


class Sentences(Ragged):
    """Texts cut into words. Each distinct word is a type."""

    def __init__(self, texts: Sequence[str], vectors: WordVectors | None, device: str) -> None:
        self.spans = [split_words(text) or [(0, 0)] for text in texts]
        super().__init__([len(spans) for spans in self.spans], device)
        types: dict[str, int] = {}
        numbers = [
            types.setdefault(text[start:end] or " ", len(types))
            for text, spans in zip(texts, self.spans, strict=True)
            for start, end in spans
        ]
        self.types = list(types)
        self.words = torch.tensor(numbers, device=device)
        self.pretrained = torch.zeros(len(types), WORD_WIDTH, device=device)
        if vectors:
            self.pretrained = self.join([vectors(word)[None] for word in types])


class Lexicon(nn.Module):
    """A word's vector is its characters' BiLSTM states beside its own embedding."""

    width = 2 * CHARACTER_WIDTH + WORD_WIDTH

    def __init__(self, types: Sequence[str]) -> None:
        super().__init__()
        letters, words = sorted(set("".join(types))), sorted({word.lower() for word in types})
        self._letter_ids = {letter: i for i, letter in enumerate(letters, 1)}
        self._word_ids = {word: i for i, word in enumerate(words, 1)}
        self.letters = nn.Embedding(len(letters) + 1, CHARACTER_WIDTH, padding_idx=0)
        self.spelling = PaddedBiLstm(CHARACTER_WIDTH, CHARACTER_WIDTH)
        # A change to the pretrained vector, so that a word unseen in training keeps its own.
        self.words = nn.Embedding(len(words) + 1, WORD_WIDTH, padding_idx=0)
        nn.init.zeros_(self.words.weight)

    def reader(self, sentences: Sentences) -> Callable[[Tensor], Tensor]:
        """A function from places in the sentences to the vectors of the words there."""
        cut = [word[:_LONGEST_WORD] for word in sentences.types]
        spelt = Ragged([len(word) for word in cut], sentences.device)
        letters = spelt.join([np.array([self._letter_ids.get(c, 0) for c in word]) for word in cut])
        words = spelt.join([np.array([self._word_ids.get(w.lower(), 0) for w in sentences.types])])

        def vectors(places: Tensor) -> Tensor:
            types, where = torch.unique(sentences.words[places], return_inverse=True)
            cells, real = spelt.cells(types.cpu().numpy())
            ahead, back = self.spelling(self.letters(letters[cells]), real).chunk(2, 2)
            last = ahead[torch.arange(len(types)), real.sum(1) - 1]
            own = sentences.pretrained[types] + self.words(words[types])
            return nn.functional.embedding(where, torch.cat([last, back[:, 0], own], 1))

        return vectors

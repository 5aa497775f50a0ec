"""Texts to token ids, and token ids to micro-batches. Nothing here depends on the device."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import tokenizers

from hotroute.model.runtime.arrays import Bools, Ints

MAX_TOKENS = 256


class Tokenizer:
    def __init__(
        self,
        source: tokenizers.Tokenizer,
        limit: int = MAX_TOKENS,
        prefix: str = "",
        *,
        lowercase: bool = False,
    ) -> None:
        source.padding = source.truncation = None
        self._compiled = source.compile()
        self._prefix = prefix
        self._lowercase = lowercase
        self.limit = limit
        """A text with more ids keeps the first `limit - limit // 2` and the last `limit // 2`."""
        self.size = self._compiled.get_vocab_size()
        self.lead = 1 + len(self.pieces(prefix.rstrip()))
        """How many ids come before a text's own: the start mark and the prefix. One follows."""

    def __call__(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        """Each text's ids, and whether its middle was dropped to fit the encoder."""
        whole = [self._ids(self._prefix + text, marks=True) for text in texts]
        head, tail = self.limit - self.limit // 2, self.limit // 2
        kept = [ids[:head] + ids[-tail:] if len(ids) > self.limit else ids for ids in whole]
        return kept, [len(ids) > self.limit for ids in whole]

    def pieces(self, text: str) -> list[int]:
        """The ids of a text or part of one, with no marks, prefix or limit."""
        return self._ids(text, marks=False)

    def spell(self, ids: Sequence[int]) -> list[str]:
        """Each id as the vocabulary writes it, such as `##ing` or `▁the`."""
        return self._compiled.decode_tokens(ids)

    @cached_property
    def whole_words(self) -> Mapping[str, int]:
        """The words of plain letters that are one token, each with its rank: common ones first."""
        pieces = "\n".join(self.spell(list(range(self.size))))
        # WordPiece marks the pieces that go on with a word, and other kinds those that start one.
        mark = max("\u0120\u2581", key=pieces.count)
        start = mark if pieces.count(mark) > pieces.count("\n##") else ""
        words = re.findall(f"^{start}([A-Za-z]{{2,}})$", pieces, re.MULTILINE)
        return {word: rank for rank, word in enumerate(dict.fromkeys(map(str.lower, words)))}

    def _ids(self, text: str, *, marks: bool) -> list[int]:
        text = text.lower() if self._lowercase else text
        # A "[SEP]" that a user typed is text, hence encode_special_tokens.
        return self._compiled.encode(text, add_special_tokens=marks, encode_special_tokens=True).ids


def micro_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions in `lengths`, shortest first, in groups that pad to `budget` tokens at most."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def pad(sequences: Sequence[Sequence[int]]) -> tuple[Ints, Bools]:
    """A rectangle of ids, and which of its cells are real."""
    lengths = np.array([len(ids) for ids in sequences])
    real = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(real.shape, np.int64)
    padded[real] = [token for ids in sequences for token in ids]
    return padded, real

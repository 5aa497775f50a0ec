"""Texts to token ids, and token ids to micro-batches. Nothing here depends on the device."""

from collections.abc import Iterator, Sequence

import numpy as np
import tokenizers

from hotroute.model.arrays import Bools, Ints
from hotroute.model.encoders.checkpoint import Checkpoint
from hotroute.model.errors import EncoderError


class Tokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        try:
            source = tokenizers.Tokenizer.from_file(checkpoint.folder / "tokenizer.json")
            source.padding = source.truncation = None
            self._compiled = source.compile()
        except ValueError as error:
            name = checkpoint.spec.name
            raise EncoderError(f"The tokenizer of {name} cannot be read: {error}") from error
        self._checkpoint = checkpoint

    def __call__(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        """Each text's ids, and whether its middle was dropped to fit the encoder."""
        limit, prefix = self._checkpoint.max_tokens, self._checkpoint.prefix
        if self._checkpoint.lowercase:
            texts = [text.lower() for text in texts]
        # A "[SEP]" that a user typed is text, hence encode_special_tokens.
        whole = [self._compiled.encode(prefix + t, encode_special_tokens=True).ids for t in texts]
        head, tail = limit - limit // 2, limit // 2
        kept = [ids[:head] + ids[-tail:] if len(ids) > limit else ids for ids in whole]
        return kept, [len(ids) > limit for ids in whole]


def micro_batches(sequences: Sequence[Sequence[int]], budget: int) -> Iterator[list[int]]:
    """Positions of the sequences, shortest first, in groups that pad to `budget` tokens."""
    batch: list[int] = []
    for index in sorted(range(len(sequences)), key=lambda i: len(sequences[i])):
        if batch and (len(batch) + 1) * len(sequences[index]) > budget:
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

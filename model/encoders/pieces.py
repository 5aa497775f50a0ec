"""Text to vectors with no transformer: the mean of an encoder's word-piece embeddings."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain
from weakref import WeakKeyDictionary

import numpy as np

from hotroute.model.encoders.base import Encoded, Encoder
from hotroute.model.runtime.arrays import unit


class PieceEncoder:
    """It runs on the CPU whatever the device. It gives no token states."""

    def __init__(self, encoder: Encoder) -> None:
        self.spec = replace(encoder.spec, fingerprint=f"pieces of {encoder.spec.fingerprint}")
        self.width, self.tokenizer = encoder.width, encoder.tokenizer
        self.piece_embeddings = encoder.piece_embeddings

    def encode(self, texts: Sequence[str], *, states: bool = False) -> Encoded:
        sequences, truncated = self.tokenizer(texts)
        own = [ids[self.tokenizer.lead : -1] or ids for ids in sequences]
        pieces = self.piece_embeddings.take(list(chain.from_iterable(own)), 0)
        starts = list(accumulate(map(len, own), initial=0))[:-1]
        return Encoded(unit(np.add.reduceat(unit(pieces.astype(np.float32)), starts)), truncated)


_OF_ENCODERS = WeakKeyDictionary[Encoder, PieceEncoder]()


def piece_encoder(encoder: Encoder) -> PieceEncoder:
    if encoder not in _OF_ENCODERS:
        _OF_ENCODERS[encoder] = PieceEncoder(encoder)
    return _OF_ENCODERS[encoder]

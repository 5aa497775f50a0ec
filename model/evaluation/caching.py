"""Encoders that encode each text once, since every fold reads the same texts."""

from collections.abc import Sequence

import numpy as np

from hotroute.model.encoders.base import Encoded, Encoder, EncoderSpec
from hotroute.model.encoders.loading import Encoders
from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.runtime.devices import Runtime


class CachingEncoder:
    """It does not say which texts were truncated."""

    def __init__(self, encoder: Encoder) -> None:
        self.spec, self.width, self.tokenizer = encoder.spec, encoder.width, encoder.tokenizer
        self.encoder = encoder
        self.vectors: dict[str, Floats] = {}
        """For each text, a row for the last layer and one for the middle, if there is one."""

    @property
    def piece_embeddings(self) -> Array:
        return self.encoder.piece_embeddings

    def encode(self, texts: Sequence[str], *, states: bool = False) -> Encoded:
        if states or not texts:
            return self.encoder.encode(texts, states=states)
        if new := [text for text in dict.fromkeys(texts) if text not in self.vectors]:
            self.remember(new)
        last, *middle = np.array([self.vectors[text] for text in texts]).swapaxes(0, 1)
        return Encoded(last, [False] * len(texts), None, *middle)

    def remember(self, texts: Sequence[str]) -> None:
        encoded = self.encoder.encode(texts)
        layers = [each for each in (encoded.vectors, encoded.middle) if each is not None]
        self.vectors |= zip(texts, np.stack(layers, 1), strict=True)


class CachingEncoders(Encoders):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._last: CachingEncoder | None = None

    def open(self, spec: EncoderSpec) -> Encoder:
        encoder = super().open(spec)
        if self._last is None or self._last.encoder is not encoder:
            self._last = CachingEncoder(encoder)
        return self._last

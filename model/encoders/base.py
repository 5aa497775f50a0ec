"""What every encoder offers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from hotroute.model.runtime.arrays import Array, Floats

if TYPE_CHECKING:
    from hotroute.model.encoders.tokens import Tokenizer

AUTO = "auto"
"""In place of an encoder's name: the examples choose between the next two."""
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    DEFAULT_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
FINGERPRINTS = {
    DEFAULT_ENCODER: "51a96e8a30df986d433f69320fc093dc97be39e31f3a51d15d344137a853251a",
    MULTILINGUAL_ENCODER: "57db85a0e24fe83b9e9441e33c8cec6686d238f754a66a6b3b0c7997c97ea7ab",
}
"""The fingerprints of those revisions. A cached copy that matches one is accepted."""
BILSTM = "bilstm"
"""The name of the encoder that is trained on the initial domains, and has no files."""


def is_named(encoder: str | None) -> bool:
    """Whether a setting names an encoder, and so does not leave the choice to the examples."""
    return encoder not in (None, AUTO)


def first_encoder(setting: str | None) -> str:
    """The one that is opened before there are any examples."""
    return setting if setting and is_named(setting) else DEFAULT_ENCODER


Progress = Callable[[float], None]
"""Told how much of a task is done, from 0 to 1."""


def quiet(_: float) -> None:
    """The `Progress` that tells nobody."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    return lambda done: progress(start + done * (end - start))


@dataclass(frozen=True)
class EncoderSpec:
    """Enough to open the very same encoder again, on any machine."""

    name: str
    revision: str | None = None
    fingerprint: str | None = None
    """A hash of all that decides the vectors. None until the encoder has been opened once."""
    trained: bytes | None = field(default=None, repr=False, compare=False)
    """Weights that hotroute trained itself, as safetensors."""


class Tokens(NamedTuple):
    ids: list[int]
    states: Floats
    """A row for each id: the first, middle and last layer side by side, `3 * width` in all."""


class Encoded(NamedTuple):
    vectors: Floats
    """One unit vector a text, from the last layer."""
    truncated: list[bool]
    tokens: list[Tokens] | None = None
    """Only where the states were asked for."""
    middle: Floats | None = None
    """The mean of the middle layer's token states, as a unit vector. The BiLSTM has none."""

    def part(self, places: list[int]) -> "Encoded":
        middle = None if self.middle is None else self.middle[places]
        tokens = self.tokens and [self.tokens[i] for i in places]
        return Encoded(self.vectors[places], [self.truncated[i] for i in places], tokens, middle)


class Encoder(Protocol):
    spec: EncoderSpec
    width: int
    tokenizer: "Tokenizer"

    @property
    def piece_embeddings(self) -> Array:
        """A row for each token id, on the host."""

    def encode(self, texts: Sequence[str], *, states: bool = False) -> Encoded:
        """Safe to call from several threads at once."""

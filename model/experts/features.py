"""An utterance as the experts see it: a vector for each word, from the router's own encoding."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hotroute.model.encoders.base import Encoder, Tokens
from hotroute.model.experts.alignment import align
from hotroute.model.runtime.arrays import Floats, unit
from hotroute.model.text.edits import EditedText, Span
from hotroute.model.text.words import split_words

MAX_WORDS = 512
SPELLING_WIDTH = 128


@dataclass(frozen=True)
class EncodedWords:
    text: str
    words: list[Span]
    features: Floats
    """A row a word: three layers of the encoder's states, then the word's spelling."""
    gist: Floats
    """The mean of the tokens' states."""
    gap: int = -1
    """In a truncated utterance, the first word after the part that was not read."""


def encode_words(
    edited: EditedText, encoder: Encoder, tokens: Tokens, truncated: bool
) -> EncodedWords:
    """`tokens` and `truncated` are what `encoder.encode(..., states=True)` gave for `edited.text`.

    The words' offsets and spellings are those of the text as it was sent.
    """
    tokenizer, text = encoder.tokenizer, edited.text
    words = split_words(text) or [(0, 0)]
    pieces = tokenizer.spell(tokens.ids[tokenizer.lead : -1]) or [""]
    cut = tokenizer.limit - tokenizer.limit // 2 - tokenizer.lead if truncated else None
    covered = align([text[a:b] for a, b in words], pieces, cut) or {0: (0, 0)}
    # The words of an emoji's name all stand for the one emoji, so only the first is kept.
    spans = {i: edited.sent_span(*words[i]) for i in covered}
    kept = [i for i in covered if spans[i] != spans.get(i - 1)]
    if len(kept) > MAX_WORDS:
        del kept[MAX_WORDS // 2 : -MAX_WORDS // 2]
    gap = next((i for i, word in enumerate(kept) if word - i != kept[0]), -1)
    spaced = [text[words[i][0] - 1 : words[i][0]].isspace() for i in kept]
    text, words = edited.sent, [spans[i] for i in kept]

    layers = unit(tokens.states.reshape(len(tokens.ids), 3, -1))
    states = layers.reshape(len(layers), -1) * np.float32(layers.shape[2] ** 0.5)
    first, last = np.array([covered[i] for i in kept]).T + tokenizer.lead
    spellings = list(map(_spelling, (text[a : min(b, a + 32)] for a, b in words), spaced))
    features = np.hstack([(states[first] + states[last]) / 2, np.array(spellings)])
    return EncodedWords(text, words, features, states.mean(0), gap)


def encode_all_words(texts: Sequence[str], encoder: Encoder) -> Iterator[EncodedWords]:
    for start in range(0, len(texts), 128):
        some = texts[start : start + 128]
        encoded = encoder.encode(some, states=True)
        for text, tokens, cut in zip(some, encoded.tokens or (), encoded.truncated, strict=True):
            yield encode_words(EditedText(text, text), encoder, tokens, cut)


@lru_cache(maxsize=8192)
def _spelling(word: str, spaced: bool) -> Floats:
    """What an encoder may have lost: the letter case, and which unknown word or sign this is."""
    digest = hashlib.blake2b(word.casefold().encode(errors="replace"), digest_size=15).digest()
    shape = (word.islower(), word.istitle(), word.isupper(), word.isdigit(), word.isalpha())
    flags = np.array([*shape, len(word) == 1, len(word) > 6, spaced], np.float32)
    bits = np.unpackbits(np.frombuffer(digest, np.uint8)).astype(np.float32)
    spelling: Floats = np.concatenate([bits * 2 - 1, flags * 3])
    return spelling

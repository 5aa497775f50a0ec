"""How a base reads text: what it cleans away, which layers it takes, and how it weighs words.

All of it follows from the base's recipe and vocabulary, which no add changes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from hotroute.model.encoders.base import Encoded, Encoder, Progress, quiet
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.vocabulary import NO_VOCABULARY, Vocabulary
from hotroute.model.routing.words import WordFeatures
from hotroute.model.runtime.arrays import Floats
from hotroute.model.text.courtesy import courtesy_edits
from hotroute.model.text.edits import EditedText, TextEdit
from hotroute.model.text.emoji import emoji_edits
from hotroute.model.text.keys import text_key
from hotroute.model.text.masking import PLACEHOLDER, mask
from hotroute.model.text.own_spelling import OwnWordsSpeller
from hotroute.model.text.spelling import Speller
from hotroute.model.text.stand_ins import with_shapes, without_values
from hotroute.model.text.styled import styled_edits

_TEXTS_AT_ONCE = 1024


@dataclass(frozen=True)
class Features:
    recipe: Recipe
    encoder: Encoder
    vocabulary: Vocabulary = NO_VOCABULARY

    @cached_property
    def _speller(self) -> Speller | OwnWordsSpeller | None:
        if not (self.recipe.repair_spelling and self.vocabulary.spellings):
            return None
        if self.vocabulary.alphabet:
            known = self.vocabulary
            pieces = self.encoder.tokenizer.pieces
            return OwnWordsSpeller(known.spellings, known.alphabet, known.dictionary, pieces)
        general = self.encoder.tokenizer.whole_words
        return Speller(self.vocabulary.spellings, general, self.vocabulary.dictionary)

    @classmethod
    def fit(cls, recipe: Recipe, encoder: Encoder, domains: Sequence[Sequence[str]]) -> Self:
        """The features of a new base, from the texts of each of its domains."""
        blank = cls(recipe, encoder)
        if not (recipe.repair_spelling or recipe.subwords):
            return blank
        cleaned = [[blank.clean(text) for text in texts] for texts in domains]
        return cls(recipe, encoder, Vocabulary.of(cleaned, any_language=recipe.any_language))

    def clean(self, text: str) -> EditedText:
        """What the encoder is given in place of the text."""
        masked = mask(text) if self.recipe.masks else ""
        if not PLACEHOLDER.search(masked):
            return self.tidy(text)
        return without_values(masked, self._edits(with_shapes(masked)))._replace(unmasked=text)

    def key(self, text: EditedText) -> int:
        """The recipe's key of a text that `clean` gave. Most need not be masked a second time."""
        return self.recipe.key(text.unmasked) if text.unmasked else text_key(text.sent)

    def tidy(self, text: str) -> EditedText:
        """Cleaned, but not masked."""
        return EditedText.of(text, self._edits(text))

    def _edits(self, text: str) -> list[TextEdit]:
        edits = emoji_edits(text) if self.recipe.read_emoji else []
        if self.recipe.read_styled:
            edits += styled_edits(text)
        if self.recipe.drop_courtesy:
            edits += courtesy_edits(text, self.vocabulary.spellings)
        if self._speller:
            edits += self._speller.edits(text, skip=edits)
        return edits

    def vectors(self, encoded: Encoded) -> Floats:
        """A unit vector for each text."""
        if not self.recipe.middle_layer or encoded.middle is None:
            return encoded.vectors
        both: Floats = np.concatenate([encoded.vectors, encoded.middle], 1) * np.float32(0.5**0.5)
        return both

    def inputs(
        self,
        texts: Sequence[EditedText],
        vectors: Floats,
        lists: Sequence[Sequence[str]] | None = None,
    ) -> Inputs:
        if self.recipe.subwords:
            found = WordFeatures.with_subwords(texts, any_script=self.recipe.any_language)
            words = self.vocabulary.weighed(found)
        else:
            words = WordFeatures.of([each.text for each in texts])
        sent = [each.unmasked or each.sent for each in texts]
        return Inputs(sent, vectors, words, lists or [()] * len(texts))

    def encode(self, texts: Sequence[str], progress: Progress = quiet) -> list[Floats]:
        """The vectors of any number of cleaned texts, in bounded memory and half precision."""
        vectors: list[Floats] = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            encoded = self.encoder.encode(texts[start : start + _TEXTS_AT_ONCE])
            vectors.extend(self.vectors(encoded).astype(np.float16))
            progress(len(vectors) / len(texts))
        return vectors

    def has_vectors_like(self, other: Self) -> bool:
        """Whether both give the same vector to the same cleaned text."""
        same_encoder = self.encoder.spec.fingerprint == other.encoder.spec.fingerprint
        return same_encoder and self.recipe.middle_layer == other.recipe.middle_layer

    def by_cleaned_text(self, vectors: Iterable[tuple[str, Floats]]) -> Mapping[str, Floats]:
        """Another base may clean a text differently, so this is the key for reusing a vector."""
        return {self.clean(text).text: vector for text, vector in vectors}

"""What a base knows of its examples' words. It is frozen with the base, so no add moves a score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hotroute.model.routing.words import WordFeatures, is_subword
from hotroute.model.runtime.arrays import Array
from hotroute.model.text.edits import EditedText
from hotroute.model.text.hashed_words import HashedWords
from hotroute.model.text.languages import english_dictionary, is_english
from hotroute.model.text.own_spelling import words_and_alphabet
from hotroute.model.text.spelling import count_words

# `python -m benchmarks.accuracy DATA --split dev` measures these.
_SUBWORD_WEIGHT = 0.5
# Of the greatest idf. A feature that the base never saw belongs to an added domain or to none, and
# in neither case is it known to be rare.
_UNSEEN_WEIGHT = 0.6


@dataclass(frozen=True, eq=False)
class Vocabulary:
    spellings: HashedWords
    """How many examples have each word. Empty where spelling is not repaired."""
    dictionary: Array
    """The sorted hashes of words that are spelt correctly."""
    feature_ids: Array
    """Sorted."""
    feature_weights: Array
    """The idf of each feature, with domains as the documents, over the greatest possible idf."""
    alphabet: str = ""
    """The examples' commonest letters, where they are not in English."""

    @classmethod
    def of(cls, domains: Sequence[Sequence[EditedText]], *, any_language: bool = False) -> Self:
        each = [
            np.unique(WordFeatures.with_subwords(own, any_script=any_language).ids)
            for own in domains
        ]
        ids, holders = np.unique(np.concatenate(each), return_counts=True)
        greatest = 1 + np.log(1 + len(domains))
        weights = (1 - np.log(1 + holders) / greatest).astype(np.float16)
        sent = [text.sent for texts in domains for text in texts]
        if any_language:
            words, alphabet = words_and_alphabet(sent)
            return cls(words, english_dictionary(), ids, weights, alphabet)
        if not is_english(sent):
            return cls(NO_VOCABULARY.spellings, NO_VOCABULARY.dictionary, ids, weights)
        return cls(HashedWords.of(count_words(sent)), english_dictionary(), ids, weights)

    def weighed(self, words: WordFeatures) -> WordFeatures:
        """The same features, with values that make each text's a vector of length one."""
        values = np.full(len(words.ids), _UNSEEN_WEIGHT, np.float32)
        if len(self.feature_ids):
            places = self.feature_ids.searchsorted(words.ids) % len(self.feature_ids)
            np.copyto(
                values, self.feature_weights[places], where=self.feature_ids[places] == words.ids
            )
        values[is_subword(words.ids)] *= _SUBWORD_WEIGHT
        owners = words.owners()
        lengths = np.sqrt(np.bincount(owners, values * values))
        # The store keeps half precision, and a model must not depend on where its inputs came from.
        return replace(words, values=(values / lengths[owners]).astype(np.float16))


NO_VOCABULARY = Vocabulary(
    HashedWords.of({}), np.empty(0, np.uint32), np.empty(0, np.uint32), np.empty(0, np.float16)
)

"""Lists of values with synonyms. A search costs the same however long the list is."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from hotroute.model.text.edits import Span
from hotroute.model.text.normal import normalise
from hotroute.model.text.small_words import FUNCTION_WORDS
from hotroute.model.text.words import IGNORED_MARKS, cuts_a_word, loose_key, split_words

_MOST_WORDS, _LONGEST_TEXT = 24, 256


class ValueList:
    """A slot's values. If two are spelt alike, a value wins over a synonym, then the earlier."""

    def __init__(self, values: Mapping[str, Sequence[str]]) -> None:
        self._entries: dict[str, tuple[str, str]] = {}
        """By `loose_key`: the text as it was listed, and its value."""
        self._lookalikes: dict[str, str] = {}
        """By normal form, the entries whose key an earlier one has."""
        self._also_in_lower_case: set[str] = set()
        """The keys that were listed in capitals, and then again without."""
        for value in values:
            self._add(value, value)
        for value, synonyms in values.items():
            for synonym in synonyms:
                self._add(synonym, value)
        self.longest = max(map(len, self._entries), default=0)

    def _add(self, text: str, value: str) -> None:
        listed, _ = self._entries.setdefault(key := loose_key(text), (text, value))
        if listed is not text and listed.isupper() and not text.isupper():
            self._also_in_lower_case.add(key)
        if listed is not text and normalise(listed) != normalise(text):
            self._lookalikes.setdefault(normalise(text), value)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def entries(self, keys: Mapping[str, object]) -> Iterator[tuple[str, str, str]]:
        """Those of these keys that it has, each with its text as listed and its value."""
        return ((key, *self._entries[key]) for key in keys.keys() & self._entries.keys())

    def is_code(self, key: str) -> bool:
        """Whether the entry is listed only in capitals, as "USD" is, or stands for a number."""
        listed, value = self._entries[key]
        in_capitals = listed.isupper() and key not in self._also_in_lower_case
        return in_capitals or not any(map(str.isalpha, value))

    def value_of(self, text: str) -> str | None:
        if len(text) > 2 * _LONGEST_TEXT or not (entry := self._entries.get(loose_key(text))):
            return None
        return self._lookalikes.get(normalise(text), entry[1]) if self._lookalikes else entry[1]

    def find(self, words: "WordRuns") -> Iterator[Span]:
        """From left to right, the longest entry at each word."""
        keys = words.runs.keys() & self._entries.keys()
        found = ((first, last, key) for key in keys for first, last in words.runs[key])
        free = 0
        for first, last, key in sorted(found, key=lambda run: (run[0], -run[1])):
            if first >= free and words.can_be(first, last, self._entries[key][0]):
                free = last + 1
                yield words.spans[first][0], words.spans[last][1]


class WordRuns:
    """One window of an utterance, cut once for all lists."""

    def __init__(self, text: str, window: Span, longest: int) -> None:
        """`longest` is the length of the longest key of any list."""
        spans = ((window[0] + a, window[0] + b) for a, b in split_words(text[slice(*window)]))
        self.text = text
        self.spans = [(a, b) for a, b in spans if not IGNORED_MARKS.fullmatch(text[a:b])]
        self.runs = defaultdict[str, list[Span]](list)
        """By `loose_key`, the first and the last word of each run of words."""
        self.keys = keys = [loose_key(text[a:b]) for a, b in self.spans]
        joined = [self._joint(place) + key for place, key in enumerate(keys)]
        for first, key in enumerate(keys):
            for last in range(first, min(first + _MOST_WORDS, len(keys))):
                if len(key := key + joined[last] * (last > first)) > longest:
                    break
                self.runs[key].append((first, last))

    def _joint(self, place: int) -> str:
        """What `loose_key` keeps before this word: one mark between two digits."""
        start = self.spans[place][0]
        around = self.text[max(0, start - 2) : start + 1]
        is_kept = place and self.spans[place - 1][1] == start - 1 and around[::2].isdecimal()
        return loose_key(around)[1:-1] if is_kept else ""

    def can_be(self, first: int, last: int, listed: str) -> bool:
        """A long list has entries that are also small words: "in a" is not the town of Ina."""
        start, end = self.spans[first][0], self.spans[last][1]
        if cuts_a_word(self.text, start) or cuts_a_word(self.text, end):
            return False
        typed = self.text[start:end]
        if typed == listed:
            return True
        words = typed.lower().replace("\u2019", "'").split()
        if len(words) == 1:
            return words[0] not in FUNCTION_WORDS or listed.islower()
        is_joined = listed.isalnum() and (". " in typed or not FUNCTION_WORDS.isdisjoint(words))
        return not is_joined

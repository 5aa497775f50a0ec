"""Which of the options that the bot offered a reply chooses, by its place or by its words."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from hotroute.model.slots.slips import is_english_word, one_slip_away
from hotroute.model.text.edits import Span
from hotroute.model.text.small_words import FUNCTION_WORDS, word_set
from hotroute.model.text.yes_no import yes_or_no

_COUNTS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_COUNTS += " sixteen seventeen eighteen nineteen twenty"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_ORDINALS += (
    " thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_DIGITS = {word: str(n) for n, word in enumerate(_COUNTS.split(), 1)}
_DIGITS |= {word: f"{n}th" for n, word in enumerate(_ORDINALS.split(), 1)}

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(
    rf"[ap]\.m\b\.?|\d+(?:st|nd|rd|th)\b|\d+(?:[.,:]\d+)*|[{_UNSPACED}]|(?<!\w)-(?=\d)|[#+$£€¥%]"
    rf"|[^\W\d_{_UNSPACED}]+(?:['\u2019][^\W\d_]+)?|[\u2600-\u27bf\U0001f300-\U0001faff]",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[,;.!?](?!\d)(?<![ap]\.)|\s-\s|(?<!thing )\bbut\b|\bbecause\b", re.I)
_PLACE = re.compile(
    r"(?:(?P<label>option|choice|number|no|item|letter|#) )*(?:"
    r"(?:(?P<back>\d+)th|next) (?:to |from (?:the )?)?(?:last|bottom|end)|(?P<ordinal>\d+)th"
    r"|(?P<word>last|final|bottom|top|former|latter|middle|penultimate)|(?P<count>\d+)"
    r"|(?P<letter>[a-z]))(?P<noun> (?:one|option|choice|item|suggestion))?"
)
_SMALL = (FUNCTION_WORDS - {"not", "no", "or", "after", "too", "am"}) | word_set(
    """actually ah alright best better book buy cheers choice choose definitely enjoy er fine give
    going good great guess hmm id ideal instead let's lets like looks love make mean meant nice oh
    ok okay option order perfect pick play pls prefer rather said say see seeing select send show
    sounds suits sure take thank thanks that's think try uh um use very watch well work works yeah
    yep yes ones place thing version size colour color
    bitte danke das der den die el la le les por favor gracias merci"""
)
_DETAILS = word_set("for at on in with to from and")
_ASKS = word_set("what what's how when where which who why is are does do did was will has tell")
_NEGATIVE = word_set("not no don't dont never neither nor except without than hate can't won't")
_RULES_OUT = re.compile(r"(?:(?:no|just|definitely) )*(?:not|(?:any|every)thing (?:but|except)) ")
_BESIDES = re.compile(r"\b(?:rather than|instead of|and not|over(?= the\b))\b", re.IGNORECASE)
_NONE_OF_THEM = re.compile(
    r"(?:the )?(?:both|either|neither|none|any|all|other|another|whichever)"
    r"(?: (?:one|of (?:them|those|these)|is fine|please|thanks))*"
)


class Choice(NamedTuple):
    span: Span
    place: int | None
    """None if the reply speaks of the options, and does not choose one of them."""
    is_bare: bool = True
    """Whether the reply says nothing else."""
    is_sure: bool = True


class _Word(NamedTuple):
    key: str
    start: int
    end: int


def _words(text: str, start: int, end: int) -> list[_Word]:
    """In lower case and without accents. "7:00" is "7", and "second" and "2nd" are "2th"."""
    words = []
    for found in _TOKEN.finditer(text, start, end):
        key = unicodedata.normalize("NFKD", found[0]).casefold().replace("\u2019", "'")
        key = re.sub(r"[\u0300-\u036f]|(?<=[apm])\.|[:.]00$|^0(?=\d:)", "", key)
        key = re.sub(r"(?<=\d)(?:st|nd|rd)$", "th", key)
        words.append(_Word(key if key == "one" else _DIGITS.get(key, key), *found.span()))
    return words


def _span(words: Sequence[_Word]) -> Span:
    return words[0].start, words[-1].end


def _keys(words: Sequence[_Word]) -> list[str]:
    return [word.key for word in words]


class OptionList:
    """`topic` are words that say nothing of the choice, such as those of the slot's name."""

    def __init__(self, texts: Sequence[str], language: str, topic: Collection[str] = ()) -> None:
        self._texts, self._language = texts, language
        self._keys = [_keys(_words(text, 0, len(text))) for text in texts]
        self._held = [{*keys, *(_DIGITS.get(key, key) for key in keys)} for keys in self._keys]
        for held in self._held:  # "Luigi's" is also "Luigis" and "Luigi".
            held |= {key.replace("'", "") for key in held}
        self._small = _SMALL | {*topic}
        numbers = (any(key[0].isdigit() for key in keys[:1] + keys[1:2]) for keys in self._keys)
        self._are_numbers = all(numbers) and any(
            keys[0][0].isdigit() or not keys[0].isalpha() for keys in self._keys
        )

    def chosen_by(self, text: str) -> Choice | None:
        """None if the message does not speak of the options."""
        whole = len(text) - len(text.lstrip()), len(text.rstrip())
        if (typed := text.strip()) in self._texts:
            return Choice(whole, self._texts.index(typed))
        words = _words(text, 0, len(text))
        same = [i for i, keys in enumerate(self._keys) if keys and keys == _keys(words)]
        if same:
            return Choice(_span(words), same[0] if len(same) == 1 else None)
        if _NONE_OF_THEM.fullmatch(" ".join(_keys(words))):
            return Choice(whole, None)
        return self._by_yes_or_no(text) or self._by_clauses(text, words)

    def _by_yes_or_no(self, text: str) -> Choice | None:
        """ "Yep" chooses the option "Yes, please", or the only option."""
        said = yes_or_no(text, self._language)
        if not (said and said.is_all and said.value is not None):
            return None
        read = [yes_or_no(option, self._language) for option in self._texts]
        places = [i for i, each in enumerate(read) if each and each.value is said.value]
        if said.value and read == [None]:
            places = [0]
        return Choice(said.span, places[0] if len(places) == 1 else None) if places else None

    def _by_clauses(self, text: str, words: Sequence[_Word]) -> Choice | None:
        named = [_span(words[a:b]) for a, b, _ in self._named(_keys(words))]
        ends = [m.span() for m in _CLAUSE_END.finditer(text)]
        ends += [(m.start(), m.start()) for m in _BESIDES.finditer(text)]
        ends = sorted(end for end in ends if not any(a <= end[0] < b for a, b in named))
        edges = [0, *(edge for end in ends for edge in end), len(text)]
        chosen, ruled_out, is_bare, is_refused = list[Choice](), list[Choice](), True, False
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if not (own := [word for word in words if start <= word.start < end]):
                continue
            joined = " ".join(_keys(own))
            free = {w.key for w in own if not any(a <= w.start < b for a, b in named)}
            lead = _BESIDES.match(joined) or (_RULES_OUT.match(joined) if free else None)
            if lead and (found := self._in_clause(own[len(lead[0].split()) :])):
                ruled_out.append(found._replace(span=_span(own)))
            elif (free & _NEGATIVE) and not re.fullmatch(r"no \d+", joined):
                is_refused |= bool(chosen) and not joined.startswith("no thank")
                is_bare &= free <= self._small | _NEGATIVE
                if found := self._in_clause([w for w in own if w.key not in _NEGATIVE]):
                    ruled_out.append(found._replace(is_sure=False))
            elif found := self._in_clause(own):
                chosen.append(found)
            else:
                is_bare &= free <= self._small
        is_bare &= all(each.is_bare for each in (*chosen, *ruled_out))
        return self._decided(chosen, ruled_out, is_bare=is_bare, is_refused=is_refused)

    def _decided(
        self, chosen: list[Choice], ruled_out: list[Choice], *, is_bare: bool, is_refused: bool
    ) -> Choice | None:
        out = {each.place for each in ruled_out}
        if chosen:
            places = {each.place for each in chosen}
            is_clear = len(places) == 1 and not places & out and not (is_refused and not out)
            return chosen[0]._replace(place=places.pop() if is_clear else None, is_bare=is_bare)
        if not ruled_out:
            return None
        left = set(range(len(self._texts))) - out
        is_clear = len(left) == 1 and is_bare and all(e.is_sure for e in ruled_out)
        place = left.pop() if is_clear and None not in out else None
        return Choice(ruled_out[0].span, place, is_bare, is_sure=False)

    def _in_clause(self, words: Sequence[_Word]) -> Choice | None:
        keys = _keys(words)
        named = self._named(keys)
        within = {at for start, end, _ in named for at in range(start, end)}
        if not keys or (keys[0] in _ASKS and 0 not in within and keys[1:2] != ["about"]):
            return None
        own = [at for at, key in enumerate(keys) if at in within or key not in self._small]
        if not own:  # "A" and "one" are small words, and places.
            own = [at for at, key in enumerate(keys) if key in ("a", "one")][-1:]
            before = keys[: own[0]] if own else []
            is_place = own and before[-1:] in ([], ["option"], ["choice"])
            if not (is_place and {*keys[own[0] + 1 :]} <= {"please", "thanks"}):
                return self._by_words(words, small=True)
        first, last = own[0], own[-1] + 1
        details = (at for at in range(first + 1, last) if keys[at] in _DETAILS and at not in within)
        for end in (last, *details):
            found = self._in_phrase(words, first, end, named)
            later = end < last and self._in_clause(words[end + 1 :])
            if found and later and keys[end] == "and":
                return Choice(_span(words[first:last]), None)
            if found:
                return found._replace(is_bare=end == last)
        return None

    def _in_phrase(
        self, words: Sequence[_Word], start: int, end: int, named: Sequence[tuple[int, int, int]]
    ) -> Choice | None:
        """The words from `start` to `end` must all belong to the choice."""
        keys, own = _keys(words), words[start:end]
        if "or" in keys[start:end] and not any(a <= keys.index("or") < b for a, b, _ in named):
            at = keys.index("or")
            sides = self._in_clause(words[:at]), self._in_clause(words[at + 1 :])
            return Choice(_span(own), None) if any(sides) else None
        exact = {place for a, b, place in named if (a, b) == (start, end)}
        by_words = Choice(_span(own), exact.pop()) if len(exact) == 1 else self._by_words(own)
        start -= keys[start - 1 : start] in (["option"], ["choice"])
        end += (
            keys[end : end + 1] in (["one"], ["option"], ["choice"]) and keys[end - 1] != "number"
        )
        end += keys[end - 1 : end + 1] in (["number", "one"], ["letter", "a"], ["#", "one"])
        typed = re.sub(
            r"(?:^|(?<=number )|(?<=option )|(?<=choice ))one$", "1", " ".join(keys[start:end])
        )
        if not (found := _PLACE.fullmatch(typed)):
            return by_words
        by_place = Choice(_span(words[start:end]), self._place(found))
        is_count = found["count"] or found["letter"]
        if typed == "2th" and keys[start - 1 : start] in (["a"], ["one"]):  # "One second, please"
            return None
        if found["word"] and not by_words:
            return by_place
        if (found["noun"] and not is_count) or (found["label"] and not by_words):
            return by_place if by_place.place is not None else by_words or by_place
        if by_words:
            is_literal = is_count and not found["label"] and (self._are_numbers or found["noun"])
            is_named = any(keys[start:end] == each for each in self._keys)
            if is_literal or is_named or by_place.place in (None, by_words.place):
                return by_words
            return (
                by_place if found["label"] and self._are_numbers else by_place._replace(place=None)
            )
        # Beside "6 pm" and "7 pm", a bare "2" may be another time.
        is_value = self._are_numbers and (
            found["count"] or words[start].end - words[start].start < 5
        )
        return None if is_value or (found["letter"] and by_place.place is None) else by_place

    def _place(self, found: re.Match[str]) -> int | None:
        count = len(self._texts)
        if found["letter"]:
            place = ord(found["letter"]) - ord("a")
        elif number := found["ordinal"] or found["count"]:
            place = int(number) - 1
        elif found["word"]:
            places = dict.fromkeys(("last", "final", "bottom"), count - 1)
            places |= {"top": 0, "penultimate": count - 2}
            places |= {"former": 0, "latter": 1} if count == 2 else {}
            places |= {"middle": count // 2} if count % 2 else {}
            place = places.get(found["word"], -1)
        else:
            place = count - int(found["back"] or 2)
        return place if 0 <= place < count else None

    def _named(self, keys: Sequence[str]) -> list[tuple[int, int, int]]:
        """The start, the end and the place of each whole option. "York" is not in "New York"."""
        found = [
            (at, at + len(own), place)
            for place, own in enumerate(self._keys)
            for at in range(len(keys) if own else 0)
            if keys[at] == own[0] and keys[at : at + len(own)] == own
            and (len(own) > 1 or len(keys) == 1 or own[0] not in ("a", "i", "no", "yes", "one"))
        ]  # fmt: skip
        return [
            (a, b, place)
            for a, b, place in found
            if not any(c <= a and b <= d and d - c > b - a for c, d, _ in found)
        ]

    def _by_words(self, words: Sequence[_Word], *, small: bool = False) -> Choice | None:
        """Every word must be one of the option's. With `small`, words such as "order" count too."""
        own = [word for word in words if word.key not in (FUNCTION_WORDS if small else self._small)]
        if small:
            own = [word for word in own if self._holders(word.key)]
        elif not own:
            own = [word for word in words if word.key == "one" and self._are_numbers]
        if not own:
            return None
        holders = [self._holders(word.key) or self._near(word.key) for word in own]
        if not all(holders):
            return None
        places = set.intersection(*holders)
        is_sure = all(self._holders(word.key) for word in own) and not small
        return Choice(_span(own), places.pop() if len(places) == 1 else None, is_sure=is_sure)

    def _holders(self, key: str) -> set[int]:
        forms = {key, _DIGITS.get(key, key), re.sub(r"(?<=\d)th$", "", key)}
        forms |= {key + "s", key.removesuffix("s")} if len(key) > 2 and key.isalpha() else set()
        return {place for place, held in enumerate(self._held) if forms & held}

    def _near(self, key: str) -> set[int]:
        """A word of the language, such as "tree" beside "three", is no slip."""
        in_english = self._language == "en"
        if not (key.isalpha() and 3 < len(key) < 25) or (in_english and is_english_word(key)):
            return set()
        spellings = one_slip_away(key, in_english=in_english)
        meant = {word for word, fewest in spellings.items() if len(word) >= fewest - 2}
        return {place for place, held in enumerate(self._held) if meant & held}

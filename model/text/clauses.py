"""Cutting a text into clauses, and telling which of them are courtesy."""

import re
from collections.abc import Container, Sequence
from typing import Literal, NamedTuple

from hotroute.model.text import phrases
from hotroute.model.text.edits import ends_of
from hotroute.model.text.emoji import PICTURES

Kind = Literal["greeting", "sign_off", "pleasantry", "footer", "other"]

_BREAK = re.compile(
    rf"""(?: [\n\r,!?;|\u2013\u2014{PICTURES}] | \.\. | -- | \s[-~/](?=\s|[A-Z]) | :-?[)D]
           | [.:](?=\s|$|[A-Z][a-z])(?<!\b[MD]r.)(?<!\bMs.)(?<!\bMrs.)(?<!\b[A-Z]\.) )
         [\s,.!?;:|~\-\u2013\u2014\ufe0f\u200d\U0001f3fb-\U0001f3ff{PICTURES}]*
       # A letter on one line may have no mark before its closing.
       | \ (?<![Ww]ith\ )(?<![Mm]any\ )(?<![Mm]y\ )(?<![Aa]nd\ )
           (?= (?:Thanks|Thank\ [Yy]ou|Regards|Cheers|Sincerely|Sent\ from|Please\ advise)\b
             | (?i:(?:with\ )?(?:kind|best|warm)\ (?:regards|wishes)|many\ thanks
                  |thanks\ in\ advance|yours\ \w+ly|i\ look\ forward)\b
             | Looking\ forward | Have\ a\b )
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)?")
_MOST_BREAKS = 24  # At each end.
_LONGEST = 400  # Characters of a clause that are read.
_LONGEST_CLOSING = 14  # Words.


class Clause(NamedTuple):
    start: int
    end: int
    stop: int
    """Its punctuation lies between `end` and this."""
    text: str
    gap: str
    """Its punctuation and the spaces after that. `text` includes it."""
    typed: list[str]
    words: list[str]
    """In lower case."""
    kind: Kind

    def ends_sentence(self) -> bool:
        return not set(self.gap).isdisjoint(".?!\n")

    def is_name(self) -> bool:
        return len(self.typed) <= 4 and all(word[0].isupper() for word in self.typed)

    def hints_at_courtesy(self, topics: Container[str]) -> bool:
        """For courtesy that follows no formula. `topics` are the words of the examples."""
        own = [word for word in self.words if word not in phrases.LETTER_WORDS]
        own = [word for word in own if not phrases.COURTEOUS.match(word)]
        return (
            len(own) <= 4
            and "?" not in self.gap
            and not any(w in topics or w in phrases.OPENING_WORDS or not w.isalpha() for w in own)
            and bool(phrases.COURTEOUS.search(" ".join(self.words)))
        )

    def has_no_subject(self) -> bool:
        """As in "I am writing with a small request". "How do I get one?" is part of a request."""
        if self.words[0].removesuffix("'s") in phrases.QUESTION_WORDS:
            return False
        enough = len(self.words) > 2 or phrases.ADDRESSEES.issuperset(self.words)
        return enough and phrases.LETTER_WORDS.issuperset(self.words)

    def is_aside(self, topics: Container[str]) -> bool:
        """As in "I know you must be busy": it speaks to the reader, and asks for nothing."""
        own = [word for word in self.words if word not in phrases.LETTER_WORDS]
        asks = "?" in self.gap or self.words[0] in phrases.QUESTION_WORDS
        if asks or not phrases.WANTING_WORDS.isdisjoint(self.words) or len(self.words) < 3:
            return False
        if not all(map(str.isalpha, own)):
            return False
        if phrases.COURTEOUS.search(" ".join(self.words[:2])):
            return len(own) <= 2 or not (len(own) > 4 or self.has_topic(topics))
        addressed = "you" in self.words or "your" in self.words
        return addressed and len(own) <= 2 and not self.has_topic(topics)

    def has_topic(self, topics: Container[str]) -> bool:
        return any(word in topics and word not in phrases.LETTER_WORDS for word in self.words)

    def is_introduction(self) -> bool:
        """As in "This is Ann Lee from Acme" and "Ann here"."""
        formula = phrases.INTRODUCTION.match(" ".join(self.words))
        rest = self.typed[len(formula[0].split()) :] if formula else []
        if not formula and len(self.words) <= 3 and self.words[-1] == "here":
            rest = self.typed[:-1]
        named = all(_is_capitalised(word) or word in phrases.LETTER_WORDS for word in rest)
        return bool(rest) and rest[0].istitle() and named

    def is_signed(self) -> bool:
        """Whether it is a sign-off that goes on with a name, as in "Thanks John"."""
        formula = phrases.SIGN_OFF.match(" ".join(self.words))
        return bool(formula and any(map(_is_capitalised, _unexplained(self.typed, formula))))

    def after_greeting(self) -> tuple[int, list[str]]:
        """The start and the words of the request in "hi I need help", but not "hello in French"."""
        if greeting := phrases.GREETING.match(" ".join(self.words)):
            skipped = len(greeting[0].split())
            for i in range(skipped, min(skipped + 5, len(self.words))):
                if self.words[i] in phrases.OPENING_WORDS:
                    return self.start + list(_WORD.finditer(self.text))[i].start(), self.words[i:]
                if self.words[i] not in phrases.ADDRESSEES and not _is_capitalised(self.typed[i]):
                    break
        return self.start, self.words

    def split_at_closing(self, text: str) -> list["Clause"]:
        """In a letter on one line, a request without a full stop runs on into the closing."""
        if self.kind != "other" or self.end - self.start > _LONGEST:
            return [self]
        for i in range(max(1, len(self.words) - _LONGEST_CLOSING), len(self.words)):
            if self._closes_from(i):
                cut = list(_WORD.finditer(text, self.start, self.end))[i].start()
                parts = _clause(text, self.start, cut, cut), _clause(text, cut, self.end, self.stop)
                return [part for part in parts if part]
        return [self]

    def _is_signed_from(self, place: int) -> bool:
        """As in "... thx Ann Lee"."""
        formula = phrases.SIGN_OFF.match(" ".join(self.words[place:]))
        name = self.typed[place + len(formula[0].split()) :] if formula else []
        return 0 < len(name) <= 4 and name[0].istitle() and name[-1].istitle()

    def _closes_from(self, place: int) -> bool:
        typed, words = self.typed[place:], self.words[place:]
        if self._is_signed_from(place):
            return True
        if words[0] not in phrases.LETTER_WORDS and not _is_capitalised(typed[0]):
            return False
        joined = " ".join(words)
        if formula := phrases.PLAIN_SIGN_OFF.match(joined):
            name = words[len(formula[0].split()) :]
            if len(name) <= 2 and phrases.LETTER_WORDS.isdisjoint(name):
                return bool(name) or self.gap.startswith(",")
        if not _is_capitalised(typed[0]):
            return False
        if _kind(typed, words, self.gap) not in ("other", "greeting"):
            return True
        # "I" has a capital wherever it stands.
        starts = words[0].split("'")[0] != "i" or any(map(phrases.COURTEOUS.match, words[:4]))
        return starts and len(words) > 2 and phrases.LETTER_WORDS.issuperset(words)


def is_one_plain_clause(text: str) -> bool:
    """A quick test, true of most requests, which shows that there is no courtesy to drop."""
    if len(text) > _LONGEST or ((found := _BREAK.search(text)) and found.end() < len(text)):
        return False
    return not phrases.GREETING.match(_folded(" ".join(_WORD.findall(text))))


def clauses_of(text: str) -> list[Clause]:
    """The middle of a long text is one clause."""
    breaks = [found.span() for span in ends_of(text) for found in _BREAK.finditer(text, *span)]
    del breaks[_MOST_BREAKS:-_MOST_BREAKS]
    clauses, start = [], 0
    for end, stop in (*breaks, (len(text), len(text))):
        if clause := _clause(text, start, end, stop):
            clauses.append(clause)
        start = stop
    if clauses and phrases.GREETING.match(" ".join(clauses[0].words)):
        return [part for clause in clauses for part in clause.split_at_closing(text)]
    return clauses


def _clause(text: str, start: int, end: int, stop: int) -> Clause | None:
    """None if it has no words."""
    whole = end - start <= _LONGEST
    if not (typed := _WORD.findall(text, start, min(end, start + _LONGEST))):
        return None if whole else Clause(start, end, stop, "", "", ["?"], ["?"], "other")
    words, gap = list(map(_folded, typed)), text[end:stop].replace("\r\n", "\n")
    kind = _kind(typed, words, gap) if whole else "other"
    return Clause(
        start, end, stop, text[start : min(stop, start + _LONGEST)], gap, typed, words, kind
    )


def _kind(typed: Sequence[str], words: Sequence[str], gap: str) -> Kind:
    joined = " ".join(words)
    if phrases.FOOTER.match(joined):
        return "footer"
    if formula := phrases.GREETING.match(joined):
        after = len(formula[0].split())
        toward = words[after : after + 1] in (["to"], ["from"]) and len(words) - after <= 5
        if _is_pleasantry(words[after:]) or (toward and gap.startswith((",", "!", "\n"))):
            return "greeting"
        rest, others = _unexplained(typed, formula), set(words[after:]) - phrases.ADDRESSEES
        # A name in lower case shows by its place: after "dear", or alone before a comma.
        placed = words[0] == "dear" or (len(others) == 1 and gap.startswith((",", "\n")))
        named = len(rest) <= 3 and (placed or all(map(_is_capitalised, rest)))
        return "greeting" if named and phrases.OPENING_WORDS.isdisjoint(others) else "other"
    if formula := phrases.SIGN_OFF.match(joined):
        rest, following = _unexplained(typed, formula), words[len(formula[0].split()) :]
        reason = "for" in following[:3] and len(rest) <= 2
        named = len(following) == 1 or all(map(_is_capitalised, rest))
        asks = not phrases.OPENING_WORDS.isdisjoint(map(_folded, rest))
        return "sign_off" if (reason or named) and not asks else "other"
    if _is_pleasantry(words):
        return "pleasantry"
    thanks = not phrases.THANKS_WORDS.isdisjoint(words)
    return "sign_off" if thanks and phrases.POLITE_WORDS.issuperset(words) else "other"


def _is_pleasantry(words: Sequence[str]) -> bool:
    """A good wish may hold two words of its own. Other formulas often lead into the request."""
    joined = " ".join(words)
    wish = phrases.GOOD_WISH.match(joined)
    if not (formula := wish or phrases.PLEASANTRY.match(joined)):
        return False
    rest = _unexplained(words, formula)
    return len(rest) <= (2 if wish else 0) and phrases.REQUEST_WORDS.isdisjoint(rest)


def _unexplained(typed: Sequence[str], formula: re.Match[str]) -> list[str]:
    """The words after a formula, but for the polite ones."""
    rest = typed[len(formula[0].split()) :]
    return [word for word in rest if _folded(word) not in phrases.POLITE_WORDS]


def _folded(word: str) -> str:
    return word.lower().replace("\u2019", "'")


def _is_capitalised(word: str) -> bool:
    return word[0].isupper()

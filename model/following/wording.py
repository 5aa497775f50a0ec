"""What the English wording of a message says of it. Case and punctuation are never read."""

import re
from typing import NamedTuple

from hotroute.model.text.small_words import COMMANDS, FUNCTION_WORDS, QUESTION_WORDS, word_set

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_ASSENT = word_set(
    """yes yeah yep yup sure ok okay alright no nope nah not great good fine perfect cool thanks
    thank awesome nice excellent right correct actually sorry oh hmm well sounds that that's"""
)
_POINTING = word_set("it its it's that that's they their them they're those these he she him her")
_OTHER = word_set("else other others another instead different more again same one ones cheaper")
_LINKS = word_set("in on at for from to with without by around about near until under just only")
_SMALL = FUNCTION_WORDS | QUESTION_WORDS | _ASSENT | _POINTING | _OTHER | _LINKS
_CONTINUES = re.compile(r"(?:(?:ok|okay|and|so) )?(?:(?:what|how) about|what if|same)\b|and |or ")
_SEEKS = re.compile(
    r"\b(?:find|search|look(?:ing)? (?:for|up)|need an?|(?:want|like) (?:to|an?))\b"
)
_ADDS = re.compile(r"\b(?:also|now|next i|as well|too)\b")
_HOW_TO = re.compile(r"\bhow (?:do|can|should|to|does|are)\b|\b(?:why|who|best)\b")
_OPEN_QUESTION = re.compile(
    r"\b(?:(?:any|some)thing (?:else|more|further)|what else|how (?:else )?(?:can|may) i"
    r"|(?:further|more|other) (?:help|assistance)|be all|help you|assist you)\b"
)


class WordingSigns(NamedTuple):
    assents: bool
    continues: bool
    opens_with_link: bool
    points_back: bool
    says_there: bool
    wants_other: bool
    asks: bool
    commands: bool
    seeks: bool
    adds: bool
    asks_how: bool
    says_my: bool
    topic_words: float
    has_no_topic: bool


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("\u2019", "'"))


def wording_of(words: list[str]) -> WordingSigns:
    first, text, held = words[0] if words else "", " ".join(words), set(words)
    topics = len(topic_words(words))
    return WordingSigns(
        assents=first in _ASSENT,
        continues=bool(_CONTINUES.match(text)),
        opens_with_link=first in _LINKS,
        points_back=not held.isdisjoint(_POINTING),
        says_there="there" in held and "is there" not in text and "are there" not in text,
        wants_other=not held.isdisjoint(_OTHER),
        asks=first in QUESTION_WORDS,
        commands=first in COMMANDS,
        seeks=bool(_SEEKS.search(text)),
        adds=bool(_ADDS.search(text)),
        asks_how=bool(_HOW_TO.search(text)),
        says_my="my" in held,
        topic_words=min(topics, 5) / 5,
        has_no_topic=not topics,
    )


def topic_words(words: list[str]) -> set[str]:
    """Cut to five letters, so that most forms of a word are one."""
    return {word[:5] for word in words if word not in _SMALL and not word[0].isdigit()}


def invites_any_request(bot: list[str]) -> bool:
    """As "Anything else?" does."""
    return bool(_OPEN_QUESTION.search(" ".join(bot)))

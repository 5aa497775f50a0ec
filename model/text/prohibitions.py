"""English wordings that tell the listener not to act, as "don't cancel it" does."""

import re
from typing import NamedTuple

from hotroute.model.text.edits import Span, ends_of
from hotroute.model.text.small_words import word_set

_HINT = re.compile(r"n['\u2019]?t\b|not\b|never|no (?:need|longer)|hold off|refrain")
_DO_NOT = r"(?:do\ not|don'?t|do'nt)"
_SOFT = r"(?:(?:really|actually|ever|just|even|please|yet|definitely|absolutely|now)\ )*"
_WORDING = re.compile(
    rf"""(?:^|(?<=[,.;:!?\n\u2013\u2014(])|(?<=\ -)|\b(?=(?:but|and|so|please|pls|just)\ ))
    \W{{0,4}}(?:(?:but|and|so|please|pls|plz|kindly|just|no|nope|oh|ok|okay|wait|actually|hey|hi
        |sorry|yes|then|now|stop|also|well|um|whatever\ you\ do|on\ second\ thoughts?
        |(?:i(?:'ve)?\ )?changed\ my\ mind)\ ){{0,4}}
    (?P<negative>
        {_DO_NOT}\ (?:bother\ (?:to\ |with\ )?|you\ dare\ |go\ ahead\ (?:and|with)\ )?
      | never\ ?mind\ (?:about\ )?(?=the\b|my\b|that\ \w|\w+ing\b)
      | never\ (?!\w+(?:ed|en)\b|got\b|had\b|was\b|saw\b|made\b|did\b|came\b|heard\b|mind\b)
      | (?:there(?:'s|\ is)\ )?no\ need\ (?:for\ you\ to|to|for)[ ]
      | (?:(?:i|we)\ {_SOFT})?(?:{_DO_NOT}|no\ longer)\ {_SOFT}
          (?:(?:want|need|wish)\ (?:you\ |it\ |this\ |that\ )?to(?:\ be)?|wanna)[ ]
      | (?:i|we)\ {_SOFT}{_DO_NOT}\ {_SOFT}(?:want|need)\ (?=(?:\w+\ ){{1,3}}[\w-]*\ ?
          (?:\w+ed|frozen|sent)\b
          |an?\ )
      | (?:i|we)\ (?:would\ ?n[o']?t\ like\ to|(?:want|need)\ (?:you\ )?(?:to\ not|not\ to))[ ]
      | (?:[\w-]+\ ){{1,4}}(?:should|must)\ ?n[o']?t\ be\ (?=cancel|delet|clos|remov)
      | (?:i|we)\ (?:didn'?t|did\ not|never)\ (?:want|mean|ask\ you|asked\ you)\ to[ ]
          (?=cancel|delete)
      | (?:i'm|i\ am|we're|we\ are)\ not\ (?:trying|asking|looking|going|ready)\ (?:you\ )?to[ ]
      | (?:i'd|i\ would|we'd)\ (?:rather|prefer)\ (?:(?:that\ )?you\ )?(?:not|didn'?t|{_DO_NOT})
          \ (?:to\ )?
      | (?:i|we)(?:'ve|\ have)?\ decided\ not\ to[ ]
      | i\ (?:said|told\ you|asked\ you)\ (?:not\ to|to\ not|{_DO_NOT})[ ]
      | you\ (?:must\ ?n[o']?t|should\ ?n[o']?t|need\ ?n[o']?t|{_DO_NOT}\ (?:have|need)\ to)[ ]
      | (?:can|could|would|will)\ you\ (?:please\ )?not[ ]
      | (?:make\ sure|be\ sure|try|remember)\ (?:not\ to|(?:that\ )?you\ {_DO_NOT})[ ]
      | let'?s\ not\ | hold\ off\ (?:on\ )? | refrain\ from[ ]
    ){_SOFT}(?P<verb>[a-z]+)""",
    re.VERBOSE,
)
_CLAUSE_END = re.compile(
    r"[,;:.!?](?=\s|$)|\n|\s[-\u2013\u2014]\s|\b(?:but|because|so|just|instead|and (?:i|then))\b|$"
)
# After "don't", these ask for something, or speak of the speaker.
_NO_ACT = word_set(
    """forget let miss hesitate fail worry mind care know understand think believe remember recall
    recognise recognize see have like want need get feel seem you i we they u be wait lose
    hear agree trust matter work bother rush panic"""
)
_UNDOING = re.compile(
    r"\b(?:cancel|delet|remov|stop|clos|clear|eras|end|terminat|unsubscrib|block|freez|disabl"
    r"|deactivat|drop|scrap|abort|refund|return|reset|wip|void|revok)(?:e|ed|led|ing|ling|lation)?\b"
    r"|\b(?:call|turn|switch|shut|take)(?: \w+){0,3} off\b|\bget rid\b"
)


class Prohibition(NamedTuple):
    negative: Span
    """The words without which it would be a request: "do not", "no need to"."""
    verb: str
    """The word after those."""
    end: int
    """Of its clause."""
    undoes: bool
    """Whether what it forbids is itself to cancel, remove or stop something."""


def undoes(words: str) -> bool:
    return bool(_UNDOING.search(words))


def prohibition(sent: str) -> Prohibition | None:
    """The first one. Most texts have no negative word, and take one search."""
    for start, end in ends_of(sent):
        if not _HINT.search(sent[start:end].lower()):
            continue
        text = "".join(each.lower()[0] for each in sent[start:end]).replace("\u2019", "'")
        for found in _WORDING.finditer(text.replace("*", " ") if "*" in text else text):
            closing = _CLAUSE_END.search(text, found.end())
            assert closing
            act = text[found.start("verb") : closing.start()]
            is_told = found["verb"] not in _NO_ACT or text.startswith(
                "get rid", found.start("verb")
            )
            if is_told:
                first, last = found.span("negative")
                span = start + first, start + last
                return Prohibition(span, found["verb"], start + closing.start(), undoes(act))
    return None

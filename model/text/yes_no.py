"""A yes or a no, which stands at the start of a message.

The start is read as a run of known phrases. It has a value only if they agree.
A language model wrote the phrases for this project.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from hotroute.model.text.edits import Span

Sense = Literal["unsure", "yes", "no", "mild_yes", "echo", "filler"]

_LONGEST = 300
_AT_ALL = r"(?: (?:at all|right now|now|today|yet|anymore|for now|this time|at the moment))?"
_ENGLISH: dict[Sense, str] = {
    "unsure": r"(?:i )?(?:really )?(?:don'?t|do not) (?:really )?(?:know|remember|care|understand)"
    r"|(?:i'?m |i am )?(?:not (?:\w+ )?(?:sure|certain)|unsure)|(?:i have )?no (?:idea|clue)|dunno"
    r"|idk|maybe(?: not)?|perhaps|possibly|probably(?: not)?|(?:it )?depends|yes (?:and|or) no"
    r"|(?:i )?can'?t (?:say|tell|decide|remember)|let me (?:think|see|check)|hold on|hang on"
    r"|either way|no (?:preference|comment)|kind of|sort of|i might|whatever|🤷|🤔",
    "yes": r"no (?:problem|prob|probs|worries|doubt|objections?)|not a problem|why not"
    r"|(?:i )?(?:don'?t|can'?t) see why not|y+e+s+|y+e+a+h*|ye+p+|yu+p+|y[ae]h?|yas+|aye|y|uh.huh"
    r"|mm?.?hmm?|affirmative|(?:for )?sure(?: thing)?|of course|absolutely|definitely|certainly"
    r"|indeed|exactly|totally|by all means|you bet|gladly|agreed?|i agree|(?:i )?confirm(?:ed)?"
    r"|(?:i )?accept|(?:i )?approved?|go (?:ahead|for it|on)|proceed|please do|(?:let'?s )?do "
    r"(?:it|that|so)|let'?s go|i (?:think|guess|believe|suppose) so|i'?d (?:love|like) (?:to|that)"
    r"|i would (?:love|like) (?:to|that)|you got it|(?:(?:that|this|it)(?:'?s| is)|you(?:'re| are))"
    r" (?:all |exactly )?(?:right|correct|true)|correct|true|(?:(?:that|it) )?(?:sounds?|looks?|"
    r"seems) (?:very |really )?(?:good|great|fine|perfect|right|ok|okay|like a plan)(?: (?:to|for) "
    r"me)?|(?:(?:that|it|this) )?(?:will |would |should )?works?(?<!^work)(?: (?:for me|fine|well"
    r"|great))*|that(?:'d| would| will|'ll) be (?:good|great|fine|perfect|nice|lovely)"
    r"|[👍👌✅✔☑🆗💯]|\+1",
    "no": r"(?:absolutely|definitely|certainly|of course|sure|please|better|(?:i'?m )?afraid"
    r"|i (?:think|guess|hope)|(?:i'?d |i would )?(?:rather|prefer)) not(?: to)?"
    r"|(?:hell|heck) no|no way"
    r"|no need|(?:i )?(?:don'?t|do not) (?:think so|believe so|agree|want (?:to|it|that)"
    r"|need (?:to|it|that))|not (?:really|quite|exactly|interested|necessary|for me|a chance)"
    r"|not (?:at all|right now|now|today|yet|anymore|this time|at (?:this time|the moment))"
    r"|(?:(?:that|this|it)(?:'?s| is) )?(?:wrong|incorrect|false"
    r"|not (?:right|correct|true|ok|okay))"
    r"|(?:that|it) (?:isn'?t (?:right|correct)|(?:doesn'?t|does not|won'?t) work(?: for me)?)"
    r"|i (?:disagree|decline|refuse)|i'?ll pass|maybe later|never ?mind|forget it|negative"
    rf"|(?:please )?(?:don'?t|do not)(?: (?:do (?:it|that)|bother))?|(?:n+o+p*e?|na+h+|naw|nay|n"
    rf"|never){_AT_ALL}|nuh.uh|uh.uh|[👎❌❎✖🚫⛔🙅]",
    "mild_yes": r"(?:(?:that|it)(?:'?s| is) )?(?:ok(?:ay|ey)?|k+|al+ ?right|right|fine|(?:very )?"
    r"good|great|perfect|cool|awesome|excellent|lovely|wonderful)(?: (?:by|with|for) me)?|deal"
    r"|i (?:do|did|am|have|would|will|can|guess)|it (?:is|was|does)",
    "echo": r"(?:i|it) (?:do|did|have|would|is|was|does|am|will)(?:n'?t| not)|i'?m not|it'?s not"
    r"|i (?:won'?t|can'?t|cannot)",
    "filler": r"thanks?(?: you)?(?: (?:very much|so much|a lot|anyway|though))?|thx|cheers|please"
    r"|pls|oh|ah|u+m+|uh+|erm?|hm+|well|so|sorry|actually|then|sir|madam|mate|and|just|hi|hello"
    r"|i said|i'?m (?:good|fine|ok|okay)|that(?:'?s| is| will be) (?:all|it)|for now|now|hell|🙏",
}
_OTHERS: dict[str, dict[Sense, str]] = {
    "de": {
        "unsure": "(?:ich )?wei(?:ß|ss) (?:es )?nicht|keine ahnung|vielleicht|jein",
        "yes": "kein problem|warum nicht|ja|jawohl|klar|genau|gerne?|natürlich|richtig|stimmt",
        "no": "(?:natürlich|lieber|stimmt|bitte) nicht|auf keinen fall|nein|nee?|nö",
        "filler": "bitte|danke(?: schön)?",
    },
    "es": {
        "unsure": "no (?:lo )?s[eé]|quiz[aá]s?|tal vez",
        "yes": "no hay problema|por qu[eé] no|claro que s[ií]|s[ií]|claro|vale|de acuerdo"
        "|por supuesto|correcto",
        "no": "(?:claro|creo|por supuesto) que no|para nada|mejor no|no",
        "filler": "por favor|(?:muchas )?gracias",
    },
    "fr": {
        "unsure": "(?:je )?(?:ne )?sais pas|peut.[eê]tre",
        "yes": "pas de probl[eè]me|pourquoi pas|oui|ouais|d'accord|bien s[uû]r|volontiers",
        "no": "bien s[uû]r que non|pas du tout|pas d'accord|pas vraiment|non",
        "filler": "s'il (?:vous|te) pla[iî]t|svp|merci(?: beaucoup)?",
    },
    "ja": {
        "unsure": "(?:わ|分)かりません|(?:わ|分)からない|たぶん",
        "yes": "はい|ええ|うん|そうです|もちろん(?:です)?",
        "no": "いいえ|いえ|ううん|違います|ちがいます",
        "filler": "お願いします|ありがとう(?:ございます)?",
    },
    "zh": {
        "unsure": "我?不知道|不确定|也许|可能",
        "yes": "没问题|沒問題|[是对對好][的啊]?|可以|行|当然|當然",
        "no": "不(?:是|对|對|要|用|行|可以)?了?",
        "filler": "谢谢|謝謝",
    },
}
_ANYWHERE: dict[Sense, str] = {"yes": "yes|[👍👌✅✔☑🆗]", "no": "no|[👎❌❎✖🚫⛔🙅]"}
_NO_MEANS_YES = ("cs", "pl", "sk")  # There "no" is a casual yes.

_GAP = re.compile(r"[\s,.!;:)(\"*~¡¿…。、\uff01\uff0c\u2013\u2014\ufe0f\U0001f3fb-\U0001f3ff-]*")
ENDS_CLAUSE = re.compile(r"\s*(?:$|[^\w\s'-]|-\s)")
_GOES_ON = re.compile(
    r" (?:i|i'\w+|it|it'?s|that|that'?s|we|you|but|make|the|my|let'?s|can|could|do|don'?t)\b"
)
_PLAIN_YES = re.compile(r"y\w\w+|sure|of course|absolutely|definitely|go ahead|please do")
_ACTS_ON_IT = re.compile(
    r"(?:(?:don'?t|do not) )?\w+ (?:it|that|them)(?: (?:now|please|for me|then))*\W*$"
)
_CONDITION = re.compile(
    r"\b(?:but|if|unless|except|only|provided|as long as|however|although|wait|instead"
    r"|aber|wenn|pero|mais)\b|但|不过|でも"
)
_SECOND_THOUGHT = {
    True: re.compile(r"\b(?:no|nope|nah|maybe|not sure|never ?mind)\s*(?:$|[^\w\s])"),
    False: re.compile(r"\b(?:yes|yeah|yep|go ahead|maybe|not sure)\s*(?:$|[^\w\s])"),
}


class _Phrase(NamedTuple):
    sense: Sense
    start: int
    end: int


class YesOrNo(NamedTuple):
    span: Span
    value: bool | None
    """None for "I don't know", "yes, but..." and "yes, no"."""
    is_all: bool
    """Whether the message says nothing else."""


def _compiled(phrases: dict[Sense, str]) -> list[tuple[Sense, re.Pattern[str]]]:
    """A phrase ends where a word does, except in scripts without spaces."""
    end = r"(?:(?<![a-zà-ÿ0-9])|(?![\w']|[-/]\w))"
    return [(sense, re.compile(f"(?:{each}){end}")) for sense, each in phrases.items()]


_COMMON = _compiled({**_ANYWHERE, "mild_yes": "ok|okay"})
_RULES = {"en": _compiled(_ENGLISH)} | {k: _compiled(own) + _COMMON for k, own in _OTHERS.items()}
_RULES |= dict.fromkeys(_NO_MEANS_YES, _compiled({**_ANYWHERE, "no": "[👎❌❎✖🚫⛔🙅]"}))


def _phrases(text: str, language: str) -> Iterator[_Phrase]:
    """At each place the longest phrase counts, so "no problem" is not a no."""
    place, rules = 0, _RULES.get(language, _COMMON)
    while gap := _GAP.match(text, place):
        found = [(sense, rule.match(text, gap.end())) for sense, rule in rules]
        if not (phrases := [_Phrase(sense, *match.span()) for sense, match in found if match]):
            return
        yield (longest := max(phrases, key=lambda phrase: phrase.end))
        place = longest.end


def _stands_alone(text: str, phrase: _Phrase) -> bool:
    """The "no" of "no milk please" and the "right" of "right after lunch" do not."""
    typed = text[phrase.start : phrase.end]
    if ENDS_CLAUSE.match(text, phrase.end) or not typed[-1].isalpha():
        return True
    if phrase.sense == "yes" and (
        _PLAIN_YES.fullmatch(typed) or _CONDITION.match(text, phrase.end + 1)
    ):
        return not text.startswith(" not ", phrase.end)
    if _ACTS_ON_IT.match(text, phrase.end + 1) and phrase.sense != "filler":
        return " " not in typed and typed not in ("don't", "dont", "never")
    return typed in ("no", "nope", "nah") and bool(_GOES_ON.match(text, phrase.end))


def yes_or_no(sent: str, language: str) -> YesOrNo | None:
    """None if the message does not start with an answer of any kind."""
    text = "".join(each.lower()[0] for each in sent[:_LONGEST]).replace("\u2019", "'")
    phrases = list(_phrases(text, language))
    while phrases and not _stands_alone(text, phrases[-1]):
        phrases.pop()
    if not (said := [phrase for phrase in phrases if phrase.sense != "filler"]):
        return None
    span, senses = (said[0].start, said[-1].end), {phrase.sense for phrase in said}
    rest = text[phrases[-1].end :]
    acts = bool(_ACTS_ON_IT.match(rest.lstrip(" ,.!")))
    is_all = len(sent) <= _LONGEST and (acts or not any(map(str.isalnum, rest)))
    if not is_all and senses <= {"mild_yes", "echo"}:  # "Okay, what does it cost?"
        return YesOrNo(span, None, False) if _CONDITION.match(rest.lstrip(" ,")) else None
    value = "no" not in senses and "echo" not in senses
    is_asked = rest.lstrip().startswith(("?", "\uff1f")) and not re.search(
        r"(?:why not|qu[eé] no|quoi pas|warum nicht)$", text[: span[1]]
    )
    is_mixed = "unsure" in senses or (not value and "yes" in senses)
    is_mixed |= "echo" in senses and "no" not in senses and len(senses) > 1
    is_limited = value and (_CONDITION.search(rest) or (acts and re.match(r"\W*do ?n", rest)))
    if is_asked or is_mixed or is_limited or _SECOND_THOUGHT[value].search(rest):
        return YesOrNo(span, None, is_all)
    return YesOrNo(span, value, is_all)

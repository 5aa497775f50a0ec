"""A clause that borrows its verb, as in "switch the fan on and the porch light off"."""

import re
from itertools import pairwise

from hotroute.model.text.joints import joints
from hotroute.model.text.small_words import COMMANDS, QUESTION_WORDS

_VERBS = COMMANDS | {"dim", "shut", "power", "keep", "leave", "flick", "raise", "lower", "wake"}
_LEAD = re.compile(
    r"(?:(?:please|hey|ok|now|(?:can|could|would|will) you|don['\u2019]?t|do not),? )*(\w+) "
)
_PARTICLE = r"\b(?:on|off|up|down|open|closed|shut)\b"
_THING = r"(?:(?!(?:i|you|we|it|is|are|was|what|that|so|to|then|go|come|log|sign)\b)[\w'%$£€:.-]+ )"
_END = r"(?: (?:please|too|as well|now|again))*\W*$"
_HAS_PARTICLE = re.compile(rf"{_PARTICLE}|\bto \d")
_PARTICLE_LAST = re.compile(rf"{_THING}{{1,5}}{_PARTICLE}{_END}")
_PARTICLE_FIRST = re.compile(r"(?:on|off|up|down) (?:the|my|all) ")
_OWN_SETTING = re.compile(rf"(?:the|an?|my|[$£€]?\d\w*) {_THING}{{0,4}}?(to|for|at) \S")


def borrowed_verbs(sent: str) -> dict[int, str]:
    """From where such a clause starts to the words that it borrows, such as "please switch "."""
    text = "".join(each.lower()[0] for each in sent)
    edges = [(0, 0), *((joint.start, joint.end) for joint in joints(sent)), (len(text), 0)]
    found: dict[int, str] = {}
    lead = model = ""
    for (joint, start), (end, _) in pairwise(edges):
        clause, own = text[start:end], _LEAD.match(text, start, end)
        if own and own[1] in _VERBS:
            lead, model = sent[start : own.end()], text[own.end() : end]
        elif lead and re.search(r"and|,|&|then", text[joint:start]) and _is_parallel(model, clause):
            found[start] = lead
        else:
            lead = ""
    return found


def _is_parallel(first: str, second: str) -> bool:
    """Both must name a thing and what to do with it. "The fan and the light off" is one request."""
    if second.split(" ", 1)[0] in QUESTION_WORDS or " " not in first:
        return False
    if _PARTICLE_FIRST.match(second):
        return bool(re.match(_PARTICLE, first))
    if _PARTICLE_LAST.match(second):
        return bool(_HAS_PARTICLE.search(first))
    if not (setting := _OWN_SETTING.match(second)):
        return False
    if re.search(rf"^{_PARTICLE}|{_PARTICLE}$", first):
        return bool(re.search(r"\bto \d", second))
    is_another = second[: setting.start(1)] not in first
    return is_another and not first.startswith(("me ", "us ")) and f" {setting[1]} " in first

"""A message that follows the bot's question: is it the reply, and what does it fill?"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from hotroute.model.schema.answer import Answer, SlotValue
from hotroute.model.schema.domain import words_of
from hotroute.model.schema.query import Expectation
from hotroute.model.slots.options import Choice, OptionList
from hotroute.model.slots.roles import role_in_text
from hotroute.model.slots.search import CERTAIN, LIKELY, SlotSearch
from hotroute.model.text.edits import Span
from hotroute.model.text.masking import EMAIL, NUMBER, PLACEHOLDER
from hotroute.model.text.small_words import COMMANDS, FUNCTION_WORDS, QUESTION_WORDS, word_set
from hotroute.model.text.words import overlap
from hotroute.model.text.yes_no import YesOrNo, yes_or_no

# `python -m benchmarks.slots DATA --split dev` measures these.
_LONGEST = 300  # Characters. A longer message is routed like any other.
_SHORT = 4  # Words.
# The confidence that another domain needs to take a message away from the domain that asked:
_CLEAR = 0.25  # In most cases.
_PLAIN = 0.8  # If it holds the value that was asked for, and is not worded as a request.
_SURE, _FAMILIAR = 0.9, 0.55  # If it is a few words that could be a name. It also needs this fit.

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_ASSENT = r"yes|yeah|yep|yup|sure|ok|okay|alright|no|nope|nah|oh|ah|um+|uh+|erm?|hm+|well|so|sorry"
_AROUND_A_VALUE = (FUNCTION_WORDS - {"when", "where", "which", "who", "why"}) | word_set(
    """actually address ah alright approximately around before believe best between book called
    change cheers code definitely er erm exactly fine good great guess hi hello hmm id
    ideally instead let's lets like make maybe nope number oh ok okay only perfect perhaps
    possible prefer preferably probably pls reference right roughly say set since sorry
    sounds suits sure thank thanks that'd that'll that's thats think till try uh um until
    use well work works yeah yep yes yup"""
)
_OPENING = re.compile(
    rf"""(?:(?:{_ASSENT}|hi|hello|actually)\s*[,.!]+\s*
            |(?:yes|yeah|ok|okay|um+|uh+|erm|actually)\s+)*
         (?:(?:i\ (?:think|guess|believe|said|mean)|maybe|probably|perhaps)\s+)?
         (?:(?:it's|its|it\ is|it\ was|that's|that\ is|this\ is|i'm|i\ am|call\ me
             |make\ it|let's\ say
             |(?:it|that)(?:'d|\ would|\ should)\ be|(?:how|what)\ about|let's\ (?:do|go\ with)
             |i(?:'d|\ would)\ (?:like|prefer)(?!\ to\b)|i'll\ (?:have|take)
             |(?:my|the|his|her)\ (?:\w+\ )?
              (?:\w*name|number|id|code|reference|address|city|town|answer)(?:\ is|'s))\s+)?
         (?:(?-i:called|named|to|from|in|at|for|with|on)\s+)?""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(
    r"(?:[\s,]+(?:please|pls|thanks|thank you|i think|i guess|then|is fine|would be \w+))*"
    r"[\s.!?]*$",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(
    rf"""(?:(?:{_ASSENT}|please|thanks|thank\ you|none|nothing|neither|dunno|idk|no\ idea|not\ sure
            |not\ yet|never\ ?mind|skip|cancel|stop|help|what|why|pardon|wait|hi|hello|bye|maybe
            |correct|right|i'm\ not\ sure)\b\W*)*
         (?:i\ (?:don'?t|do\ not|can'?t|cannot|forgot)\b.*)?""",
    re.IGNORECASE | re.VERBOSE,
)
_YES_OR_NO = re.compile(
    rf"(?:(?:{_ASSENT})\b\W*)+(?:(?:please|thanks|thank you)\W*)?", re.IGNORECASE
)

_HIDDEN = re.compile(rf"[\w#-]{{0,16}}({PLACEHOLDER.pattern})[\w-]{{0,16}}", re.ASCII)
_MAY_HIDE = {"email": EMAIL, "phone": NUMBER, "number": NUMBER, "money": NUMBER}

CHOSEN = "option"
"""The name of the slot that holds the chosen option, if `expect` names none."""
_ASKS_YES_OR_NO = re.compile(
    r"(?:is|has|wants?|should) .*|answer|ok|okay|sure|yes ?(?:or )?no"
    r"|(?:.* )?(?:confirm(?:ed|ation)?|agreed?|accept(?:ed)?|approv(?:ed?|al)|consent|proceed)"
    r"|(?:confirm|accept|agree) (?!.*(?:code|number|id|name|email|password)$).*"
)


class Reply:
    def __init__(self, search: SlotSearch, expected: Expectation) -> None:
        if expected.slot is None and not expected.options:
            asked = [name for name, kind in search.types.items() if kind.type == "yes_no"]
            expected = expected.replaced(slot=asked[0]) if len(asked) == 1 else expected
        self.search, self._expected = search, expected
        self._text = search.text[: _LONGEST + 1].replace("\u2019", "'")
        self._kind = search.types.get(expected.slot or "")

    @cached_property
    def _values(self) -> list[SlotValue]:
        """What could fill the slot, likeliest first. "qp-48213" is tried in capitals too."""
        name, kind, search = self._expected.slot, self._kind, self.search
        if not (name and kind):
            return []
        found = [each.slot for each in search.of_slot(name, asked=True)]
        if not found and kind.pattern and self._text.isascii():
            spans = kind.pattern.find(self._text.upper(), (0, len(self._text)))
            slots = (search.slot(name, span) for span in spans)
            found = [replace(slot, canonical=slot.value.upper()) for slot in slots]
        return sorted(found, key=lambda slot: -slot.confidence)

    @cached_property
    def _topic(self) -> list[str]:
        return words_of(f"{self._expected.domain} {self._expected.slot}").lower().split()

    @cached_property
    def _choice(self) -> Choice | None:
        if not self._expected.options or len(self._text) > _LONGEST:
            return None
        options = OptionList(self._expected.options, self.search.language, self._topic)
        return options.chosen_by(self.search.text)

    @cached_property
    def _wants_yes_or_no(self) -> bool:
        """A slot that is not declared does if it has a name such as `confirm`."""
        if self._kind:
            return self._kind.type == "yes_no" and not (self._kind.pattern or self._kind.values)
        return bool(_ASKS_YES_OR_NO.fullmatch(words_of(self._expected.slot or "").lower()))

    @cached_property
    def _yes_or_no(self) -> YesOrNo | None:
        return yes_or_no(self._text, self.search.language) if len(self._text) <= _LONGEST else None

    @property
    def decides(self) -> bool:
        """Whether it gives the option, or the yes or the no, that the bot asked for."""
        if self._choice:
            return self._choice.place is not None
        return bool(self._wants_yes_or_no and self._yes_or_no and self._yes_or_no.value is not None)

    @cached_property
    def _core(self) -> Span:
        """The message without "yes, it's" and ", thanks"."""
        start = len(self._text) - len(self._text.lstrip())
        opening, closing = _OPENING.match(self._text, start), _CLOSING.search(self._text)
        assert opening and closing
        return (opening.end() if opening.end() < closing.start() else start), closing.start()

    @cached_property
    def _words(self) -> list[str]:
        return _WORD.findall(self._text[slice(*self._core)].lower())

    @cached_property
    def is_bare(self) -> bool:
        """Whether it is a value with only small words around it, or a yes or a no."""
        if len(self._text) > _LONGEST:
            return False
        if self._choice:
            return self._choice.is_bare
        if (said := self._yes_or_no) and self._wants_yes_or_no:
            return said.is_all
        if said and said.is_all and said.value is not None:
            return True
        if not self._values:  # Asked for the time, a user may give the date.
            return self._is_another_value() or bool(_YES_OR_NO.fullmatch(self._text.strip()))
        rest = list(self._text.lower().ljust(len(self._text)))
        for slot in (*self._values, *(each.slot for each in self.search.candidates)):
            rest[slot.start : slot.end] = " " * len(slot.value)
        words = _WORD.findall("".join(rest))
        asks = bool(words) and words[0] in ("what", "how") and words[1:2] != ["about"]
        return not asks and all(word in _AROUND_A_VALUE or word in self._topic for word in words)

    def _is_another_value(self) -> bool:
        return any(each.span == self._core for each in self.search.candidates)

    @cached_property
    def _is_request(self) -> bool:
        words = self._words[self._words[:1] == ["please"] :]
        opens = len(words) > 1 and (words[0] in QUESTION_WORDS or words[0] in COMMANDS)
        is_name = self._text[slice(*self._core)].istitle() and len(words) <= 3  # "Will Smith"
        has_subject = len(words) > 2 and not {"i", "me", "my", "you"}.isdisjoint(words)
        return (opens or has_subject) and not is_name

    def is_reply(self, answer: Answer, fit: float) -> bool:
        """`answer` and `fit` are what the message gets when nothing is expected."""
        if self.is_bare or answer.domain == self._expected.domain:
            return True
        if len(self._text) > _LONGEST:
            return False
        if self._choice or (self._wants_yes_or_no and self._yes_or_no):
            return answer.domain is None or answer.confidence < _SURE or fit < _FAMILIAR
        has_value = any(slot.confidence == CERTAIN for slot in self._values)
        is_short = len(self._words) <= _SHORT and not self._is_request
        takes_any_text = not self._kind or bool(self._kind.values)
        if answer.domain is None:
            could_fill = not self._is_request and (takes_any_text or self._values)
            return bool(has_value or is_short or could_fill or _NO_VALUE.fullmatch(self._text))
        # "4 people" starts with the value, and "weather tomorrow" does not.
        leads = any(slot.start <= self._core[0] for slot in self._values)
        if is_short and (leads or (takes_any_text and not has_value)):
            return answer.confidence < _SURE or fit < _FAMILIAR
        if self._is_request:
            return has_value and answer.confidence < _CLEAR
        return answer.confidence < (_PLAIN if has_value else _CLEAR)

    def filled(self, slots: Sequence[SlotValue]) -> list[SlotValue]:
        """`slots` are those that the expected domain finds when nothing is expected."""
        name, types = self._expected.slot, self.search.types
        # A yes answers the question that was asked, and no other.
        unasked = {
            n for n, kind in types.items() if kind.type == "yes_no" and name not in (n, None)
        }
        slots = [slot for slot in slots if slot.name not in unasked]
        if self._choice:
            return self._with_choice(slots, name or CHOSEN, self._choice)
        if name and self._wants_yes_or_no and (self._kind or self._yes_or_no):
            return self._with_yes_or_no(slots, name)
        has_it = any(slot.name == name for slot in slots)
        if name is None or len(self._text) > _LONGEST:
            return list(slots)
        if self._values:
            is_alone = (
                sum(slot.confidence == self._values[0].confidence for slot in self._values) == 1
            )
            value = self._value(slots) if is_alone or not has_it else None
        else:
            value = None if has_it and len(self._words) > _SHORT else self._any_text(name, slots)
        if value is None:
            return list(slots)
        others = [s for s in slots if not overlap((s.start, s.end), (value.start, value.end))]
        return sorted([*others, self.search.capped(value)], key=lambda slot: slot.start)

    def _with_choice(
        self, slots: Sequence[SlotValue], name: str, choice: Choice
    ) -> list[SlotValue]:
        """What the types found in those words goes: "not the red one" does not give red."""
        kept = [s for s in slots if s.name != name and not overlap((s.start, s.end), choice.span)]
        if choice.place is not None:
            slot = self.search.slot(name, choice.span, CERTAIN if choice.is_sure else LIKELY)
            slot = self.search.as_option(slot, self._expected.options[choice.place])
            kept.append(self.search.capped(slot))
        return sorted(kept, key=lambda slot: slot.start)

    def _with_yes_or_no(self, slots: Sequence[SlotValue], name: str) -> list[SlotValue]:
        kept = [slot for slot in slots if slot.name != name]
        if (said := self._yes_or_no) is None or said.value is None:
            return kept
        kept = [slot for slot in kept if not overlap((slot.start, slot.end), said.span)]
        return [replace(self.search.slot(name, said.span), resolved=said.value), *kept]

    def _value(self, slots: Sequence[SlotValue]) -> SlotValue | None:
        """If the bot asked where to, the reply "from Leeds" still fills the slot for where from."""
        assert self._kind
        for value in self._values:
            span, role = (value.start, value.end), role_in_text(self._text, value.start)
            others = [s for s in slots if s.name != value.name and overlap((s.start, s.end), span)]
            kinds = [(s, self.search.types[s.name]) for s in others if s.name in self.search.types]
            if any(
                len(slot.value) > len(value.value)
                or (role and role == kind.role != self._kind.role)
                for slot, kind in kinds
                if slot.canonical or slot.resolved is not None or kind.pattern
            ):
                continue
            if self.is_bare:
                return replace(value, confidence=CERTAIN)
            if value.confidence == CERTAIN or not self._is_request:
                return value
        return None

    def _any_text(self, name: str, slots: Sequence[SlotValue]) -> SlotValue | None:
        """A reply that no type reads fills the slot as it is, unless the slot has a pattern."""
        kind, span, types = self._kind, self._core, self.search.types
        if not self._words or self._is_request or _NO_VALUE.fullmatch(self._text.strip()):
            return None
        if kind and (kind.pattern or len(self._words) > _SHORT):
            return None
        typed = [s for s in slots if s.name in types and s.name != name and s.confidence == CERTAIN]
        for other in (s for s in typed if overlap((s.start, s.end), span)):
            if (other.start, other.end) == span:
                if kind:  # Asked for a city, "tomorrow" is the date.
                    return None
            elif types[other.name].type not in (None, "number"):  # "Oslo tomorrow" is no name.
                return None
        tagged = (s for s in slots if s.name == name and (s.start, s.end) == span)
        slot = next(tagged, None) or self.search.slot(name, span, LIKELY)
        return self.search.with_values(replace(slot, confidence=max(slot.confidence, LIKELY)))


class MaskedReply(Reply):
    """Judges a masked text, in which a mask such as `[number]` may be the value asked for."""

    @cached_property
    def _values(self) -> list[SlotValue]:
        name, kind = self._expected.slot, self._kind
        if not (name and kind):
            return []
        hidden = (
            self.search.slot(name, found.span())
            for found in _HIDDEN.finditer(self._text)
            if kind.pattern or _MAY_HIDE.get(kind.type or "") == found[1]
        )
        return [*hidden, *Reply(self.search, self._expected)._values]

    def _is_another_value(self) -> bool:
        is_hidden = self.search.types and _HIDDEN.fullmatch(self._text, *self._core)
        return bool(is_hidden) or super()._is_another_value()

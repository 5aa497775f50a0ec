"""Checking what a caller hands to a router. Domains and examples have the HTTP API's form."""

import json
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeVar, get_args

from hotroute.model.domains import Availability, Domain, Example, Slot
from hotroute.model.errors import InputError
from hotroute.model.routing.snapshot import Query

_LONGEST_TEXT = 32_768
_LONGEST_NAME = 128
_UNPRINTABLE = ("Cc", "Zl", "Zp")

T = TypeVar("T")


@dataclass(frozen=True)
class Definition:
    domain: Domain
    body: str
    """All that was given, as JSON: a copy that the caller cannot change."""


def definitions(domains: object) -> list[Definition]:
    if isinstance(domains, Mapping):
        domains = [{"name": key, "examples": value} for key, value in domains.items()]
    found: dict[str, Definition] = {}
    for each in map(definition, many(domains, "domains")):
        if found.setdefault(each.domain.name, each) is not each:
            raise InputError(f"Two domains are named {each.domain.name!r}. Merge or rename them.")
    return list(found.values())


def definition(given: object) -> Definition:
    allowed = ("name", "examples", "description", "availability", "metadata")
    fields = _fields(given, "A domain", allowed)
    title = name(fields.get("name"), "A domain's name")
    listed = many(fields.get("examples", ()), f"The examples of {title!r}")
    examples = [_example(e, f"examples[{i}] of {title!r}") for i, e in enumerate(listed)]
    description = _string(fields.get("description", ""), f"The description of {title!r}")
    if not examples and not description.strip():
        raise InputError(f"{title!r} has no examples and no description. Give it at least one.")
    availability = one_of(
        fields.get("availability", "open"), get_args(Availability), "availability"
    )
    body = fields | {"name": title, "examples": [spelt for _, spelt in examples]}
    try:
        text = json.dumps(body, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{title!r} holds a value that JSON cannot keep: {error}.") from None
    taught = tuple(example for example, _ in examples)
    return Definition(Domain(title, taught, description, availability), text)


def queries(
    utterances: object, enabled_domains: object, restrict: bool, top_k: object
) -> list[Query]:
    if (count := _whole(top_k, "top_k")) < 1:
        raise InputError(f"top_k is {count}. Ask for one candidate or more.")
    enabled = names(enabled_domains, "enabled_domains")
    texts = many(utterances, "utterances")
    labels = [f"utterances[{i}]" for i in range(len(texts))] if texts[1:] else ["The utterance"]
    checked = map(_filled, texts, labels)
    return [Query(text, enabled, bool(restrict), count) for text in checked]


def many(values: object, what: str) -> list[object]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise _wrong_type(values, what, "a list")
    return list(values)


def name(value: object, what: str) -> str:
    cleaned = _cleaned(_filled(value, what))
    if len(cleaned) > _LONGEST_NAME:
        raise InputError(f"{what} is longer than {_LONGEST_NAME} characters. Shorten it.")
    if any(unicodedata.category(character) in _UNPRINTABLE for character in cleaned):
        raise InputError(f"{what}, {cleaned!r}, holds a control character. Remove it.")
    return cleaned


def names(values: object, what: str) -> tuple[str, ...]:
    """Of domains that need not exist."""
    return tuple(_cleaned(_string(value, f"Each of {what}")) for value in many(values, what))


def one_of(value: T, choices: Collection[T], what: str) -> T:
    if value not in tuple(choices):
        raise InputError(f"{what} is {value!r}. Choose one of {', '.join(map(repr, choices))}.")
    return value


def _example(given: object, what: str) -> tuple[Example, object]:
    """The example, and the same in types that JSON keeps."""
    if isinstance(given, str):
        return Example(_filled(given, what)), given
    allowed = ("utterance", "enabled_domains", "intent", "slots", "source")
    fields = _fields(given, what, allowed, "text or a dict")
    text = _filled(fields.get("utterance"), f"The utterance of {what}")
    enabled: tuple[str, ...] = ()
    intent = slots = None
    if "enabled_domains" in fields:
        enabled = names(fields["enabled_domains"], f"enabled_domains in {what}")
        fields["enabled_domains"] = enabled
    if "intent" in fields:
        intent = name(fields["intent"], f"The intent of {what}")
    if "slots" in fields:
        slots = _slots(fields["slots"], text, what)
        fields["slots"] = [_given(vars(slot)) for slot in slots]
    return Example(text, enabled, intent, slots), fields


def _slots(given: object, text: str, what: str) -> tuple[Slot, ...]:
    slots = tuple(_slot(each, text, what) for each in many(given, f"The slots of {what}"))
    for first, second in pairwise(sorted(slots, key=lambda slot: slot.start)):
        if second.start < first.end:
            raise InputError(
                f"The slots {first.name!r} and {second.name!r} overlap in {what}. "
                "Give each character to one slot at most."
            )
    return slots


def _slot(given: object, text: str, what: str) -> Slot:
    fields = _fields(given, f"A slot in {what}", ("name", "start", "end", "canonical"))
    title = name(fields.get("name"), f"A slot's name in {what}")
    start, end = (
        _whole(fields.get(k), f"The {k} of {title!r} in {what}") for k in ("start", "end")
    )
    if not 0 <= start < end <= len(text) or text[start:end].isspace():
        raise InputError(
            f"The slot {title!r} in {what} runs from {start} to {end}, and must span some text "
            f"within {len(text)} code points. Check that utterance[start:end] is its value."
        )
    if (canonical := fields.get("canonical")) is not None:
        canonical = _string(canonical, f"The canonical value of {title!r} in {what}")
    return Slot(title, start, end, canonical)


def _fields(
    given: object, what: str, allowed: Collection[str], wanted: str = "a dict"
) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise _wrong_type(given, what, wanted)
    if unknown := [key for key in given if key not in allowed]:
        raise InputError(f"{what} has the key {unknown[0]!r}. Use only {', '.join(allowed)}.")
    return _given(given)


def _given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise _wrong_type(value, what, "text")
    if len(value) > _LONGEST_TEXT:
        raise InputError(f"{what} is longer than {_LONGEST_TEXT:,} characters. Shorten it.")
    try:
        value.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} holds a lone surrogate. Check how it was decoded.") from None
    return str(value)


def _filled(value: object, what: str) -> str:
    if not (text := _string(value, what)).strip():
        raise InputError(f"{what} is blank. Give some text.")
    return text


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def _whole(value: object, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise _wrong_type(value, what, "a whole number")
    return int(value)


def _wrong_type(value: object, what: str, wanted: str) -> InputError:
    found = "None" if value is None else f"a value of type {type(value).__name__}"
    return InputError(f"{what} must be {wanted}, not {found}.")

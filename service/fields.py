"""The kinds of value that requests are made of. Validation takes `Limits` as its context."""

import json
import unicodedata
from functools import cache
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
)

from hotroute.service.limits import Limits

_JOINERS = "\u200c\u200d"  # Invisible, but part of ordinary Persian words and of emoji.
_UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_DEEPEST_METADATA = 32


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


def excerpt(text: str) -> str:
    """Users' text for a message: quoted, escaped and short."""
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def clean_name(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


@cache
def _default_limits() -> Limits:
    return Limits()


def _check_size(size: int, unit: str, setting: str, info: ValidationInfo) -> None:
    limit = getattr(info.context or _default_limits(), setting)
    if size > limit:
        raise ValueError(
            f"has {size:,} {unit}, and the limit is {limit:,}. Send less, or raise "
            f"HOTROUTE_{setting.upper()}"
        )


def at_most(setting: str, unit: str) -> BeforeValidator:
    """Counts a list before any of it is looked at."""

    def check(value: object, info: ValidationInfo) -> object:
        if isinstance(value, list):
            _check_size(len(value), unit, setting, info)
        return value

    return BeforeValidator(check)


def _text(text: str, info: ValidationInfo) -> str:
    _check_size(len(text), "characters", "max_utterance_characters", info)
    return text


def _filled(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("is blank. Send some text")
    return text


def _label(name: str, info: ValidationInfo) -> str:
    name = clean_name(name)
    _filled(name.strip(_JOINERS))
    _check_size(len(name), "characters", "max_name_characters", info)
    for character in name:
        if unicodedata.category(character) in _UNPRINTABLE and character not in _JOINERS:
            raise ValueError(f"holds U+{ord(character):04X}, which is not printable. Remove it")
    return name


def _segments(name: str) -> str:
    if {"", ".", ".."}.intersection(part.strip() for part in name.split("/")):
        raise ValueError(
            f"{excerpt(name)} has an empty, '.' or '..' segment, which no URL can name"
        )
    return name


def _metadata(metadata: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    try:
        text = json.dumps(metadata, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("holds a value that JSON cannot keep, such as an infinity") from None
    _check_size(len(text.encode()), "bytes", "max_metadata_bytes", info)
    if _depth(metadata) > _DEEPEST_METADATA:
        raise ValueError(f"is nested more than {_DEEPEST_METADATA} deep. Flatten it")
    return metadata


def _depth(value: object) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, inner), default=0) if inner else 0


def _clean_names(names: list[str]) -> list[str]:
    return list(map(clean_name, names))


Text = Annotated[str, AfterValidator(_text)]
Utterance = Annotated[Text, AfterValidator(_filled)]
Label = Annotated[str, AfterValidator(_label)]
Name = Annotated[Label, AfterValidator(_segments)]
Names = Annotated[list[Name], Field(fail_fast=True), at_most("max_domains", "names")]
EnabledDomains = Annotated[
    list[str],
    Field(fail_fast=True),
    at_most("max_enabled_domains", "names"),
    AfterValidator(_clean_names),
]
Metadata = Annotated[dict[str, Any], AfterValidator(_metadata)]

"""The fields of domains and queries. Validation takes `Limits` as its context."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from hotroute.model.errors import InputError
from hotroute.model.schema.limits import Limits, StoredLimits
from hotroute.model.text.normal import normal_form

_JOINERS = "\u200c\u200d"  # Invisible, but part of ordinary Persian words and of emoji.
_CONTROL = ("Cc", "Cs", "Zl", "Zp")
_UNPRINTABLE = (*_CONTROL, "Cf")
_LONGEST_KEY = 60
_UNION_TAGS = ("(text)", "(object)")
_PROBLEMS = {
    "missing": "is missing. Add it",
    "extra_forbidden": "is not a field here. Check its spelling",
    "model_type": "should be a JSON object",
    "dict_type": "should be a JSON object",
}
_ALSO_OF_A_ROUTER = {
    setting: f" or the router's limits.{setting}" for setting in ("max_domains", "max_examples")
}
_DEEPEST_METADATA = 32
_LARGEST_READING = 4_096
_MOST_KEYS = 64  # More than any object has fields.
_MOST_SHRINKING = 4  # No character is composed of more code points.


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _first_keys(cls, fields: object) -> object:
        """Drops surplus keys: pydantic would build an error for each, and we report only one."""
        if type(fields) is dict and len(fields) > _MOST_KEYS:
            return dict(islice(fields.items(), _MOST_KEYS))
        return fields

    def replaced(self, **fields: Any) -> Self:
        """A copy with these fields, which are not validated."""
        return self.model_copy(update=fields)


def input_error(problems: Sequence[Mapping[str, Any]], whole: str, within: str = "") -> InputError:
    """One sentence for pydantic's errors. A misspelt field is named before a missing one."""
    problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
    keys = (key for key in problem["loc"] if key not in _UNION_TAGS)
    path = "".join(f"[{k}]" if isinstance(k, int) else f".{k[:_LONGEST_KEY]}" for k in keys)
    field = path.removeprefix(".")
    said = _PROBLEMS.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    said = said.removeprefix("Input ").removeprefix("String ")
    joint = " " if said.startswith(("is ", "has ", "holds ", "names ", "should ")) else ": "
    subject = ": ".join(filter(None, (within, field))) or whole
    return InputError(f"{subject}{joint}{said}.", field=field or None)


def excerpt(text: str) -> str:
    """Users' text for a message: quoted, escaped and short."""
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def clean_name(name: str) -> str:
    return normal_form("NFC", name.strip())


def _is_stored(info: ValidationInfo) -> bool:
    return isinstance(info.context, StoredLimits)


@cache
def _default_limits() -> Limits:
    return Limits()


def _limit(setting: str, info: ValidationInfo) -> int:
    limit: int = getattr(info.context or _default_limits(), setting)
    return limit


def _longest_name(info: ValidationInfo) -> int:
    """A name longer than this is over the limit however it is normalised."""
    return _MOST_SHRINKING * _limit("max_name_characters", info)


def check_size(size: int, unit: str, setting: str, info: ValidationInfo) -> None:
    if size > (limit := _limit(setting, info)):
        raise ValueError(
            f"has {size:,} {unit}, and the limit is {limit:,}. Send less, or raise "
            f"HOTROUTE_{setting.upper()}{_ALSO_OF_A_ROUTER.get(setting, '')}"
        )


def at_most(setting: str, unit: str) -> BeforeValidator:
    """Counts a list before any of it is looked at."""

    def check(value: object, info: ValidationInfo) -> object:
        if isinstance(value, list):
            check_size(len(value), unit, setting, info)
        return value

    return BeforeValidator(check)


def _text(text: str, info: ValidationInfo) -> str:
    check_size(len(text), "characters", "max_utterance_characters", info)
    text.encode()  # A lone surrogate raises a ValueError.
    return text


def _filled(text: str) -> str:
    if not text or text.isspace():
        raise ValueError("is blank. Send some text")
    return text


def _label(name: str, info: ValidationInfo) -> str:
    name, stored = name.strip(), _is_stored(info)
    name = name if len(name) > _longest_name(info) else clean_name(name)
    _filled(name if stored else name.strip(_JOINERS))
    check_size(len(name), "characters", "max_name_characters", info)
    for character in name:
        category = unicodedata.category(character)
        if category in (_CONTROL if stored else _UNPRINTABLE) and character not in _JOINERS:
            raise ValueError(f"holds U+{ord(character):04X}, which is not printable. Remove it")
    return name


def _segments(name: str, info: ValidationInfo) -> str:
    if {"", ".", ".."} & {part.strip() for part in name.split("/")} and not _is_stored(info):
        raise ValueError(
            f"{excerpt(name)} has an empty, '.' or '..' segment, which no URL can name"
        )
    return name


def _to_json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("holds a value that JSON cannot keep, such as an infinity") from None


def _any_json(value: object, validate: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    return json.loads(_to_json(value)) if _is_stored(info) else validate(value)


def _metadata(metadata: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
    check_size(len(_to_json(metadata).encode()), "bytes", "max_metadata_bytes", info)
    if _depth(metadata) > _DEEPEST_METADATA:
        raise ValueError(f"is nested more than {_DEEPEST_METADATA} deep. Flatten it")
    return metadata


def _slot_reading(value: object) -> object:
    if (size := len(_to_json(value).encode())) > _LARGEST_READING:
        raise ValueError(f"has {size:,} bytes, and the limit is {_LARGEST_READING:,}. Send less")
    if _depth(value) > _DEEPEST_METADATA:
        raise ValueError(f"is nested more than {_DEEPEST_METADATA} deep. Flatten it")
    return value


def _depth(value: object) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + max(map(_depth, inner), default=0) if inner else 0


def _clean_names(names: list[str], info: ValidationInfo) -> list[str]:
    """A name that is too long for a domain is not normalised. It is then reported as unknown."""
    "".join(names).encode()
    longest, stripped = _longest_name(info), map(str.strip, names)
    return [name if len(name) > longest else clean_name(name) for name in stripped]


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
Metadata = Annotated[dict[str, Any], AfterValidator(_metadata), WrapValidator(_any_json)]
Source = Annotated[Literal["feedback", "llm"] | None, WrapValidator(_any_json)]
SlotReading = Annotated[Any, AfterValidator(_slot_reading)]
MaxError = Annotated[float, Field(ge=0.001, le=0.5)]
TopK = Annotated[int, Field(ge=1, le=100)]

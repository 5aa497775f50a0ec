"""A domain's `slot_types`, and the rules for them."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)

from hotroute.model.schema.fields import Label, Strict, check_size, clean_name, excerpt
from hotroute.model.schema.limits import STORED
from hotroute.model.text.patterns import check_together, compile_pattern

BuiltIn = Literal[
    "number", "money", "date", "date_range", "time", "datetime", "duration", "email", "phone",
    "url", "yes_no",
]  # fmt: skip
Prefer = Literal["past", "future"]

LONGEST_VALUE = 256


def _pattern(pattern: str, info: ValidationInfo) -> str:
    if info.context is not STORED:
        check_size(len(pattern), "characters", "max_pattern_characters", info)
        compile_pattern(pattern)
    return pattern


def _values(values: dict[str, list[str]]) -> dict[str, list[str]]:
    for value, synonyms in values.items():
        for text in (value, *synonyms):
            if not text or text.isspace():
                raise ValueError("holds a blank value or synonym. Remove it")
            if len(text) > LONGEST_VALUE:
                raise ValueError(
                    f"holds {excerpt(text)}, which has over {LONGEST_VALUE} characters. Shorten it"
                )
            text.encode()  # A lone surrogate raises a ValueError.
    return values


_Values = Annotated[
    dict[str, Annotated[list[str], Field(fail_fast=True)]],
    Field(fail_fast=True),
    AfterValidator(_values),
]


class SlotType(Strict):
    pattern: Annotated[str, Field(min_length=1), AfterValidator(_pattern)] | None = Field(
        default=None, description="A regular expression, in RE2's syntax. It may start with (?u)."
    )
    values: _Values | None = Field(default=None, description="Each value, with its synonyms.")
    type: BuiltIn | None = Field(default=None, description="It gives the slot a `resolved` value.")
    prefer: Prefer | None = Field(
        default=None, description='Which day "Friday" or "3 May" means. The default is the future.'
    )

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if not (self.pattern or self.values or self.type):
            raise ValueError('has no "pattern", "values" or "type". Give it at least one')
        if self.prefer and self.type not in ("date", "date_range", "datetime"):
            raise ValueError(
                'has "prefer", which only a "date", a "date_range" or a "datetime" takes. Remove it'
            )
        return self


def _counted(given: object, info: ValidationInfo) -> object:
    """Counts the slots and their values before any of them is looked at."""
    if not isinstance(given, dict) or info.context is STORED:
        return given
    check_size(len(given), "slots", "max_slot_types", info)
    lists = (each.get("values") for each in given.values() if isinstance(each, dict))
    count = 0
    for values in (each for each in lists if isinstance(each, dict)):
        check_size(count := count + len(values), "values", "max_slot_values", info)
        count += sum(len(synonyms) for synonyms in values.values() if isinstance(synonyms, list))
    check_size(count, "values and synonyms", "max_slot_values", info)
    if len({clean_name(name) if isinstance(name, str) else name for name in given}) < len(given):
        raise ValueError("names a slot twice, with different spaces or accents. Keep one")
    return given


def _sized(types: dict[str, SlotType], info: ValidationInfo) -> dict[str, SlotType]:
    if info.context is not STORED:
        check_together(kind.pattern for kind in types.values() if kind.pattern)
    return types


SlotTypes = Annotated[
    dict[Label, SlotType], Field(fail_fast=True), BeforeValidator(_counted), AfterValidator(_sized)
]
_STORED_TYPES = TypeAdapter[dict[str, SlotType]](SlotTypes)


def pack_types(types: Mapping[str, SlotType]) -> bytes:
    return _STORED_TYPES.dump_json(dict(types), exclude_none=True)


def unpack_types(blob: bytes) -> dict[str, SlotType]:
    return _STORED_TYPES.validate_json(blob, context=STORED)


def appended(stored: Mapping[str, SlotType], given: Mapping[str, SlotType]) -> dict[str, SlotType]:
    """For an import that removes nothing: no slot, value or synonym is lost."""
    types = dict(stored)
    for name, new in given.items():
        old = types.get(name, new)
        values = dict(old.values or {})
        for value, synonyms in (new.values or {}).items():
            values[value] = list(dict.fromkeys([*values.get(value, ()), *synonyms]))
        own = {key: each for key, each in vars(new).items() if each} | {"values": values}
        if new.type not in (None, old.type):
            own.setdefault("prefer", None)
        types[name] = old.replaced(**own)
    return types


def value_count(types: Mapping[str, SlotType]) -> int:
    lists = (kind.values or {} for kind in types.values())
    return sum(len(values) + sum(map(len, values.values())) for values in lists)


def canonical_types(types: Mapping[str, SlotType] | None) -> dict[str, Any]:
    """The field of a canonical domain, or no field if there are no types."""
    given = {
        name: SlotType.model_construct(**{key: each for key, each in vars(kind).items() if each})
        for name, kind in (types or {}).items()
    }
    return {"slot_types": given} if given else {}

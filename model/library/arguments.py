"""Checking what a program hands to a `Router`, by the rules that the service uses."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Annotated, TypeGuard, TypeVar

from pydantic import BaseModel, Field, ValidationError

from hotroute.model.answer.details import Detail
from hotroute.model.errors import InputError
from hotroute.model.routing.confidence import RATES
from hotroute.model.routing.recipe import RecipeName
from hotroute.model.runtime.devices import DeviceChoice, PrecisionChoice
from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.fields import (
    EnabledDomains,
    MaxError,
    Name,
    Strict,
    Utterance,
    excerpt,
    input_error,
)
from hotroute.model.schema.limits import STORED, Limits
from hotroute.model.schema.locales import LocaleTag, ZoneName

M = TypeVar("M", bound=BaseModel)

_PLAIN = frozenset((str, int, bool))
_ANY_JSON = ("metadata", "resolved", "alternatives")
_NULLABLE = ("domain", "predicted")  # In feedback, None means out of scope.


class Options(Strict):
    """All but the device are saved in a router's file."""

    encoder: str
    recipe: RecipeName
    precision: PrecisionChoice
    refusal_rate: Annotated[float, Field(ge=0, le=RATES[-1])]
    auto_rebuild: bool
    early_exit: bool = False
    max_error: MaxError | None = None
    locale: LocaleTag | None = None
    timezone: ZoneName | None = None
    device: DeviceChoice = Field(default="auto", exclude=True)


class Argument(Strict):
    """The arguments that are no part of a domain or a query. Each is validated alone."""

    name: Name = ""
    utterances: Annotated[list[Utterance], Field(fail_fast=True)] = []
    overlaps: EnabledDomains = []
    include: list[Detail] = []
    limit: Annotated[int, Field(ge=1)] = 1


def validate(model: type[M], given: object, what: str = "", limits: Limits | None = None) -> M:
    try:
        return model.model_validate(_plain(given), context=limits)
    except ValidationError as error:
        raise input_error(error.errors(), "The argument", what) from None


def stored_name(given: object) -> str:
    """The name of an existing domain. A loaded file may hold one that a new domain cannot have."""
    return validate(Argument, {"name": given}, limits=STORED).name


def describe(domain: object) -> str:
    name = domain.get("name") if isinstance(domain, Mapping) else None
    return f"The domain {excerpt(name)}" if isinstance(name, str) else "A domain"


def domains(given: object) -> list[Domain]:
    if isinstance(given, Mapping):
        given = [{"name": name, "examples": examples} for name, examples in given.items()]
    found: dict[str, Domain] = {}
    for each in many(given, "domains"):
        domain = validate(Domain, each, describe(each))
        if found.setdefault(domain.name, domain) is not domain:
            raise InputError(f"Two domains are named {domain.name!r}. Merge or rename them.")
    return list(found.values())


def many(values: object, what: str) -> list[object]:
    if not _is_list(values):
        raise InputError(f"{what} must be a list, not a value of type {type(values).__name__}.")
    return list(values)


def _is_list(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _plain(value: object) -> object:
    """Any iterable as a list, NumPy's scalars as Python's, and None as left out."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, SlotValue):
        value = vars(value)
    if isinstance(value, Mapping):
        given = ((key, each) for key, each in value.items() if each is not None or key in _NULLABLE)
        return {key: each if key in _ANY_JSON else _plain(each) for key, each in given}
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return list(map(_plain, value)) if _is_list(value) else value

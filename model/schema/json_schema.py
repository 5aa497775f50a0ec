"""Rewrites any dialect of JSON Schema, OpenAPI's included, as valid JSON Schema 2020-12.

What cannot be rewritten is dropped. The result may then allow more than the original.
"""

import hashlib
import math
import re
import warnings
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

JsonSchema = dict[str, Any]

DEFS = "#/$defs/"
BRANCHES = ("allOf", "anyOf", "oneOf")

_LONGEST_KEY = 64
_KEY = re.compile(r"[A-Za-z0-9_.-]{1,64}")  # What Anthropic allows as a property's name.
_TYPES = {name: name for name in ("string", "integer", "number", "boolean", "object", "array")}
_TYPES |= {"null": "null", "file": "string", "str": "string", "int": "integer", "long": "integer"}
_TYPES |= {"float": "number", "double": "number", "bool": "boolean"}
_TYPES |= {"dict": "object", "list": "array"}
_ONE = ("items", "contains", "propertyNames", "not", "if", "then", "else")
_ONE_OR_FLAG = ("additionalProperties", "unevaluatedProperties", "unevaluatedItems")


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _is_pattern(value: Any) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            return isinstance(value, str) and bool(re.compile(value))
    except (re.error, OverflowError, RecursionError, ValueError):
        return False


_CHECKS: dict[str, Callable[[Any], bool]] = {
    "title description format contentEncoding contentMediaType": lambda v: isinstance(v, str),
    "minimum maximum exclusiveMinimum exclusiveMaximum": _is_number,
    "multipleOf": lambda v: _is_number(v) and v > 0,
    "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains": (
        lambda v: _is_number(v) and v >= 0 and v == int(v)
    ),
    "uniqueItems deprecated readOnly writeOnly": lambda v: isinstance(v, bool),
    "enum examples": lambda v: isinstance(v, list) and bool(v),
    "const default": lambda _: True,
    "pattern": _is_pattern,
}
_PLAIN = {keyword: check for keywords, check in _CHECKS.items() for keyword in keywords.split()}
"""The keywords that hold no schema, each with a check of its value."""


class Rewriter:
    """`schema` is the result. Each of its references is `#/$defs/NAME`, and leads somewhere."""

    def __init__(self, root: JsonSchema) -> None:
        self._root = root
        self._keys = _Aliases(set(_property_names(root)))
        self._def_names = _Aliases(set())
        self._targets: dict[int, str] = {}
        self._waiting: list[tuple[str, Any]] = []
        self.schema = self._rewrite(root)
        while self._waiting:
            name, target = self._waiting.pop()
            self.schema.setdefault("$defs", {})[name] = self._rewrite(target)

    @property
    def renamed(self) -> dict[str, str]:
        """From a property's new name to its own, such as `filter_name` to `filter[name]`."""
        return {alias: name for name, alias in self._keys.given.items()}

    def _rewrite(self, given: Any) -> JsonSchema:
        if given is False:
            return {"not": {}}
        old = _modern({"type": given} if isinstance(given, str) else _entries(given))
        new: JsonSchema = {"type": kind} if (kind := _type(old)) else {}
        for key, value in old.items():
            if (key in _PLAIN and _PLAIN[key](value)) or (
                key in _ONE_OR_FLAG and isinstance(value, bool)
            ):
                new[key] = value
            elif key in (*_ONE, *_ONE_OR_FLAG) and isinstance(value, dict | bool | str):
                new[key] = self._rewrite(value)
            elif key in (*BRANCHES, "prefixItems") and isinstance(value, list) and value:
                new[key] = [self._rewrite(each) for each in value]
            elif key in ("properties", "dependentSchemas") and isinstance(value, dict):
                new[key] = {self._key(name): self._rewrite(each) for name, each in value.items()}
            elif key == "patternProperties" and isinstance(value, dict):
                new[key] = {p: self._rewrite(each) for p, each in value.items() if _is_pattern(p)}
            elif key == "dependentRequired" and isinstance(value, dict):
                new[key] = {self._key(name): self._names(each) for name, each in value.items()}
            elif key == "required" and isinstance(value, list):
                new[key] = self._names(value)
            elif key == "$ref" and (reference := self._reference(value)):
                new[key] = reference
        if "array" in _listed(kind):
            new.setdefault("items", {})  # OpenAI refuses an array without it.
        # These two would refuse a name that the original allows.
        if new.get("patternProperties", {}).keys() != _entries(old.get("patternProperties")).keys():
            new.pop("additionalProperties", None)
        if new.get("properties", {}).keys() != _entries(old.get("properties")).keys():
            new.pop("propertyNames", None)
        return new

    def _key(self, name: str) -> str:
        return name if _KEY.fullmatch(name) else self._keys.of(name, name)

    def _names(self, names: Any) -> list[str]:
        return list(dict.fromkeys(self._key(n) for n in _listed(names) if isinstance(n, str)))

    def _reference(self, reference: Any) -> str | None:
        """None if it leads out of the schema, to nothing, or only to itself."""
        target = end = _pointed_at(self._root, reference)
        passed = set()
        while isinstance(end, dict) and "$ref" in end:
            if id(end) in passed:
                return None
            passed.add(id(end))
            end = _pointed_at(self._root, end["$ref"])
        if not isinstance(target, dict | bool):
            return None
        if id(target) not in self._targets:
            name = self._def_names.of(reference, reference.rpartition("/")[2])
            self._targets[id(target)] = name
            self._waiting.append((name, target))
        return DEFS + self._targets[id(target)]


class _Aliases:
    """Gives each key a plain name that nothing else has."""

    def __init__(self, taken: set[str]) -> None:
        self._taken = taken
        self.given: dict[str, str] = {}

    def of(self, key: str, wording: str) -> str:
        if key not in self.given:
            alias = stem = "_".join(re.findall(r"[A-Za-z0-9_.-]+", wording))
            while not _KEY.fullmatch(alias) or alias in self._taken:
                digest = hashlib.sha256(ascii((key, alias)).encode()).hexdigest()[:8]
                alias = f"{stem[: _LONGEST_KEY - 9]}_{digest}"
            self._taken.add(alias)
            self.given[key] = alias
        return self.given[key]


def _modern(given: JsonSchema) -> JsonSchema:
    """The keywords of drafts 3 to 7 and of OpenAPI, as 2020-12 has them."""
    schema = dict(given)
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if schema.get(flag) is True:
            schema[flag] = schema.pop(bound, None)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"], schema["items"] = schema["items"], schema.get("additionalItems")
    if "example" in schema:
        schema.setdefault("examples", [schema["example"]])
    if schema.get("type") == "file":
        schema.setdefault("format", "binary")
    for name, needs in _entries(schema.get("dependencies")).items():
        key = "dependentRequired" if isinstance(needs, list | str) else "dependentSchemas"
        schema[key] = _entries(schema.get(key)) | {name: needs}
    properties = _entries(schema.get("properties")).items()
    if flagged := [name for name, each in properties if _entries(each).get("required") is True]:
        schema["required"] = [*_listed(schema.get("required")), *flagged]
    return schema


def _type(schema: JsonSchema) -> str | list[str] | None:
    """None, which allows any, if one of the types is unknown."""
    names = ["null" if name is None else str(name).lower() for name in _listed(schema.get("type"))]
    if not names or not all(name in _TYPES for name in names):
        return None
    if schema.get("nullable") is True or schema.get("x-nullable") is True:
        names.append("null")
    kinds = list(dict.fromkeys(_TYPES[name] for name in names))
    return kinds if len(kinds) > 1 else kinds[0]


def _pointed_at(root: JsonSchema, reference: Any) -> Any:
    if not isinstance(reference, str) or reference.partition("/")[0] != "#":
        return None
    value: Any = root
    for step in reference.split("/")[1:]:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = _entries(value).get(unquote(step).replace("~1", "/").replace("~0", "~"))
    return value


def _property_names(value: Any) -> Iterator[str]:
    """Every name that the schema may use for a property."""
    if isinstance(value, dict):
        yield from _entries(value.get("properties"))
        yield from (name for name in _listed(value.get("required")) if isinstance(name, str))
    for each in value.values() if isinstance(value, dict) else ():
        yield from _property_names(each)
    for each in value if isinstance(value, list) else ():
        yield from _property_names(each)


def _entries(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]

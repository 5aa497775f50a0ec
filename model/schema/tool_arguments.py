"""A tool's arguments as OpenAI's and Anthropic's APIs accept them, and the way back."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hotroute.model.schema.json_schema import BRANCHES, DEFS, JsonSchema, Rewriter
from hotroute.model.schema.tools import input_schema

_NOT_AT_THE_TOP = (*BRANCHES, "$ref", "enum", "const", "not", "items", "prefixItems")


class ToolArguments:
    """`schema` is for the language model. `restore` makes its call fit the tool's own schema."""

    def __init__(self, metadata: Mapping[str, Any] | None) -> None:
        rewriter = Rewriter(input_schema(metadata))
        self.renamed = rewriter.renamed
        self._whole = rewriter.schema
        self._required: dict[int, list[str]] = {}
        self.schema = self._one_object()

    def restore(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """`{"filter_name": "x"}` becomes `{"filter[name]": "x"}`, at any depth."""
        given = dict(arguments)
        return self._restored(given, [self._whole]) if self.renamed else given

    def _one_object(self) -> JsonSchema:
        """Both APIs refuse branches at the top, so their properties are put side by side."""
        top = {key: value for key, value in self._whole.items() if key not in _NOT_AT_THE_TOP}
        always = _by_property(self._parts([self._whole], ("allOf",)))
        top["type"], top["properties"] = "object", {}
        for name, schemas in _by_property(self._parts([self._whole], BRANCHES)).items():
            joint, chosen = ("allOf", always[name]) if name in always else ("anyOf", schemas)
            top["properties"][name] = {joint: chosen} if len(chosen) > 1 else chosen[0]
        if required := self._needed(self._whole):
            top["required"] = required
        if notes := self._choices(required):
            top["description"] = " ".join(filter(None, (top.get("description"), *notes)))
        return top

    def _choices(self, required: list[str]) -> list[str]:
        """What the branches required, in words."""
        notes = []
        for part in self._parts([self._whole], ("allOf",)):
            for key, how_many in (("anyOf", "at least"), ("oneOf", "exactly")):
                groups = [
                    ", ".join(name for name in self._needed(branch) if name not in required)
                    for branch in part.get(key, ())
                ]
                if len(groups) > 1 and all(groups) and len(set(groups)) == len(groups):
                    notes.append(f"Give {how_many} one of these: ({'), ('.join(groups)}).")
        return notes

    def _needed(self, schema: JsonSchema) -> list[str]:
        """The properties that are required whichever branch is taken."""
        if id(schema) not in self._required:
            self._required[id(schema)] = []  # A reference may lead back here.
            names = []
            for part in self._parts([schema], ("allOf",)):
                names += part.get("required", ())
                for branches in filter(None, (part.get("anyOf"), part.get("oneOf"))):
                    first, *others = map(self._needed, branches)
                    names += [name for name in first if all(name in other for other in others)]
            self._required[id(schema)] = list(dict.fromkeys(names))
        return self._required[id(schema)]

    def _parts(self, schemas: Iterable[JsonSchema], through: Iterable[str]) -> list[JsonSchema]:
        """These schemas, and those that apply to the same value by a reference or a keyword."""
        parts: dict[int, JsonSchema] = {}
        waiting = list(schemas)
        for schema in waiting:
            if id(schema) not in parts:
                parts[id(schema)] = schema
                if "$ref" in schema:
                    waiting.append(self._whole["$defs"][schema["$ref"].removeprefix(DEFS)])
                for key in through:
                    inner = schema.get(key, [])
                    if key == "dependentSchemas":
                        inner = list(dict(inner).values())
                    waiting += inner if isinstance(inner, list) else [inner]
        return list(parts.values())

    def _restored(self, value: Any, schemas: list[JsonSchema]) -> Any:
        """A key is renamed only where the schema names it, so a free-form object stays as it is."""
        if not schemas or not isinstance(value, dict | list):
            return value
        parts = self._parts(schemas, (*BRANCHES, "if", "then", "else", "dependentSchemas"))
        if isinstance(value, list):
            return [self._restored(item, _of_item(parts, n)) for n, item in enumerate(value)]
        named = {name for part in parts for name in _named_in(part)}
        return {
            self.renamed.get(key, key) if key in named else key: self._restored(
                inner, _of_property(parts, key)
            )
            for key, inner in value.items()
        }


def _by_property(parts: list[JsonSchema]) -> dict[str, list[JsonSchema]]:
    found: dict[str, list[JsonSchema]] = {}
    for part in parts:
        for name, schema in part.get("properties", {}).items():
            if schema not in found.setdefault(name, []):
                found[name].append(schema)
    return found


def _named_in(schema: JsonSchema) -> list[str]:
    dependent = schema.get("dependentRequired", {})
    needed = [name for names in (schema.get("required", ()), *dependent.values()) for name in names]
    return [*schema.get("properties", ()), *schema.get("dependentSchemas", ()), *dependent, *needed]


def _of_item(parts: list[JsonSchema], index: int) -> list[JsonSchema]:
    found = [part["contains"] for part in parts if "contains" in part]
    for part in parts:
        first = part.get("prefixItems", ())
        found.append(first[index] if index < len(first) else part.get("items"))
    return [schema for schema in found if schema]


def _of_property(parts: list[JsonSchema], key: str) -> list[JsonSchema]:
    found = []
    for part in parts:
        own = [s for p, s in part.get("patternProperties", {}).items() if re.search(p, key)]
        if key in part.get("properties", ()):
            own.append(part["properties"][key])
        found += own or [part.get("additionalProperties", part.get("unevaluatedProperties"))]
    return [schema for schema in found if isinstance(schema, dict)]

"""The schemas that are given to a language model, and its arguments on their way back."""

import copy
import random
from types import SimpleNamespace

import pytest

from hotroute.model.schema.tool_arguments import ToolArguments
from hotroute.service.client import ClientError, Tools
from tests.schema_rules import broken_rules

TEXT = {"type": "string"}


def arguments(schema):
    return ToolArguments({"tool": {"inputSchema": schema}})


@pytest.mark.parametrize(
    ("given", "right"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 9, "exclusiveMaximum": False}, {"maximum": 9}),
        ({"type": "file"}, {"type": "string", "format": "binary"}),
        ({"type": "string", "nullable": True}, {"type": ["string", "null"]}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"type": "array", "items": [TEXT]}, {"type": "array", "prefixItems": [TEXT], "items": {}}),
        ({"type": "any", "example": 1, "xml": {}, "pattern": "("}, {"examples": [1]}),
        ({"$ref": "other.json#/a", "title": "A"}, {"title": "A"}),
        ({"$ref": "#/properties/a"}, {}),
        (
            {"properties": {"type": TEXT | {"required": True}}},
            {"properties": {"type": TEXT}, "required": ["type"]},
        ),
        ({"default": {"nullable": True}}, {"default": {"nullable": True}}),
    ],
)
def test_an_older_dialect_keeps_its_meaning(given, right):
    assert arguments({"properties": {"a": given}}).schema["properties"]["a"] == right


def test_branches_at_the_top_become_one_object_that_says_what_to_choose():
    by_id = {"properties": {"kind": {"const": 1}, "id": TEXT}, "required": ["kind", "id"]}
    by_url = {"properties": {"kind": {"const": 2}, "url": TEXT}, "required": ["kind", "url"]}
    base = {"properties": {"key": TEXT}, "required": ["key"]}
    given = {"allOf": [base], "oneOf": [by_id, {"$ref": "#/definitions/U"}]}
    assert arguments(given | {"definitions": {"U": by_url}}).schema == {
        "type": "object",
        "properties": {
            "key": TEXT,
            "kind": {"anyOf": [{"const": 1}, {"const": 2}]},
            "id": TEXT,
            "url": TEXT,
        },
        "required": ["kind", "key"],
        "description": "Give exactly one of these: (id), (url).",
        "$defs": {"U": by_url},
    }


@pytest.mark.parametrize("shape", ["openai", "openai-responses", "anthropic"])
def test_renamed_arguments_come_back_under_the_tools_own_names(shape):
    node = {"properties": {"$top": TEXT, "more": {"items": {"$ref": "#/$defs/N"}}}}
    properties = {"filter[name]": TEXT, "filter_name": TEXT, "tree": {"$ref": "#/$defs/N"}}
    schema = {"properties": properties | {"free": {}}, "$defs": {"N": node}}
    metadata = {"tool": {"inputSchema": schema | {"required": ["filter[name]"]}}}
    found = SimpleNamespace(domain="a/b", description="", metadata=metadata)
    tools = Tools({}, SimpleNamespace(candidates=[found]), shape)
    tool = tools[0].get("function", tools[0])
    shown = tool.get("parameters") or tool["input_schema"]
    [alias] = shown["required"]
    assert not broken_rules(shown) and alias.startswith("filter_name_")
    call = {alias: "x", "filter_name": "y", "tree": {"more": [{"top": "1"}]}, "free": {"top": 2}}
    assert tools.arguments_of("a__b", call) == {
        "filter[name]": "x",
        "filter_name": "y",
        "tree": {"more": [{"$top": "1"}]},
        "free": {"top": 2},
    }
    assert tools.arguments_of("a__b", f'{{"{alias}": "x"}}') == {"filter[name]": "x"}
    with pytest.raises(ClientError, match="not JSON"):
        tools.arguments_of("a__b", '{"cut')


NAMES = ["a", "a[b]", "a_b", "a b", "名", "", "x" * 70, "$ref", "type", "properties"]
VALUES = [True, False, None, -1, 0, 2.5, "file", "array", "(", "#", "#/$defs/a", [], NAMES[:3]]
KEYWORDS = (
    "type nullable minimum exclusiveMinimum multipleOf maxLength pattern enum required $ref $id "
    "example description items additionalItems additionalProperties not if allOf anyOf oneOf "
    "prefixItems properties properties $defs patternProperties dependencies"
)


def generated(rng, depth):
    def value(keyword):
        if not depth or rng.random() < 0.2 or KEYWORDS.index(keyword) < KEYWORDS.index(" items"):
            return rng.choice(VALUES)
        inner = [generated(rng, depth - 1) for _ in range(2)]
        if keyword.endswith("Of") or (keyword.endswith(("Items", "items")) and rng.random() < 0.5):
            return inner
        is_named = keyword in ("properties", "$defs", "patternProperties", "dependencies")
        return dict(zip(rng.sample(NAMES, 2), inner, strict=True)) if is_named else inner[0]

    return {keyword: value(keyword) for keyword in rng.sample(KEYWORDS.split(), 4)}


def test_no_generated_schema_breaks_a_rule_or_loses_a_property():
    rng, renamed = random.Random(0), 0
    for _ in range(200):
        schema = generated(rng, 2)
        before, made = copy.deepcopy(schema), arguments(schema)
        assert not broken_rules(made.schema) and schema == before, schema
        if isinstance(own := schema.get("properties"), dict):
            assert made.restore(dict.fromkeys(made.schema["properties"])).keys() >= own.keys()
        renamed += bool(made.renamed)
    assert renamed > 50

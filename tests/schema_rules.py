"""The rules for a tool's schema, from the errors that OpenAI's and Anthropic's APIs give."""

import re

from jsonschema import Draft202012Validator
from referencing.jsonschema import DRAFT202012

METASCHEMA = Draft202012Validator(
    Draft202012Validator.META_SCHEMA, format_checker=Draft202012Validator.FORMAT_CHECKER
)


def broken_rules(schema):
    if not METASCHEMA.is_valid(schema):
        return {"metaschema"}
    broken, waiting = set(), [schema]
    if schema.get("type") != "object" or "properties" not in schema:
        broken.add("no object at the top")
    if schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"}:
        broken.add("branches at the top")
    for each in waiting:
        if isinstance(each, dict):
            waiting += DRAFT202012.subresources_of(each)
            if "array" in each.get("type", ()) and "items" not in each:
                broken.add("array without items")
            if not all(re.fullmatch(r"[\w.-]{1,64}", n, re.A) for n in each.get("properties", ())):
                broken.add("property name")
            if "nullable" in each:
                broken.add("nullable")
            if "$ref" in each and each["$ref"].split("/")[-1] not in schema.get("$defs", ()):
                broken.add("reference")
    return broken

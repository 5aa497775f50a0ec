"""OpenAPI 3 and Swagger 2. Each operation becomes a tool."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from hotroute.service.formats.budget import TEXT, VALUES
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.readers.tools import read_tool
from hotroute.service.formats.yaml_text import typed

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_NOT_SCHEMA = ("name", "in", "required", "allowEmptyValue", "collectionFormat")
_IGNORED_HEADERS = ("accept", "content-type", "authorization")
_REFERENCE_DEPTHS = (0, 1, 2, 6)
_LONGEST_DESCRIPTION = 2_000
_LONGEST_CHAIN = 20
_DEEPEST = 20
_ENVELOPE_BYTES = 256
_PARAMETER_VALUES = 20  # About what one counts for where it is written out in the file.


def _read(document: Node, found: Findings) -> None:
    for path, item in document["paths"].entries():
        item = _followed(document, item, found)
        for method in _METHODS:
            if method in item and not path.startswith("x-"):
                operation = item[method]
                tool = _tool(document, f"{method} {path}", item, operation, found)
                read_tool(Node.at(operation, tool), found)
    for name, _ in document["webhooks"].entries():
        found.skip("webhooks, which an API sends and no agent calls", name)


def _tool(root: Node, route: str, item: Node, operation: Node, found: Findings) -> dict[str, Any]:
    name = operation["operationId"].optional_text() or "_".join(re.findall(r"\w+", route))
    texts = [operation[key].optional_text().strip() for key in ("summary", "description")]
    if texts[1].startswith(texts[0]):
        del texts[0]
    description = "\n\n".join(filter(None, texts)) or item["summary"].optional_text()
    if len(description) > _LONGEST_DESCRIPTION:
        found.skip(f"what descriptions have past {_LONGEST_DESCRIPTION:,} characters", name)
    tool: dict[str, Any] = {"name": name, "description": description[:_LONGEST_DESCRIPTION]}
    room = found.limits.max_metadata_bytes - len(json.dumps(tool)) - _ENVELOPE_BYTES
    schema = _input_schema(root, item, operation, found)
    fitting, is_cut = {"type": "object"}, True
    for depth in _REFERENCE_DEPTHS:
        writer = _Inliner(root, room, found)
        inlined = writer.write(schema, depth, ())
        found.budget.spend(VALUES, writer.values, operation)
        found.budget.spend(TEXT, room - max(writer.room, 0), operation)
        if writer.room >= 0:
            fitting, is_cut = inlined, writer.is_cut
        if writer.room < 0 or not is_cut:
            break
    if is_cut:
        found.skip("the deepest parts of schemas that are too large for a domain's metadata", name)
    _drop_read_only(fitting, is_top=True)
    return tool | {"inputSchema": fitting}


def _input_schema(root: Node, item: Node, operation: Node, found: Findings) -> dict[str, Any]:
    """The parameters, and beside them the body's own properties where no name is taken twice."""
    parameters, body = _parameters(root, item, operation, found)
    uses = Counter(name for name, _ in parameters)
    inner: dict[str, Any] = {}
    needed: list[str] = []
    if body.value:
        inner, needed = _body_properties(root, body, found)
        if not inner or not inner.keys().isdisjoint(uses):
            inner = {"body": _schema(body, found)}
            needed = ["body"] if typed(body["required"].value) is True else []
    uses.update(list(inner))
    properties: dict[str, Any] = {}
    required = []
    for name, parameter in parameters:
        if uses[name] > 1:  # A query's `id` beside a path's becomes `query_id`.
            place = parameter["in"].optional_text()
            while name in uses or name in properties:
                name = f"{place}_{name}"
        properties[name] = _schema(parameter, found)
        if typed(parameter["required"].value) is True:
            required.append(name)
    properties |= inner
    required += needed
    found.budget.spend(VALUES, len(required), operation)
    schema = {"type": "object", "properties": properties}
    return schema | ({"required": list(dict.fromkeys(required))} if required else {})


def _parameters(
    root: Node, item: Node, operation: Node, found: Findings
) -> tuple[list[tuple[str, Node]], Node]:
    """With the body. An operation's parameter replaces its path's of the same name and place."""
    parameters = {}
    body = _followed(root, operation["requestBody"], found)
    for given in (*item["parameters"], *operation["parameters"]):
        parameter = _followed(root, given, found)
        found.budget.spend(VALUES, _PARAMETER_VALUES, given)
        if (place := parameter["in"].optional_text()) == "body":
            body = parameter
        elif parameter.value:
            name = parameter["name"].text()
            key = name.lower() if place == "header" else name
            if place == "header" and key in _IGNORED_HEADERS:
                found.skip("header parameters that the caller sets, not the model", name)
            else:
                parameters[key, place] = name, parameter
    return list(parameters.values()), body


def _body_properties(root: Node, body: Node, found: Findings) -> tuple[dict[str, Any], list[str]]:
    """Those that a request may have, and the required ones. There are none if it is no object."""
    whole = _followed(root, Node(_schema(body, found), body.locate, body.steps), found)
    inner = {} if "allOf" in whole else dict(whole["properties"].entries())
    found.budget.spend(VALUES, len(inner), body)
    unsent = {name for name, schema in inner.items() if _is_read_only(root, schema, found)}
    names = whole["required"].value if isinstance(whole["required"].value, list) else ()
    properties = {name: schema.value for name, schema in inner.items() if name not in unsent}
    return properties, [name for name in map(str, names) if name not in unsent]


def _is_read_only(root: Node, schema: Node, found: Findings) -> bool:
    parts = [schema, *schema["allOf"]] if "allOf" in schema else [schema]
    found.budget.spend(VALUES, len(parts), schema)
    for _ in range(_LONGEST_CHAIN):
        if any("readOnly" in part and typed(part["readOnly"].value) is True for part in parts):
            return True
        references = [part["$ref"].value for part in parts if "$ref" in part]
        parts = [_target(root, each, found) for each in references if isinstance(each, str)]
        if not parts:
            break
    return False


def _drop_read_only(schema: Any, *, is_top: bool = False) -> None:
    """Only a response has such a property, even a required one. A parameter at the top stays."""
    parts = _all_of(schema)
    objects = [part["properties"] for part in parts if isinstance(part.get("properties"), dict)]
    unsent = {
        name
        for properties in objects
        for name, inner in properties.items()
        if not is_top and any(part.get("readOnly") is True for part in _all_of(inner))
    }
    for properties in objects:
        for name in list(properties):
            if name in unsent:
                del properties[name]
            else:
                _drop_read_only(properties[name])
    for part in parts:
        if isinstance(part.get("required"), list):
            part["required"] = [name for name in part["required"] if str(name) not in unsent]
        for key in ("items", "prefixItems", "additionalProperties", "anyOf", "oneOf"):
            for inner in part[key] if isinstance(part.get(key), list) else [part.get(key)]:
                if inner:
                    _drop_read_only(inner)


def _all_of(schema: Any) -> list[dict[str, Any]]:
    if not isinstance(schema, dict):
        return []
    others = schema["allOf"] if isinstance(schema.get("allOf"), list) else ()
    return [schema, *(part for other in others for part in _all_of(other))]


def _schema(holder: Node, found: Findings) -> dict[str, Any]:
    """Of a parameter or a body. Swagger 2 has a parameter's schema among its own keys."""
    media = dict(holder["content"].entries())
    chosen = media.get("application/json") or next(iter(media.values()), holder)
    found.budget.spend(VALUES, len(holder.value) + len(media), holder)
    if "schema" not in chosen and not media:
        return {key: each.value for key, each in holder.entries() if key not in _NOT_SCHEMA}
    schema = chosen["schema"].value if isinstance(chosen["schema"].value, dict) else {}
    found.budget.spend(VALUES, len(schema), holder)
    description = holder["description"].optional_text()
    return schema | ({"description": description} if description else {})


def _followed(root: Node, node: Node, found: Findings) -> Node:
    for _ in range(_LONGEST_CHAIN):
        if "$ref" not in node:
            return node
        node = _target(root, node["$ref"].text(), found)
    raise FileError(node, "these references lead in a circle")


def _target(root: Node, reference: str, found: Findings) -> Node:
    """An empty object where the reference leads out of the file, or nowhere."""
    found.budget.spend(TEXT, len(reference), root)
    value = root.value if reference.startswith("#/") else None
    steps = [unquote(s).replace("~1", "/").replace("~0", "~") for s in reference.split("/")[1:]]
    for step in steps:
        if isinstance(value, list):
            is_index = re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value)
            value = value[int(step)] if is_index else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    if value is None:
        found.skip("references to other files, or to nothing", reference)
    return Node({} if value is None else value, root.locate, tuple(steps))


class _Inliner:
    """Writes a schema with its references in place. It stops once its room is used up."""

    def __init__(self, root: Node, room: int, found: Findings) -> None:
        self._root, self._found = root, found
        self.room, self.values, self.is_cut = room, 0, False

    def write(self, value: Any, depth: int, within: tuple[str, ...], level: int = 0) -> Any:
        self.values += 1
        self.room -= 3
        if isinstance(value, list):
            return [self.write(v, depth, within, level + 1) for v in self._while_room(value)]
        if not isinstance(value, dict):
            self.room -= len(json.dumps(value := typed(value)))
            return value
        reference = value.get("$ref")
        if level > _DEEPEST or (isinstance(reference, str) and not depth):
            self.is_cut = True
            return {}
        written = {}
        if isinstance(reference, str) and reference not in within:
            target = _target(self._root, reference, self._found).value
            inlined = self.write(target, depth - 1, (*within, reference), level)
            written = inlined if isinstance(inlined, dict) else {}
        for key in self._while_room(value):
            if not (key == "$ref" and isinstance(reference, str)):
                self.room -= len(json.dumps(key))
                written[key] = self.write(value[key], depth, within, level + 1)
        return written

    def _while_room(self, items: Iterable[Any]) -> Iterator[Any]:
        return takewhile(lambda _: self.room >= 0, items)


OPENAPI = Reader("OpenAPI", lambda d: "paths" in d and ("openapi" in d or "swagger" in d), _read)

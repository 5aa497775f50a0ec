"""YAML, parsed into nodes. Every scalar stays text, so `yes` and `007` are not converted."""

import json
import re
from functools import partial
from typing import Any

import yaml

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import YAML_TEXT, YAML_VALUES
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.nodes import Node, Steps
from hotroute.service.formats.sources import Source

MAX_DEPTH = 50

_HINTS = {
    "```": "remove the Markdown code fence",
    "\u00a0": "replace the no-break space here or just above with a plain one",
    "\t": "indent with spaces, not tabs",
}
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_TYPED = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,17})?")


class _Unquoted(str):
    """A scalar that would be a number, a truth value or null in JSON."""

    __slots__ = ()


def typed(value: Any) -> Any:
    """For the few readers that need a scalar's type."""
    return json.loads(value) if isinstance(value, _Unquoted) else value


def parse_yaml(source: Source) -> list[Node]:
    """Each document of the file that is not empty."""
    text = source.text()
    source.budget.spend(YAML_TEXT, len(text), source.name)
    try:
        _check_size(source, text)
        roots = list(yaml.compose_all(text, _LOADER))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        cause = f"this is not valid YAML: {error.problem}{_hint(text, line)}"
        raise FileError(source.line(line + 1), cause) from None
    except yaml.reader.ReaderError as error:
        where = source.line(text.encode().count(b"\n", 0, error.position) + 1)
        raise FileError(where, "YAML allows no control characters; remove this one") from None
    return [Node(_plain(source, r), partial(_locate, source, r)) for r in roots if r.value]


def _hint(text: str, line: int) -> str:
    """The parser often stops a line after the fault."""
    nearby = "\n".join(text.split("\n", line + 1)[max(0, line - 1) : line + 1])
    return next((f"; {remedy}" for sign, remedy in _HINTS.items() if sign in nearby), "")


def _check_size(source: Source, text: str) -> None:
    """Measures the size with aliases expanded, from the parser's events and without recursion."""
    values = characters = 0
    anchors: dict[str | None, tuple[int, int]] = {}
    opened: list[tuple[str | None, int, int]] = []
    for event in yaml.parse(text, _LOADER):
        line = event.start_mark.line if event.start_mark else 0
        if isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (1, len(event.value))
            values, characters = values + 1, characters + len(event.value)
            source.budget.spend(YAML_VALUES, 1, source.name)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values, characters))
            values += 1
            source.budget.spend(YAML_VALUES, 1, source.name)
            if len(opened) > MAX_DEPTH:
                raise _too_deep(source, line)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, values_before, characters_before = opened.pop()
            anchors[anchor] = (values - values_before, characters - characters_before)
        elif isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _, _ in opened):
                raise _too_deep(source, line)
            more_values, more_characters = anchors.get(event.anchor, (0, 0))
            values, characters = values + more_values, characters + more_characters
            for quota, more in ((YAML_VALUES, more_values), (YAML_TEXT, more_characters)):
                source.budget.spend(quota, more, source.line(line + 1), "with its aliases, this")


def _too_deep(source: Source, line: int) -> FileError:
    return FileError(source.line(line + 1), f"the YAML is nested more than {MAX_DEPTH} deep")


def _plain(source: Source, node: yaml.Node, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise _too_deep(source, node.start_mark.line)
    if isinstance(node, yaml.ScalarNode):
        is_typed = not node.style and _TYPED.fullmatch(node.value)
        return _Unquoted(node.value) if is_typed else node.value
    if isinstance(node, yaml.SequenceNode):
        return [_plain(source, item, depth + 1) for item in node.value]
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        name = key.value if isinstance(key, yaml.ScalarNode) else "?"
        if name in mapping:
            where = source.line(key.start_mark.line + 1)
            raise FileError(where, f"the key {excerpt(name)} appears twice; merge the two")
        mapping[name] = _plain(source, value, depth + 1)
    merged = mapping.pop("<<", [])
    inherited: dict[str, Any] = {}
    for base in reversed(merged) if isinstance(merged, list) else [merged]:
        if isinstance(base, dict):
            inherited |= base
    return inherited | mapping if inherited else mapping


def _locate(source: Source, node: yaml.Node, steps: Steps) -> str:
    """An integer step into a `|` block is the index of one of its lines."""
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if key.value == step), node)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step] if step < len(node.value) else node
        elif isinstance(node, yaml.ScalarNode) and isinstance(step, int) and node.style == "|":
            return source.line(node.start_mark.line + step + 2)
    return source.line(node.start_mark.line + 1)

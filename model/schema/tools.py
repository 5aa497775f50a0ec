"""An agent's tool, in any of the shapes that MCP, OpenAI and Anthropic give it."""

from collections.abc import Iterator, Mapping
from typing import Any

TOOL = "tool"
"""The key of a domain's metadata that holds its tool's definition."""

_SCHEMAS = ("inputSchema", "input_schema", "parameters")


def input_schema(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """The JSON Schema of the tool's arguments. A domain that is no tool takes none."""
    tool = _object((metadata or {}).get(TOOL))
    tool = _object(tool.get("function")) or tool
    schema = next(filter(None, (_object(tool.get(key)) for key in _SCHEMAS)), {})
    return {"type": "object", "properties": {}} | schema


def hints(metadata: Mapping[str, Any] | None) -> dict[str, Any]:
    """The tool's MCP `annotations`, such as `destructiveHint`."""
    return _object(_object((metadata or {}).get(TOOL)).get("annotations"))


def parameters(metadata: Mapping[str, Any] | None) -> Iterator[tuple[str, str]]:
    """The name and the description of each top-level parameter that has one."""
    for name, schema in _object(input_schema(metadata)["properties"]).items():
        if isinstance(text := _object(schema).get("description"), str) and text.strip():
            yield name, text.strip()


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}

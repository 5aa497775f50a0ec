"""Lists of an agent's tools, as MCP, OpenAI and Anthropic write them."""

from pydantic import TypeAdapter, ValidationError

from hotroute.model.schema.domain import words_of
from hotroute.model.schema.fields import Metadata, excerpt
from hotroute.model.schema.limits import Limits
from hotroute.model.schema.tools import TOOL
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node

_SCHEMAS = ("inputSchema", "input_schema", "parameters", "function")
_METADATA = TypeAdapter(Metadata)


def is_tool(node: Node) -> bool:
    return any(key in node for key in _SCHEMAS) or (
        "type" in node and node["type"].value == "function"
    )


def _tool_list(document: Node) -> Node | None:
    """The list in a `tools/list` result, in the JSON-RPC reply around it, or in a request."""
    if "result" in document:
        document = document["result"]
    for each in (document[key] for key in ("tools", "functions") if key in document):
        if isinstance(each.value, list) and all(isinstance(item, dict) for item in each.value):
            return each
    return None


def read_tool(tool: Node, found: Findings) -> None:
    whole, kind = tool.value, tool["type"].optional_text()
    if kind in tool and isinstance(tool[kind].value, dict):
        tool = tool[kind]
    elif "function" in tool:
        tool = tool["function"]
    if kind and kind != "function" and "name" not in tool:
        found.skip("built-in tools, which have no name or description", kind)
        return
    name = tool["name"].text()
    description = tool["description"].optional_text().strip() or tool["title"].optional_text()
    if not description.strip():
        description = words_of(name) or name
        found.warnings.append(f"The tool {excerpt(name)} has no description, so its name is used.")
    fields: dict[str, object] = {"name": name, "description": description}
    if _fits(metadata := {TOOL: whole}, found.limits):
        fields["metadata"] = metadata
    else:
        found.skip(
            "definitions past HOTROUTE_MAX_METADATA_BYTES, whose tools are still routed", name
        )
    found.definitions.append(Node(fields, tool.locate, tool.steps))


def _fits(metadata: dict[str, object], limits: Limits) -> bool:
    try:
        _METADATA.validate_python(metadata, context=limits)
    except ValidationError:
        return False
    return True


def _read(document: Node, found: Findings) -> None:
    for tool in _tool_list(document) or ():
        read_tool(tool, found)


TOOLS = Reader("MCP, OpenAI or Anthropic tools", lambda node: _tool_list(node) is not None, _read)

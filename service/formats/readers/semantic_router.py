"""A router that semantic-router saved with `to_json` or `to_yaml`, in its versions 0 and 1."""

from collections.abc import Iterator
from typing import Any

from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.yaml_text import typed

_UNREAD = ("score_threshold", "confidence_threshold", "function_schema", "function_schemas", "llm")


def _recognises(document: Node) -> bool:
    if "router_type" in document:
        return any(key in document for key in ("routes", "routers", "encoder"))
    return "routes" in document and "utterances" in document["routes"].first()


def _routes(router: Node, found: Findings) -> Iterator[Node]:
    """A chain or a merge holds other routers."""
    if "routes" not in router and "routers" not in router:
        found.skip("routers whose routes are in a remote index, not in the file", router)
    yield from router["routes"]
    for inner in router["routers"]:
        yield from _routes(inner, found)


def _read(document: Node, found: Findings) -> None:
    domains: dict[str, Node] = {}
    for route in _routes(document, found):
        name = route["name"].text()
        fields = domains.setdefault(name, Node.at(route, {"name": name})).value
        if examples := route["utterances"].texts():
            fields.setdefault("examples", {}).update(dict.fromkeys(examples))
        if typed(route["description"].value):
            fields.setdefault("description", route["description"].text())
        if metadata := _typed(route["metadata"].value):
            fields.setdefault("metadata", metadata)
        for key in _UNREAD:
            if typed(route[key].value):
                found.skip("routes' thresholds, functions and language models", key)
    for name, domain in domains.items():
        if "examples" in domain:
            domain.value["examples"] = list(domain.value["examples"])
        if "examples" in domain or "description" in domain:
            found.definitions.append(domain)
        else:
            found.skip("intents without examples", name)


def _typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _typed(each) for key, each in value.items()}
    return list(map(_typed, value)) if isinstance(value, list) else typed(value)


SEMANTIC_ROUTER = Reader("semantic-router", _recognises, _read)

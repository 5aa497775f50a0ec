"""JSON and JSON Lines, parsed into nodes."""

import json
import re
from collections import Counter
from functools import partial
from typing import Any

from hotroute.model.fields import excerpt
from hotroute.service.formats.nodes import Node, Steps
from hotroute.service.formats.sources import FileError, Source

_GAP = re.compile(r"[\s,:]*")


def parse_json(source: Source) -> list[Node]:
    """Each top-level value: one for JSON, one a line for JSON Lines, whatever the suffix."""
    text = source.text()
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    nodes = []
    position = _past(r"\s*", text, 0)
    while position < len(text):
        locate = partial(_locate, source, text, position)
        try:
            value, end = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            cause = f"this is not valid JSON at column {error.colno}: {_fault(error)}"
            raise FileError(source.line(error.lineno), cause) from None
        except RecursionError:
            raise FileError(locate(()), "the JSON is nested too deeply") from None
        except ValueError as error:
            raise FileError(locate(()), str(error)) from None
        nodes.append(Node(value, locate))
        position = _past(r"\s*", text, end)
    return nodes


def _fault(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*", "#")):
        return "remove the comment"
    if after.startswith("```"):
        return "remove the Markdown code fence"
    if before.endswith(",") and after.startswith(("}", "]")):
        return "remove the comma before this bracket"
    return error.msg


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object here has the key {excerpt(key)} twice; merge the two")
    return value


def _past(pattern: str | re.Pattern[str], text: str, position: int) -> int:
    match = re.compile(pattern).match(text, position)
    return match.end() if match else position


def _locate(source: Source, text: str, position: int, steps: Steps) -> str:
    for step in steps:
        child = _child(text, position, step)
        if child is None:
            break
        position = child
    return source.line(text.count("\n", 0, position) + 1)


def _child(text: str, position: int, step: str | int) -> int | None:
    """Where an item starts, of the object or list that starts at `position`."""
    if text[position] not in "{[":
        return None
    decode = json.JSONDecoder().raw_decode
    is_object, index = text[position] == "{", 0
    position = _past(_GAP, text, position + 1)
    while text[position] not in "}]":
        key, end = decode(text, position) if is_object else (index, position)
        position = _past(_GAP, text, end)
        if key == step:
            return position
        position, index = _past(_GAP, text, decode(text, position)[1]), index + 1
    return None

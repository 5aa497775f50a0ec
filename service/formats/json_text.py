"""JSON and JSON Lines, parsed into nodes."""

import json
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import EXAMPLES, LINES, VALUES, Budget
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.nodes import Node, Steps
from hotroute.service.formats.sources import Source

_SPACE = re.compile(r"\s*")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def parse_json(source: Source) -> list[Node]:
    """Each top-level value: one for JSON, one a line for JSON Lines, whatever the suffix."""
    text = source.text()
    count_values(text, source.budget, source.name)
    locator = _locator(source, text)
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    nodes: list[Node] = []
    position = _past(_SPACE, text, 0)
    while position < len(text):
        locate = partial(locator, position)
        if len(nodes) == 1:
            source.budget.spend(LINES, text.count("\n"), source.name)
        if len(nodes) == EXAMPLES.most:
            source.budget.spend(EXAMPLES, len(nodes) + 1, source.name)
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
        position = _past(_SPACE, text, end)
    return nodes


def one_document(source: Source) -> Node:
    documents = parse_json(source)
    if len(documents) != 1:
        raise FileError(source.name, "expected one JSON value; export it again")
    return documents[0]


def count_values(text: str, budget: Budget, where: str) -> None:
    """Before parsing. These marks within strings count too, so the count is never too low."""
    budget.spend(VALUES, sum(map(text.count, ",:[{")), where)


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


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _locator(source: Source, text: str) -> Callable[[int, Steps], str]:
    """`json` keeps no positions, so a message finds its line by walking to the value."""
    starts = cache(partial(_starts, text))

    def locate(position: int, steps: Steps) -> str:
        for step in steps:
            if step not in starts(position):
                break
            position = starts(position)[step]
        return source.line(text.count("\n", 0, position) + 1)

    return locate


def _starts(text: str, position: int) -> dict[str | int, int]:
    """Where each item starts, by its key or index, in the object or list at `position`."""
    starts: dict[str | int, int] = {}
    opening, position = text[position], _past(_GAP, text, position + 1)
    while opening in "{[" and text[position] not in "}]":
        key, end = (
            _DECODER.raw_decode(text, position) if opening == "{" else (len(starts), position)
        )
        starts[key] = _past(_GAP, text, end)
        position = _past(_GAP, text, _DECODER.raw_decode(text, starts[key])[1])
    return starts

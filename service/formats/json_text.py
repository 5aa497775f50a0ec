"""JSON and JSON Lines, parsed into nodes."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.budget import EXAMPLES, LINES, VALUES, Budget
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.nodes import Node, Steps
from hotroute.service.formats.sources import Source

_SPACE = re.compile(r"\s*")
_GAP = re.compile(r"[\s,:]*")


def parse_json(source: Source) -> list[Node]:
    """Each top-level value: one for JSON, one a line for JSON Lines, whatever the suffix."""
    text = source.text()
    count_values(text, source.budget, source.name)
    locator = _Locator(source, text)
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    nodes: list[Node] = []
    position = _past(_SPACE, text, 0)
    while position < len(text):
        locate = partial(locator.locate, position)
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


class _Locator:
    """Finds a value's line. It passes over each list or object once, however many are asked for."""

    def __init__(self, source: Source, text: str) -> None:
        self._source, self._text = source, text
        self._items: dict[int, tuple[dict[str | int, int], Iterator[tuple[str | int, int]]]] = {}
        self._position, self._line = 0, 1

    def locate(self, position: int, steps: Steps) -> str:
        for step in steps:
            child = self._child(position, step)
            if child is None:
                break
            position = child
        breaks = self._text.count("\n", *sorted((position, self._position)))
        self._line += breaks if position > self._position else -breaks
        self._position = position
        return self._source.line(self._line)

    def _child(self, position: int, step: str | int) -> int | None:
        seen, rest = self._items.setdefault(position, ({}, _items(self._text, position)))
        while step not in seen and (item := next(rest, None)):
            seen[item[0]] = item[1]
        return seen.get(step)


def _items(text: str, position: int) -> Iterator[tuple[str | int, int]]:
    """Each item's key and start, of the object or list that starts at `position`."""
    if text[position] not in "{[":
        return
    decode = json.JSONDecoder().raw_decode
    is_object, index = text[position] == "{", 0
    position = _past(_GAP, text, position + 1)
    while text[position] not in "}]":
        key, end = decode(text, position) if is_object else (index, position)
        position = _past(_GAP, text, end)
        yield key, position
        position, index = _past(_GAP, text, decode(text, position)[1]), index + 1

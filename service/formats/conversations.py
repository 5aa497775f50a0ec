"""Files of labelled conversations: JSON with `turns`, or a sheet with a `conversation` column."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from hotroute.model.evaluation.turns import LabelledTurn
from hotroute.model.schema.fields import excerpt
from hotroute.service.formats.columns import column_key, find_columns, no_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.json_text import parse_json
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.recorded import domain_name, prefixed_query
from hotroute.service.formats.sheets import SUFFIXES, read_sheet
from hotroute.service.formats.sources import Source, from_file

_COLUMN = "conversation"
_JSON = (".json", ".jsonl", ".ndjson")
_HAS_TURNS = re.compile(r'"turns"\s*:')
_UNSCORED = "close"


def holds_conversations(path: Path) -> bool:
    """False also for a file that cannot be read, which the usual readers then explain."""
    with suppress(FileError):
        source = from_file(path) if path.is_file() else None
        if source and source.suffix in SUFFIXES:
            return any(read_sheet(source, (_COLUMN,)))
        if source and source.suffix in _JSON and _HAS_TURNS.search(source.text()):
            return any(isinstance(n.value, dict) and "turns" in n.value for n in _records(source))
    return False


def read_conversations(path: Path, options: ReadOptions) -> list[list[LabelledTurn]]:
    source = from_file(path)
    read = _from_sheet if source.suffix in SUFFIXES else _from_json
    found = list(read(source, options))
    if not any(turn.is_scored for turns in found for turn in turns):
        raise FileError(path, "no turn has a label; give each its right domain")
    return found


def _records(source: Source) -> Iterator[Node]:
    for node in parse_json(source):
        yield from node if isinstance(node.value, list) else [node]


def _from_json(source: Source, options: ReadOptions) -> Iterator[list[LabelledTurn]]:
    for record in _records(source):
        turns = record.value.get("turns") if isinstance(record.value, dict) else None
        if not (isinstance(turns, list) and turns and all(isinstance(t, dict) for t in turns)):
            expected = '{"turns": [{"utterance": "...", "domain": "..."}]}'
            raise FileError(record, f"expected a conversation, as {expected}")
        where = str(record)
        yield [
            _turn(f"{where}, turn {number}", {column_key(k): v for k, v in turn.items()}, options)
            for number, turn in enumerate(turns, 1)
        ]


def _from_sheet(source: Source, options: ReadOptions) -> Iterator[list[LabelledTurn]]:
    """The rows of one conversation are in order, and other conversations' may lie between them."""
    found = defaultdict[str, list[LabelledTurn]](list)
    rows = list(read_sheet(source, (_COLUMN,)))
    blank = {key: "" for _, cells in rows for key in cells}  # A workbook omits empty last cells.
    for where, cells in rows:
        if not (name := cells.get(_COLUMN)):
            raise FileError(where, f"the cell under {_COLUMN!r} is empty; fill it in on each row")
        found[name].append(_turn(where, blank | cells, options))
    return iter(found.values())


def _turn(where: str, fields: Mapping[str, Any], options: ReadOptions) -> LabelledTurn:
    """A turn with an empty label, or of the kind `close`, is sent and is not scored."""
    if not (columns := find_columns(where, names := list(fields), options)) or columns.is_answer:
        raise no_columns(where, names, options)
    text, bot = fields[names[columns.text]], fields.get("bot")
    for key, value in ((names[columns.text], text), ("bot", "" if bot is None else bot)):
        if not isinstance(value, str):
            raise FileError(where, f"expected text under {excerpt(key)}")
    label = fields[key := names[columns.label]]
    is_blank = isinstance(label, str) and not label.strip() and "" not in options.out_of_scope
    return LabelledTurn(
        where,
        prefixed_query(where, text, fields, options).replaced(context=None),
        bot if bot and bot.strip() else None,
        domain_name(where, key, label, options),
        is_scored=not (is_blank or fields.get("kind") == _UNSCORED),
    )

"""Files of messages: a log to upload, and a review's queue that someone has filled in."""

import difflib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.model.schema.fields import excerpt, input_error
from hotroute.model.schema.query import Query
from hotroute.model.text.normal import normalise
from hotroute.service.formats.budget import Budget
from hotroute.service.formats.columns import OTHER_TEXT_NAMES, TEXT_NAMES, column_key
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.json_text import parse_json
from hotroute.service.formats.rows import list_in_cell
from hotroute.service.formats.sheets import SUFFIXES, read_sheet
from hotroute.service.formats.sources import Source, from_file

ACCEPT = "ok"
CONTEXT_COLUMNS = {f"context_{key}": key for key in ("domain", "utterance", "bot")}
"""A sheet's columns, each with its field of the context."""
QUEUE_COLUMNS = (
    "utterance",
    "answer",
    "label",
    "confidence",
    "count",
    "reason",
    *CONTEXT_COLUMNS,
    "enabled_domains",
    "restrict",
    "exported_from",
)

MESSAGE_NAMES = (
    "utterance",
    *(name for name in (*TEXT_NAMES, *OTHER_TEXT_NAMES) if name != "utterance"),
)
_LONGEST = 2_000  # The log keeps less.
_YES, _NO = ("true", "yes", "1"), ("false", "no", "0", "", "none")


@dataclass(frozen=True)
class Since:
    """What has happened in the service since a row was exported."""

    moved: Mapping[str, str | None] = field(default_factory=dict)
    """By a domain's name then, its name now. None if another domain has taken the name."""
    is_erased: Callable[[str], bool] = lambda _: False


def read_messages(path: Path, text_column: str | None = None) -> list[dict[str, Any]]:
    """Items for `POST /traffic`. Other columns are ignored, and so are blank messages."""
    names = (column_key(text_column),) if text_column else MESSAGE_NAMES
    found = []
    for where, fields in message_records(from_file(path), names):
        name = next((name for name in names if name in fields), None)
        if str(text := fields.get(name or "") or "").strip():
            found.append(row_query(where, str(text)[:_LONGEST], fields))
    if not found:
        raise FileError(path, "found no messages")
    return found


def read_labels(
    path: Path,
    domains: Sequence[str],
    since: Callable[[str], Since] = lambda _: Since(),
    keep_repeats: bool = False,
) -> list[dict[str, Any]]:
    """Items for `POST /feedback/batch`, from the rows whose `label` is filled in.

    `since` is given a row's `exported_from`. A row whose message was erased is left out.
    """
    first: dict[tuple[str, str | None], tuple[str, str | None]] = {}
    items, labelled = [], False
    for where, cells in read_sheet(from_file(path), ("utterance",), ("label",)):
        if not cells.get("label"):
            continue
        item, labelled = row_query(where, cells.get("utterance", ""), cells), True
        changes = since(cells.get("exported_from", ""))
        context = item.get("context", {})
        texts = filter(None, (item["utterance"], context.get("utterance"), context.get("bot")))
        if any(map(changes.is_erased, texts)):
            continue
        if context:  # A domain whose name another has taken is no context.
            context["domain"] = changes.moved.get(context["domain"], context["domain"])
            item["context"] = context if context["domain"] else None
        item["domain"] = _label(where, cells, domains, changes.moved)
        if enabled := item.get("enabled_domains"):
            item["enabled_domains"] = [
                n for each in enabled if (n := changes.moved.get(each, each))
            ]
        key = normalise(item["utterance"]), context.get("domain")
        earlier, domain = first.setdefault(key, (where, item["domain"]))
        if domain != item["domain"]:
            raise FileError(where, f"{earlier} gives this utterance another label; keep one")
        if keep_repeats or earlier is where:
            items.append(item)
    if not labelled:
        raise FileError(path, "no row has a label; fill in the column 'label', and save the file")
    return items


def message_records(
    source: Source, names: Sequence[str], *needed: Sequence[str]
) -> Iterator[tuple[object, Mapping[str, Any]]]:
    """The text is under one of `names`. A sheet's header also has one from each of `needed`."""
    if source.suffix in SUFFIXES:
        yield from read_sheet(source, names, *needed)
    elif source.suffix in (".txt", ".log"):
        yield from ((source.line(number), {names[0]: line}) for number, line in source.lines())
    elif source.suffix in (".json", ".jsonl", ".ndjson"):
        for node in parse_json(source):
            value = (
                node.value.get("items", node.value) if isinstance(node.value, dict) else node.value
            )
            for each in value if isinstance(value, list) else [value]:
                yield node, _fields(node, each, names)
    else:
        raise FileError(source.name, "save it as .txt, .csv, .tsv, .xlsx, .json or .jsonl")


def _fields(where: object, value: object, names: Sequence[str]) -> Mapping[str, Any]:
    if isinstance(value, str):
        return {names[0]: value}
    fields = {column_key(k): v for k, v in value.items()} if isinstance(value, dict) else {}
    if not isinstance(next((fields[n] for n in names if n in fields), []), str | int | None):
        raise FileError(where, f"expected text under the key {names[0]!r}; see --text-column")
    return fields


def row_query(where: object, text: str, fields: Mapping[str, Any]) -> dict[str, Any]:
    enabled, restrict = fields.get("enabled_domains"), str(fields.get("restrict")).casefold()
    if isinstance(enabled, str):
        enabled = list_in_cell(str(where), "enabled_domains", enabled, Budget())
    if restrict not in (*_YES, *_NO):
        raise FileError(where, f"restrict is {excerpt(restrict)}; write true or false")
    body = {"utterance": text, "enabled_domains": enabled or [], "restrict": restrict in _YES}
    try:
        return Query.model_validate(body | {"context": _context(fields)}).model_dump(
            exclude_defaults=True
        )
    except ValidationError as error:
        raise FileError(where, str(input_error(error.errors(), "The row"))) from None


def _context(fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """An object as `/classify` takes it, or a sheet's columns. Another `context` is ignored."""
    given = fields.get("context")
    if not (isinstance(given, dict) and "domain" in given):
        given = {key: fields.get(column) for column, key in CONTEXT_COLUMNS.items()}
    own = {key: given.get(key) for key in CONTEXT_COLUMNS.values()}
    own = {key: v[:_LONGEST] if isinstance(v, str) else v for key, v in own.items() if v}
    return own if "domain" in own else None


def _label(
    where: str, cells: Mapping[str, str], domains: Sequence[str], moved: Mapping[str, str | None]
) -> str | None:
    """A domain named `ok` wins over that keyword. A renamed domain's old name still means it."""
    label = cells["label"]
    names = {name: name for name in domains} | {old: n for old, n in moved.items() if n in domains}
    if column_key(label) == ACCEPT and label not in names:
        label = cells.get("answer", "")
        if moved.get(label, label) is None:
            raise FileError(where, f"the answer {excerpt(label)} was deleted; write another label")
    if not label:
        raise FileError(where, f"{ACCEPT!r} accepts the answer, but that cell is empty")
    if label in names:
        return names[label]
    alike = [now for name, now in names.items() if now and column_key(name) == column_key(label)]
    if len(set(alike)) == 1:
        return alike[0]
    if column_key(label) == OUT_OF_SCOPE:
        return None
    close = alike or difflib.get_close_matches(label, domains, 1)
    hint = f"did you mean {excerpt(close[0])}? " if close else ""
    raise FileError(
        where,
        f"there is no domain named {excerpt(label)}; {hint}write a domain's name, {ACCEPT!r} or "
        f"{OUT_OF_SCOPE!r}, or leave the cell empty",
    )

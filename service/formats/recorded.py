"""A file of messages with a language model's answers, and perhaps their true labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hotroute.model.evaluation.recorded import RecordedAnswer
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.query import Query
from hotroute.service.formats.columns import column_key, find_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import FALLBACKS
from hotroute.service.formats.messages import MESSAGE_NAMES, message_records, row_query
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.phrases import nfc
from hotroute.service.formats.sources import from_file

_NULLS = ("null", "NULL")  # As a database or a log writes one in a cell.


def read_recorded(path: Path, column: str, options: ReadOptions) -> list[RecordedAnswer]:
    """Blank messages are ignored."""
    if not path.is_file():
        raise FileError(path, "there is no such file")
    source, key, found = from_file(path), column_key(column), []
    texts = (column_key(options.text_column),) if options.text_column else MESSAGE_NAMES
    for where, fields in message_records(source, texts, (key,)):
        if key not in fields and source.suffix != ".xlsx":  # A workbook omits empty last cells.
            seen = ", ".join(map(excerpt, list(fields)[:8]))
            cause = (
                f"expected the language model's answer under {excerpt(column)}, but found {seen}"
            )
            raise FileError(where, f"{cause}; check --llm-column, and write null for a refusal")
        text = str(next((fields[name] for name in texts if name in fields), None) or "")
        if text.strip():
            row = RecordedAnswer(str(where), prefixed_query(where, text, fields, options), None)
            row = replace(row, llm=domain_name(where, key, fields.get(key), options))
            found.append(_labelled(row, {k: v for k, v in fields.items() if k != key}, options))
    if not found:
        raise FileError(path, "found no messages")
    if options.label_column and not any(row.is_labelled for row in found):
        raise FileError(path, f"no row has a label under {excerpt(options.label_column)}")
    return found


def prefixed_query(
    where: object, text: str, fields: Mapping[str, Any], options: ReadOptions
) -> Query:
    query = Query.model_validate(row_query(where, text, fields))
    if before := query.context:
        query = query.replaced(context=before.replaced(domain=options.prefix + before.domain))
    return query.replaced(enabled_domains=[options.prefix + n for n in query.enabled_domains])


def _labelled(
    row: RecordedAnswer, fields: Mapping[str, Any], options: ReadOptions
) -> RecordedAnswer:
    """An empty cell is no label, unless `--out-of-scope ""` makes it a stray."""
    if (
        not (columns := find_columns(row.where, names := list(fields), options))
        or columns.is_answer
    ):
        return row
    value = fields[key := names[columns.label]]
    if value == "" and "" not in options.out_of_scope:
        return row
    return replace(row, is_labelled=True, label=domain_name(row.where, key, value, options))


def domain_name(where: object, key: str, value: object, options: ReadOptions) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise FileError(where, f"expected a domain's name or null under {excerpt(key)}")
    name = nfc(str(value)).strip()
    return (
        None if name in ("", *_NULLS, *FALLBACKS, *options.out_of_scope) else options.prefix + name
    )

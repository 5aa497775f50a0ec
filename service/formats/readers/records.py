"""Plain JSON and YAML: rows of one utterance each, our own domains, and lists of tools."""

from collections.abc import Iterable

from hotroute.model.schema.domain import OUT_OF_SCOPE, Domain
from hotroute.service.formats.answers import answer_label
from hotroute.service.formats.columns import Columns, find_columns, no_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Draft, Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import Span, nfc
from hotroute.service.formats.readers.clu import clu_spans
from hotroute.service.formats.readers.luis import luis_spans
from hotroute.service.formats.readers.rasa import rasa_spans
from hotroute.service.formats.readers.tools import is_tool, read_tool
from hotroute.service.formats.splits import held_out, split_called

_ENTITY_SHAPES = {"startPos": luis_spans, "offset": clu_spans, "start": rasa_spans}
"""A row's `entities` are LUIS's, CLU's or Rasa's. The key of the start offset tells which."""


def read_record(record: Node, found: Findings) -> None:
    if columns := row_columns(record, found):
        keys = list(record.value)
        read_row(record, {index: record[keys[index]] for index in columns.used()}, columns, found)
    elif is_tool(record):
        read_tool(record, found)
    elif is_record(record, found):
        found.definitions.append(record)
    elif "turns" in record:
        raise FileError(record, "this is a conversation; only `evaluate --test` reads those")
    else:
        raise no_columns(record, [key for key, _ in record.entries()], found.options)


def is_definition(node: Node) -> bool:
    return "name" in node and "examples" in node


def is_record(node: Node, found: Findings) -> bool:
    # Many an export has a name and a description, beside keys that no domain has.
    has_more = "name" in node and ("description" in node or "tests" in node)
    described = has_more and node.value.keys() <= Domain.model_fields.keys()
    return described or is_definition(node) or is_tool(node) or bool(row_columns(node, found))


def row_columns(node: Node, found: Findings) -> Columns | None:
    """None unless it is a row: one utterance with its label."""
    if not isinstance(node.value, dict) or is_definition(node):
        return None
    columns = find_columns(node, list(node.value), found.options)
    if columns is None or isinstance(list(node.value.values())[columns.text], list | dict):
        return None
    if columns.is_answer and isinstance(list(node.value.values())[columns.label], list | dict):
        return None
    return columns


def read_row(where: Node | str, cells: dict[int, Node], columns: Columns, found: Findings) -> None:
    text = cells[columns.text].optional_text()
    label = None if cells[columns.label].value is None else cells[columns.label].text().strip()
    if label == "" and "" not in found.options.out_of_scope:
        found.skip("rows without a label" if text.strip() else "examples without text", where)
        return
    if columns.is_answer and label and label not in (OUT_OF_SCOPE, *found.options.out_of_scope):
        label = answer_label(where, label, found)
    slots, intent, enabled = (
        None if index is None else cells[index]
        for index in (columns.slots, columns.intent, columns.enabled_domains)
    )
    if slots is not None and slots.value and not _lists_objects(slots.value):
        raise FileError(where, 'write the slots as [{"name": "city", "start": 7, "end": 11}]')
    annotated, spans = slots is not None and isinstance(slots.value, list), map(_span, slots or ())
    entities = None if annotated else _entities(where, text, found)
    split = (
        split_called(cells[columns.split].optional_text()) if columns.split is not None else None
    )
    draft = Draft(
        where,
        label or None,
        found.cut(where, text, entities or spans),
        annotated=annotated if entities is None else None,
        held=held_out(split, f"{found.reading}, the rows marked so") if split else None,
        intent=nfc(intent.optional_text()).strip() if intent else "",
        enabled_domains=enabled.texts() if enabled else (),
        is_row=True,
    )
    found.add_draft(draft)


def _lists_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)


def _entities(row: Node | str, text: str, found: Findings) -> Iterable[Span] | None:
    """None if the row has none that can be read."""
    if isinstance(row, str) or "entities" not in row:
        return None
    entities = row["entities"]
    if not entities.value:
        return [] if entities.value == [] else None
    first = entities.first()
    spans = next((spans for key, spans in _ENTITY_SHAPES.items() if key in first), None)
    if spans and ("entity" in first or "category" in first):
        return spans(text, entities)
    found.skip("entities in a form that is not known", row)
    return None


def _span(slot: Node) -> Span:
    canonical = slot["canonical"].optional_text() or None
    return Span(slot["start"].integer(), slot["end"].integer(), slot["name"].text(), "", canonical)


def is_grouped(node: Node) -> bool:
    """`{"weather": ["will it rain", ...], ...}`"""
    if not isinstance(node.value, dict) or not any(node.value.values()):
        return False
    if "intents" in node:  # A bot's settings, which only list its intents.
        return False
    groups = node.value.values()
    return all(isinstance(g, list) and all(isinstance(text, str) for text in g) for g in groups)


def read_grouped(node: Node, found: Findings) -> None:
    for label, examples in node.entries():
        found.declared.append(label)
        for example in examples:
            found.add_plain(example, label, example.text())


def _read_list(document: Node, found: Findings) -> None:
    has_tools = any(is_tool(item) and not row_columns(item, found) for item in document)
    for item in document:
        (read_tool if has_tools else read_record)(item, found)


def _read_domains(document: Node, found: Findings) -> None:
    found.definitions += document["domains"]


RECORD = Reader(
    "rows or domains in JSON or YAML", lambda node: isinstance(node.value, dict), read_record
)
RECORDS = Reader(RECORD.name, lambda node: isinstance(node.value, list), _read_list)
GROUPED = Reader(RECORD.name, is_grouped, read_grouped)
DOMAINS = Reader(
    RECORD.name, lambda node: "domains" in node and not is_grouped(node), _read_domains
)

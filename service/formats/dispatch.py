"""Chooses the reader of a file or a document, and which files of a folder are read."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from hotroute.service.formats.archives import members
from hotroute.service.formats.columns import expected_columns, no_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.json_text import parse_json
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.readers.alexa import ALEXA
from hotroute.service.formats.readers.botpress import BOTPRESS
from hotroute.service.formats.readers.clu import CLU
from hotroute.service.formats.readers.dialogflow import DIALOGFLOW_ES
from hotroute.service.formats.readers.dialogflow_cx import DIALOGFLOW_CX
from hotroute.service.formats.readers.fasttext import FASTTEXT
from hotroute.service.formats.readers.lex import LEX_V1, LEX_V2
from hotroute.service.formats.readers.lines import PLAIN_TEXT
from hotroute.service.formats.readers.lu import LU
from hotroute.service.formats.readers.luis import LUIS
from hotroute.service.formats.readers.nlpjs import NLPJS
from hotroute.service.formats.readers.openapi import OPENAPI
from hotroute.service.formats.readers.pairs import PAIRS
from hotroute.service.formats.readers.parquet import PARQUET
from hotroute.service.formats.readers.rasa import RASA, RASA_JSON
from hotroute.service.formats.readers.rasa_markdown import RASA_MARKDOWN
from hotroute.service.formats.readers.records import (
    DOMAINS,
    GROUPED,
    RECORD,
    RECORDS,
    is_definition,
    is_record,
    row_columns,
)
from hotroute.service.formats.readers.semantic_router import SEMANTIC_ROUTER
from hotroute.service.formats.readers.snips import SNIPS_JSON, SNIPS_YAML
from hotroute.service.formats.readers.tables import CSV, WORKBOOK
from hotroute.service.formats.readers.tools import TOOLS
from hotroute.service.formats.readers.tutorial import TUTORIAL
from hotroute.service.formats.readers.watson import WATSON
from hotroute.service.formats.readers.wit import WIT_APP, WIT_UTTERANCES
from hotroute.service.formats.sources import Source, is_hidden, without_common_root
from hotroute.service.formats.splits import by_path, held_out, holding, split_called
from hotroute.service.formats.yaml_text import parse_yaml

DOCUMENTS = (
    *(RASA, RASA_JSON, ALEXA, LEX_V1, LUIS, CLU, BOTPRESS, SNIPS_JSON, SNIPS_YAML, TUTORIAL),
    *(WATSON, WIT_UTTERANCES, NLPJS, SEMANTIC_ROUTER, OPENAPI, TOOLS, DOMAINS, PAIRS),
)
"""The readers of JSON and YAML. The first that recognises a document reads it."""
FILES = (CSV, WORKBOOK, PARQUET, LU, RASA_MARKDOWN, FASTTEXT, PLAIN_TEXT)
FOLDERS = (DIALOGFLOW_ES, DIALOGFLOW_CX, LEX_V2, WIT_APP)
KNOWN = ", ".join(dict.fromkeys(r.name for r in (*FILES, RECORD, *DOCUMENTS, *FOLDERS)))

Plan = list[tuple[Reader[Node] | None, Node]]
"""Each document of a JSON or YAML file, with its reader."""

YAML = (".yml", ".yaml")
JSON = (".json", ".jsonl", ".ndjson")
_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", *JSON, *YAML, ".md", ".lu", ".txt", ".zip")
_NOTES = re.compile(
    r"(?:\w+[-_])?requirements.*|constraints|readme.*|licen[cs]e|copying|notice|authors|changelog"
    r"|contributing|cmakelists|robots|runtime",
    re.IGNORECASE,
)
_CODE = (".py", ".ipynb", ".js", ".ts", ".java", ".cs", ".go", ".rb", ".php", ".toml")


def read_file(source: Source, found: Findings) -> None:
    if source.suffix == ".zip":
        with holding(found, held_out(split_called(source.path.stem), source.name)):
            shown = [each for each in members(source) if not is_hidden(each.path)]
            read_folder(without_common_root(shown), found)
    elif source.suffix in (*JSON, *YAML):
        _read(source, _plan(source, found), found)
    elif reader := _file_reader(source):
        _read(source, reader, found)
    elif source.suffix in _SUFFIXES and not source.load().strip():
        raise FileError(source.name, "it is empty")
    else:
        remedy = f"save it as one of {', '.join(_SUFFIXES)}"
        raise _unknown_format(source.name, "" if source.suffix in _SUFFIXES else remedy)


def read_folder(sources: list[Source], found: Findings) -> None:
    """A project's folder also holds settings, reports and notes, which must not become domains."""
    if reader := next((each for each in FOLDERS if each.recognises(sources)), None):
        reader.read(sources, found)
        return
    data = [
        s
        for s in sources
        if s.suffix not in (".md", ".txt", "") or not _NOTES.fullmatch(s.path.stem)
    ]
    chosen = _with_examples(data, found)
    for source in sources:
        if source in chosen:
            _read(source, chosen[source], found)
    if not chosen and not any(source.suffix in _CODE for source in sources):
        chosen = dict.fromkeys(filter(PLAIN_TEXT.recognises, data), PLAIN_TEXT)
        _read_texts(list(chosen), found)
    found.skip_files(source for source in sources if source not in chosen)


def _unknown_format(where: object, remedy: str = "") -> FileError:
    cause = f"unknown format: it holds no examples that hotroute knows{remedy and '; '}{remedy}"
    return FileError(where, f"{cause}. The known formats are {KNOWN}")


def _file_reader(source: Source) -> Reader[Source] | None:
    return next((each for each in FILES if each.recognises(source)), None)


def _plan(source: Source, found: Findings) -> Plan:
    documents = parse_yaml(source) if source.suffix in YAML else parse_json(source)
    return [(_document_reader(document, found), document) for document in documents]


def _document_reader(document: Node, found: Findings) -> Reader[Node] | None:
    """A row is tried first, since a user's column may be named like a key of any format."""
    if row_columns(document, found):
        return RECORD
    if reader := next((each for each in DOCUMENTS if each.recognises(document)), None):
        return reader
    if isinstance(document.value, list):
        return RECORDS if any(is_record(item, found) for item in document) else None
    if is_record(document, found):
        return RECORD
    return GROUPED if GROUPED.recognises(document) else None


def _with_examples(sources: list[Source], found: Findings) -> dict[Source, Reader[Source] | Plan]:
    """The files to read, with their readers. Beside Rasa data, only YAML and Markdown count."""
    plans = {s: _sure_plan(s, found) for s in sources if s.suffix in YAML}
    readers = {s: RASA_MARKDOWN for s in sources if RASA_MARKDOWN.recognises(s)}
    if not readers and not any(reader is RASA for plan in plans.values() for reader, _ in plan):
        plans |= {s: _sure_plan(s, found) for s in sources if s.suffix in JSON}
        readers = {s: r for s in sources if (r := _file_reader(s)) and r is not PLAIN_TEXT}
    return {**readers, **{source: plan for source, plan in plans.items() if plan}}


def _sure_plan(source: Source, found: Findings) -> Plan:
    """Empty unless the file clearly holds examples, since a settings file can look like a row."""
    plan = _plan(source, found)
    for reader, document in plan:
        lone_record = reader is RECORD and len(plan) == 1 and not is_definition(document)
        if reader not in (None, GROUPED) and not lone_record:
            return plan
    return []


def _read(source: Source, how: Reader[Source] | Plan, found: Findings) -> None:
    found.reading = source.name
    # A plain text file's name is a domain's name, and never marks a split.
    with holding(found, None if how is PLAIN_TEXT else by_path(source.path, source.name)):
        if isinstance(how, Reader):
            how.read(source, found)
            return
        for reader, document in how:
            if reader is None:
                raise _unknown_document(document, how[0][0] is RECORD, found)
            reader.read(document, found)


def _read_texts(sources: list[Source], found: Findings) -> None:
    """`train/weather.txt` and `test/weather.txt` are two splits of `weather`."""
    splits = {s: split_called(s.path.parts[0]) if s.path.parent.name else None for s in sources}
    is_divided = all(splits.values()) and "train" in splits.values()
    for source, split in splits.items():
        inner = PurePosixPath(*source.path.parts[1:]) if is_divided else source.path
        with holding(found, held_out(split, source.name) if is_divided else None):
            PLAIN_TEXT.read(replace(source, path=inner), found)


def _unknown_document(document: Node, follows_rows: bool, found: Findings) -> FileError:
    first = document.first() if isinstance(document.value, list) else document
    if not isinstance(first.value, dict) or not first.value:
        return _unknown_format(document)
    if follows_rows:
        return no_columns(first, list(first.value), found.options)
    return _unknown_format(
        first, f"for rows it {expected_columns(list(first.value), found.options)}"
    )

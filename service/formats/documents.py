"""JSON and YAML files. What a document holds decides its reader."""

from hotroute.service.formats.findings import Findings
from hotroute.service.formats.json_text import parse_json
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.reader import Reader
from hotroute.service.formats.readers.alexa import ALEXA
from hotroute.service.formats.readers.clu import CLU
from hotroute.service.formats.readers.lex import LEX_V1
from hotroute.service.formats.readers.luis import LUIS
from hotroute.service.formats.readers.nlpjs import NLPJS
from hotroute.service.formats.readers.openapi import OPENAPI
from hotroute.service.formats.readers.pairs import PAIRS
from hotroute.service.formats.readers.rasa import RASA, RASA_JSON
from hotroute.service.formats.readers.records import (
    DOMAINS,
    GROUPED,
    RECORD,
    RECORDS,
    TOOLS,
    is_record,
    is_row,
)
from hotroute.service.formats.readers.snips import SNIPS_JSON, SNIPS_YAML
from hotroute.service.formats.readers.tutorial import TUTORIAL
from hotroute.service.formats.readers.watson import WATSON
from hotroute.service.formats.readers.wit import WIT_UTTERANCES
from hotroute.service.formats.sources import Source
from hotroute.service.formats.yaml_text import parse_yaml

YAML = (".yml", ".yaml")
JSON = (".json", ".jsonl", ".ndjson")
READERS = (
    *(RASA, RASA_JSON, ALEXA, LEX_V1, LUIS, CLU, SNIPS_JSON, SNIPS_YAML, TUTORIAL, WATSON),
    *(WIT_UTTERANCES, NLPJS, OPENAPI, TOOLS, DOMAINS, PAIRS),
)
"""The first that recognises a document reads it."""

Plan = list[tuple[Reader[Node] | None, Node]]


def plan(source: Source, found: Findings) -> Plan:
    """Each document of the file, with its reader."""
    documents = parse_yaml(source) if source.suffix in YAML else parse_json(source)
    return [(_reader(document, found), document) for document in documents]


def _reader(document: Node, found: Findings) -> Reader[Node] | None:
    """Rows and domains have no key that is theirs alone, and users may name their columns."""
    if is_row(document, found):
        return RECORD
    if reader := next((each for each in READERS if each.recognises(document)), None):
        return reader
    if isinstance(document.value, list):
        return RECORDS if any(is_record(item, found) for item in document) else None
    if is_record(document, found):
        return RECORD
    return GROUPED if GROUPED.recognises(document) else None

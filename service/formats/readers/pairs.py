"""Lists of `[text, label]`, and pairs or rows under the names of splits, as clinc150 has them."""

from hotroute.service.formats.columns import Columns, find_columns
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Reader
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.readers.records import read_record, read_row
from hotroute.service.formats.readers.tables import numbered_columns
from hotroute.service.formats.splits import held_out, holding, split_in

_COMPARED = 1_000


def _is_pairs(node: Node) -> bool:
    first = node.first().value
    return isinstance(first, list) and len(first) == 2 and isinstance(first[0], str | int)


def _is_split(key: str, node: Node) -> bool:
    return bool(split_in(key)) and (_is_pairs(node) or isinstance(node.first().value, dict))


def _recognises(document: Node) -> bool:
    if not isinstance(document.value, dict):
        return _is_pairs(document)
    entries = document.entries()
    return any(_is_split(key, each) or (key == "data" and _is_pairs(each)) for key, each in entries)


def _read(document: Node, found: Findings) -> None:
    found.fallbacks.add("oos")
    if isinstance(document.value, list):
        _read_pairs(document, found)
        return
    for key, rows in document.entries():
        with holding(found, held_out(split_in(key), f"{found.reading}, {key[:60]!r}")):
            if _is_pairs(rows):
                _read_pairs(rows, found)
            elif _is_split(key, rows):
                for row in rows:
                    read_record(row, found)
            elif rows.value:
                found.skip("sections that hold no examples", key)


def _read_pairs(pairs: Node, found: Findings) -> None:
    header = find_columns(pairs, list(map(str, pairs.first().value)), found.options)
    columns = numbered_columns(found.options) or header or _usual_order(pairs)
    for index, pair in enumerate(pairs):
        cells = dict(enumerate(pair))
        if len(cells) != 2 or max(columns.used()) > 1:
            raise FileError(pair, "expected a pair of a text and a label")
        if index or not header:
            read_row(pair, cells, columns, found)


def _usual_order(pairs: Node) -> Columns:
    """Labels repeat, and texts hardly do."""
    rows = [row for row in pairs.value[:_COMPARED] if isinstance(row, list) and len(row) == 2]
    firsts, seconds = ({str(row[n]) for row in rows} for n in (0, 1))
    has_words = [any(" " in each for each in column) for column in (firsts, seconds)]
    if 2 * len(firsts) <= len(seconds) or (
        has_words == [False, True] and len(firsts) < len(seconds)
    ):
        remedy = "say which is which with --text-column 2 --label-column 1"
        raise FileError(pairs, f"these pairs seem to have the label first; {remedy}")
    return Columns(0, 1)


PAIRS = Reader("pairs of a text and a label", _recognises, _read)

"""What the log can hold comes back the same from every kind of file that it is exported to."""

import random
import re
import zipfile
from xml.etree import ElementTree

import pytest

from hotroute.service.cli.output import json_line
from hotroute.service.cli.traffic import cell
from hotroute.service.formats.messages import QUEUE_COLUMNS, read_labels, read_messages
from hotroute.service.formats.sheets import SUFFIXES, write_sheet
from hotroute.service.settings import Settings
from hotroute.service.traffic.recorder import Recorder

PIECES = [
    *("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NULL!", "#NUM!", "#SPILL!"),
    *("_x0041_", "_x005F_", "_x000D_", "_x000a_", "_xD83D_", "_x4E2D_", "_x", "x0041_", "_"),
    *("TRUE", "None", "null", "nan", "0", "007", "1e5", "1/2", "2024-05-01", "utterance", "sep=;"),
    *("&amp;", "&#10;", "]]>", "<t>", "''", '""', "\r\n", "a" * 995, "word", "東京", "😀"),
    *"=+-@'\"\\,;|\t\n\r \x00\x1f\x7f\x85\xa0\u2028\u3000\ufeff\uffff\uff1d\u200b\u0301",
]


def logged_texts(seed):
    rng, recorder = random.Random(seed), Recorder(None, Settings(no_traffic_masking=True))
    typed = [*PIECES, *("".join(rng.choices(PIECES, k=rng.randint(2, 5))) for _ in range(600))]
    return [recorder.stored_form(text) for text in typed]


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".jsonl"])
def test_no_logged_text_changes_in_an_export_and_an_import(tmp_path, suffix):
    items = [{"utterance": text, "enabled_domains": ["_x0041_, b"]} for text in logged_texts(1)]
    path = tmp_path / f"log{suffix}"
    if suffix in SUFFIXES:
        write_sheet(path, list(items[0]), [list(map(cell, item.values())) for item in items])
    else:
        path.write_bytes("".join(f"{json_line(item)}\n" for item in items).encode())
    assert read_messages(path) == items


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("name", ["#N/A", "_x0041_", "=1", "007"])
def test_no_text_or_answer_changes_in_the_reviews_sheet(tmp_path, suffix, name):
    texts, path = logged_texts(name)[:200], tmp_path / f"queue{suffix}"
    write_sheet(path, QUEUE_COLUMNS, [[text, name, "ok"] for text in texts])
    found = read_labels(path, [name], keep_repeats=True)
    assert found == [{"utterance": text, "domain": name} for text in texts]


def test_a_spreadsheet_program_reads_no_escape_in_an_exported_text(tmp_path):
    """It decodes `_xHHHH_` for any four digits, where hotroute's reader takes only `_x00HH_`."""
    texts = logged_texts(2)
    write_sheet(path := tmp_path / "log.xlsx", ["utterance"], [[text] for text in texts])
    with zipfile.ZipFile(path) as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
        names = [name for name in book.namelist() if "sharedStrings" in name]
        roots = [sheet, *(ElementTree.fromstring(book.read(name)) for name in names)]
    stored = [each.text for root in roots for each in root.iterfind(".//{*}t")]
    decoded = {re.sub("_x([0-9A-Fa-f]{4})_", lambda m: chr(int(m[1], 16)), t) for t in stored}
    assert decoded == {"utterance", *texts}

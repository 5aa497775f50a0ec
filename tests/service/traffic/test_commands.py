import csv
import json

import openpyxl
import pytest

from hotroute.service.formats import FileError
from hotroute.service.formats.messages import read_labels, read_messages
from hotroute.service.formats.sheets import SUFFIXES, write_sheet
from tests.service.cli.conftest import hotroute
from tests.service.traffic.conftest import ADMIN
from tests.utterances import GIFT_CARDS

__all__ = ["hotroute"]

ODD = [
    '=HYPERLINK("x","y")',
    "+1 please",
    "-2+3",
    "@SUM(A1)",
    "'quoted' text",
    "007",
    "1/2",
    '<img src=x onerror="go()">',
    'one; =two,\n"three"\tfour',
]


@pytest.fixture
def run(hotroute, logged, monkeypatch):
    monkeypatch.setenv("HOTROUTE_URL", logged.url)
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", ADMIN)
    return hotroute


def saved(folder, name, text):
    (folder / name).write_text(text, newline="")
    return folder / name


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_any_message_stays_text_in_a_spreadsheet_and_comes_back_whole(tmp_path, suffix):
    write_sheet(path := tmp_path / f"log{suffix}", ["utterance"], [[text] for text in ODD])
    assert [item["utterance"] for item in read_messages(path)] == ODD
    assert path.stat().st_mode & 0o077 == 0
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells = [
                cell for (cell,) in csv.reader(file, "excel-tab" if "t" in suffix else "excel")
            ]
        assert not any(cell.startswith(tuple("=+-@01")) for cell in cells)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "hello, you\r\n\r\nbye\r\n"),
        ("a.csv", "Chat log;\n\nTime;Message\n1;hello, you\n;\n2;bye\n"),
        ("a.jsonl", '{"text": "hello, you", "domain": null}\n{"text": ""}\n{"text": "bye"}\n'),
        ("a.json", '{"items": [{"utterance": "hello, you"}, "bye"]}'),
    ],
)
def test_a_log_is_read_as_people_save_it(tmp_path, name, text):
    assert read_messages(saved(tmp_path, name, text)) == [
        {"utterance": t} for t in ("hello, you", "bye")
    ]


def test_labels_are_read_in_any_case_and_a_domain_wins_over_a_keyword(tmp_path):
    text = (
        "Queue\nUtterance;Answer;Label\na;news;OK\nb;news; Pay Bill\nc;news;Out of scope\nd;news;\n"
    )
    path = saved(tmp_path, "queue.csv", text)
    assert [i["domain"] for i in read_labels(path, ["news", "pay_bill"])] == [
        "news",
        "pay_bill",
        None,
    ]
    assert read_labels(path, ["OK", "pay_bill"])[0]["domain"] == "OK"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("utterance,label\na,news\nb,newz\n", "line 3.*did you mean 'news'"),
        ("utterance,label\na,news\nA?,out_of_scope\n", "line 3.*line 2.*another label"),
        ("utterance,label\na,\n", "no row has a label"),
        ("utterance,label\n,news\n", "line 2.*blank"),
        ("utterance,label\na,ok\n", "line 2.*accepts the answer"),
        ("utterance,answer\na,news\n", "expected a header.*'label'"),
    ],
)
def test_a_fault_in_the_labels_is_named_with_its_line(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        read_labels(saved(tmp_path, "queue.csv", text), ["news"])


def test_the_queue_goes_out_as_a_workbook_and_comes_back_as_one_version(run, logged, tmp_path):
    lines = [json.dumps({"text": text, "enabled_domains": ["news"]}) for text in [*ODD, "a\x07b"]]
    assert run("traffic", "import", saved(tmp_path, "log.jsonl", "\n".join(lines))).code == 0
    path = tmp_path / "queue.xlsx"
    assert run("review", "export", path).code == 0
    book, version = openpyxl.load_workbook(path), logged.get("/readyz")["model_version"]
    rows = list(book.active.iter_rows(min_row=2))
    assert ODD[0] in [row[0].value for row in rows] and {r[0].data_type for r in rows} == {"s"}
    for row in rows:
        row[2].value = "news" if row[0].value == ODD[0] else "out of scope"
    book.save(path)
    assert run("review", "export", path).code == 2  # It would overwrite the labels.
    outcome = run("review", "import", path, "--json").json()
    assert outcome["job"]["model_version"] == version + 1 and outcome["accuracy"]["samples"] > 0
    assert logged.classify(ODD[0], enabled_domains=["news"], log=False)["domain"] == "news"
    assert run("review", "--stored", "--json").json()["items"] == []


def test_a_log_is_exported_imported_and_erased(run, tmp_path):
    run("traffic", "import", saved(tmp_path, "log.txt", "\n".join(GIFT_CARDS)))
    for name in ("out.csv", "out.jsonl"):
        assert run("traffic", "export", tmp_path / name).code == 0
        assert [item["utterance"] for item in read_messages(tmp_path / name)] == GIFT_CARDS[::-1]
    assert "gift" in run("review").out and "Checked" in run("review", "add", 1, "x", "--check").out
    assert run("review", "add", 9, "x").code == 1
    assert run("traffic", "erase").code == run("review", "--stored", "add", 1, "x").code == 2
    assert run("traffic", "erase", "--containing", "Sister", "--json").json()["erased"] == 1
    assert run("traffic", "erase", "--all").out.startswith("Erased 5 messages.\n")


def test_a_table_of_ones_own_random_draw_counts_as_a_sample(run, tmp_path):
    path = saved(tmp_path, "drawn.csv", "utterance,label\nis it foggy,weather\nsell a goat,news\n")
    for flags, samples in (([], 0), (["--sample"], 2)):
        outcome = run("review", "import", path, "--no-learn", "--json", *flags).json()
        assert outcome["accuracy"]["samples"] == samples

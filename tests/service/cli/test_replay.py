import json

import pytest

from hotroute.service.formats import ReadOptions
from hotroute.service.formats.recorded import read_recorded
from hotroute.service.formats.sheets import write_sheet
from tests.model.library.examples import THREE
from tests.model.library.test_deferring import TRAFFIC, teacher

pytestmark = pytest.mark.usefixtures("encoders_open_once")

ROWS = [
    {"utterance": text + end, "llm": teacher(text), "domain": teacher(text)}
    for text in TRAFFIC
    for end in ("", " please", " then")
]


@pytest.fixture
def write(tmp_path):
    def write(rows, name="answers.jsonl"):
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / name

    return write


@pytest.fixture
def train(write):
    rows = [{"text": text, "label": name} for name, texts in THREE.items() for text in texts]
    return write(rows, "train.jsonl")


@pytest.fixture
def one_bound(monkeypatch):
    monkeypatch.setattr("hotroute.model.evaluation.replay._BOUNDS", ())


def test_a_replay_is_seeded_and_never_learns_the_true_labels(hotroute, write, one_bound):
    wrong = [row | {"domain": "weather"} for row in ROWS]
    flags = "--llm-column", "llm", "--max-error", "0.2", "--json"
    (right,), (other,) = (
        hotroute("evaluate", write(rows), *flags).json()["bounds"] for rows in (ROWS, wrong)
    )
    assert right["saved_by_tenth"] == other["saved_by_tenth"]
    assert right["saved_by_tenth"][0] == 0 and right["last_third"]["saved"] > 0.5
    assert (right["max_error"], right["overall"]["error"]) == (0.2, 0)
    assert (right["overall"]["accuracy"], other["overall"]["llm_accuracy"]) == (1, 0.5)


def test_a_replay_from_examples_reports_each_bound(hotroute, write, train, tmp_path):
    rows = [*ROWS, {"utterance": "play it", "llm": "<b>musik"}]
    flags = "--test", write(rows), "--llm-column", "llm", "--report", tmp_path / "report"
    run = hotroute("evaluate", train, *flags)
    assert "252 recorded answers" in run.out and "3 domains and 24 examples" in run.out
    assert all(bound in run.out for bound in ("2.0%", "5.0% (in use)", "10.0%", "own accuracy"))
    assert "1 of the 253 answers" in run.err and "Did you mean 'music'?" in run.err
    page = (tmp_path / "report/report.html").read_text()
    assert page.count("<svg") == 2 and "&lt;b&gt;musik" in page and "<b>" not in page


@pytest.mark.parametrize(
    ("rows", "column", "said"),
    [
        (ROWS, "gpt", "under 'gpt', but found 'utterance', 'llm', 'domain'"),
        (ROWS[:30], "llm", "at least 200 recorded answers, and has 30"),
        ([row | {"llm": "Musik"} for row in ROWS], "llm", "252 of the 252 answers name no domain"),
        ([ROWS[0] | {"llm": {"domain": "music"}}], "llm", "expected a domain's name or null"),
    ],
)
def test_a_file_that_cannot_be_replayed_says_why(hotroute, write, train, rows, column, said):
    run = hotroute("evaluate", train, "--test", write(rows), "--llm-column", column)
    assert run.code == 2 and said in run.err


def test_one_name_in_two_spellings_gets_a_warning(hotroute, write, one_bound):
    rows = [*ROWS[:200], {"utterance": "play it", "llm": "Music."}]
    assert "'Music.' and 'music'" in hotroute("evaluate", write(rows), "--llm-column", "llm").err


def test_a_row_that_lacks_its_last_cell_is_no_refusal(hotroute, tmp_path):
    (path := tmp_path / "answers.csv").write_text("text,llm\nplay jazz,music\nis it cold\n")
    assert "line 3: expected the" in hotroute("evaluate", path, "--llm-column", "llm").err


@pytest.mark.parametrize("name", ["answers.csv", "answers.xlsx"])
def test_in_a_sheet_an_empty_answer_refuses_and_an_empty_label_is_none(tmp_path, name):
    cells = [("hi", "out_of_scope", None), ("play", None, "music"), ("rain", "weather", "null")]
    write_sheet(tmp_path / name, ("Message", "Label", "GPT answer"), cells)
    rows = read_recorded(tmp_path / name, "gpt answer", ReadOptions())
    found = [(row.llm, row.is_labelled, row.label) for row in rows]
    assert found == [(None, True, None), ("music", False, None), (None, True, "weather")]

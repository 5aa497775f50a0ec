import csv
import io
from datetime import datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.service.formats import FileError, read_upload

CLEAN = 'text,label\n"rain, or not?",weather\nwake me at 7,alarm\nis it cold,weather\n'
EXPECTED = {
    "weather": {"name": "weather", "examples": ["rain, or not?", "is it cold"]},
    "alarm": {"name": "alarm", "examples": ["wake me at 7"]},
}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n") + ",,\n   \n",
        "Bot data, May\n\n" + CLEAN,
        CLEAN + "text,label\n",
        "sep=;\nSentence ;INTENT\nrain, or not?;weather\nwake me at 7;alarm\nis it cold; weather ",
        "category\tid\tutterance\nweather\t1\train, or not?\nalarm\t2\twake me at 7\n"
        "weather\t3\tis it cold\n",
        'text, label_text, label\n"rain, or not?", "weather", 0\nwake me at 7, alarm, 1\n'
        "is it cold, weather, 0\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(read, content):
    assert read("DATA.CSV", content).domains == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nhi,greet\nrain, or not,weather\n", r"line 3: 'weather' is past the last"),
        ('text,label\n"two\nlines",a\n"open,b\nmore,c\n', "line 4: a cell is malformed"),
        ("\ntext,category,intent\nhi,a,b\n", "line 2: 'category' and 'intent'.*--label-column"),
        ("words,topic\nhi,a\n", "found 'words', 'topic'.*--text-column"),
        ("text,label\nok,a\ncafé,b\n".encode("cp1252"), "line 3: this is not UTF-8"),
        ("text,label\nhi,a\nho,a//b\n", "line 3: .*'a//b'"),
        ("text,label\n", "no examples"),
        ("", "expected a name for the text"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_cause(read, content, message):
    with pytest.raises(FileError, match=f"data.csv.*{message}"):
        read("data.csv", content)


def test_flags_name_unusual_columns_and_number_unnamed_ones(read):
    named = read("a.csv", "Words,Topic\nhi,greet\n", text_column="words", label_column="topic")
    numbered = read("b.tsv", "greet\thi\n", text_column="2", label_column="1")
    assert named.marked("greet") == numbered.marked("greet") == ["hi"]


def test_a_domain_column_beside_an_intent_column_gives_domains_with_intents(read):
    content = "text,domain,intent\nwake me,alarm,set\n"
    assert read("a.csv", content).domains["alarm"]["examples"] == [
        {"utterance": "wake me", "intent": "set"}
    ]
    assert list(read("a.csv", content, label_column="intent").domains) == ["set"]


def test_a_forgotten_label_is_not_taken_for_out_of_scope(read):
    content = "text,label\nhi,greet\nunsorted,\n,greet\n"
    result = read("a.csv", content)
    assert list(result.domains) == ["greet"]
    assert result.skipped["rows without a label"].names[0].endswith("a.csv, line 3")
    assert result.skipped["examples without text"].count == 1
    asked = read("a.csv", content, out_of_scope=("",))
    assert asked.domains["out_of_scope"]["availability"] == "never"


def test_a_mistyped_label_is_pointed_out(read):
    [warning] = read("a.csv", "text,label\nhi,greet\nho,Greet.\n").warnings
    assert "line 3: 'Greet.' and 'greet'" in warning


def test_a_mistyped_intent_or_slot_is_pointed_out(read):
    [warning] = read("a.csv", "text,domain,intent\nhi,chat,greet\nho,chat,Greet\n").warnings
    assert "'Greet' and 'greet'" in warning and "two intents" in warning
    [warning] = read("a.lu", "# fly\n- to {@city=Oslo}\n- from {@City=Rome}\n").warnings
    assert "line 3: 'City' and 'city'" in warning and "two slots" in warning


def test_decomposed_accents_do_not_make_a_second_domain(read):
    assert list(read("a.csv", "text,label\na,caf\u00e9\nb,cafe\u0301\n").domains) == ["caf\u00e9"]


def test_every_sheet_with_a_header_is_read_and_cells_stay_as_shown(read):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Examples")
    for row in (["Our bot"], [], [None, "Text", "Label"], [None, 911.0, "help"]):
        sheet.append(row)
    sheet.append([None, datetime(2024, 5, 1), 7])
    sheet.append([None, "lost", "#N/A"])
    hidden = book.create_sheet("Old")
    hidden.sheet_state = "hidden"
    hidden.append(["text", "label"])
    hidden.append(["stale", "old"])
    book.save(saved := io.BytesIO())

    result = read("a.xlsx", saved.getvalue())

    assert {name: result.marked(name) for name in result.domains} == {
        "help": ["911"],
        "7": ["2024-05-01"],
    }
    assert result.skipped["rows without a label"].names[0].endswith("sheet Examples, row 6")
    assert {"hidden sheets", "sheets without a text and a label column"} < set(result.skipped)
    with pytest.raises(FileError, match="not a whole"):
        read("cut.xlsx", saved.getvalue()[:-100])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.text("ab ,;|\t\"'\né😀", min_size=1).map(lambda text: f"x{text}x"), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_no_text_changes_on_its_way_through_a_table(texts, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("text", "label"), *((t, "a") for t in texts)])
    assert read_upload("a.csv", out.getvalue().encode()).bodies()[0]["examples"] == texts

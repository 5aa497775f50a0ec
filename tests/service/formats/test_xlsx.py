import io
import re
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from hotroute.service.formats import FileError
from tests.file_writers import workbook, zipped
from tests.fuzzing import members_of
from tests.hard_files import HEADER, NAMES

LABEL = '<c r="B2" t="str"><f>LOWER("A")</f><v>a</v></c>'


@pytest.mark.parametrize("is_mac", [False, True])
def test_numbers_dates_and_truth_values_are_read_as_text(read, is_mac):
    shown = {
        "911": 911.0,
        "-2.5": -2.5,
        "TRUE": True,
        "2024-05-01": date(2024, 5, 1),
        "2024-05-01 07:30:00": datetime(2024, 5, 1, 7, 30),
        "07:30:00": time(7, 30),
        "1 day, 2:00:00": timedelta(hours=26),
        "a <b> & c\nd": "a <b> & c\nd",
        "12": 12,
    }
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904 if is_mac else book.epoch
    for row in (("text", "label"), *((value, "a") for value in shown.values())):
        book.active.append(row)
    book.active.cell(book.active.max_row, 1).number_format = '[Red]0 "days"'
    book.save(saved := io.BytesIO())
    assert read("a.xlsx", saved.getvalue()).marked("a") == list(shown)


def test_rich_text_is_joined_without_its_pronunciation_guide(read):
    rich = "<r><rPr><b/></rPr><t>東京</t></r><r><t> now_x000D_\n_x005F_x0041_</t></r>"
    rich += "<rPh><t>と</t></rPh>"
    row = f'<row r="2"><c r="A2" t="s"><v>2</v></c>{LABEL}</row>'
    assert read("a.xlsx", workbook(HEADER + row, (*NAMES, rich))).marked("a") == [
        "東京 now\n_x0041_"
    ]


def test_a_cell_in_the_far_corner_or_beside_the_table_changes_nothing(read):
    row = f'<row r="2"><c r="A2"><v>7</v></c>{LABEL}<c r="E2"><v>1</v></c></row>'
    corner = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    assert read("a.xlsx", workbook(HEADER + row + corner, NAMES)).marked("a") == ["7"]


def test_xml_entities_are_never_expanded(read):
    parts = members_of(workbook(HEADER, NAMES))
    parts["xl/strings.xml"] = b'<!DOCTYPE sst [<!ENTITY a "b">]>' + parts["xl/strings.xml"]
    with pytest.raises(FileError, match="not a whole workbook"):
        read("a.xlsx", zipped(parts))


def test_a_strict_workbook_with_styles_that_openpyxl_refuses_is_read(read):
    styles = '<fills><fill/></fills><cellXfs><xf/><xf numFmtId="31"/></cellXfs>'
    cells = (
        '<c t="inlineStr"><is><r><rPr><family val="34"/></rPr><t>hi</t></r></is></c>',
        '<c t="b"><v>true</v></c>',
        '<c s="1"><v>45413</v></c>',
        '<c t="str"><v>#N/A</v></c>',
    )
    rows = "".join(f'<row>{cell}<c t="str"><v>a</v></c></row>' for cell in cells)
    usual, strict = rb"schemas.openxmlformats.org/(\w+)/2006", rb"purl.oclc.org/ooxml/\1"
    parts = members_of(workbook(HEADER + rows, NAMES, styles))
    data = zipped({name: re.sub(usual, strict, xml) for name, xml in parts.items()})
    assert read("a.xlsx", data).marked("a") == ["hi", "TRUE", "2024-05-01", "#N/A"]

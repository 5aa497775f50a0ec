"""Limits on what is read, and damaged files."""

import io
import zipfile

import pytest

from hotroute.model.schema.limits import Limits
from hotroute.service.formats import FileError, ReadOptions, read_upload
from tests.file_writers import WRITERS, zipped
from tests.fuzzing import fuzz_messages, fuzz_reader
from tests.hard_files import PAST_A_LIMIT

SLOW_TO_MAKE = (
    "A million",
    "One line of",
    "Twenty million",
    "Two workbooks",
    "A zip of 60,000",
    "Five",
    "OpenAPI",
)


@pytest.mark.parametrize("name", [n for n in PAST_A_LIMIT if not n.startswith(SLOW_TO_MAKE)])
def test_a_small_file_that_would_grow_past_a_limit_is_refused(name):
    make, says = PAST_A_LIMIT[name]
    with pytest.raises(FileError, match=says):
        read_upload(*make())


@pytest.mark.parametrize(
    ("limits", "options", "says"),
    [
        ({"max_examples": 1}, {}, "line 4: .*HOTROUTE_MAX_EXAMPLES"),
        ({"max_examples": 1}, {"as_domain": "bot"}, "line 3: .*HOTROUTE_MAX_EXAMPLES"),
        ({"max_domains": 1}, {}, "line 3: .*HOTROUTE_MAX_DOMAINS"),
        ({"max_utterance_characters": 2}, {}, "line 4: .*HOTROUTE_MAX_UTTERANCE"),
    ],
)
def test_reading_stops_at_the_first_row_past_a_limit(limits, options, says):
    content = b"text,label\nhi,a\nho,b\nhey,a\nhello,c\n"
    with pytest.raises(FileError, match=says):
        read_upload("a.csv", content, ReadOptions(**options), Limits(**limits))


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx"])
@pytest.mark.parametrize(("field", "says"), [(24, "unpacked bytes"), (20, "not a whole")])
def test_an_archives_declared_sizes_are_checked_before_it_is_unpacked(name, field, says):
    data = bytearray(zipped({"a.txt": "hi"}))
    data[data.index(b"PK\1\2") + field + 3] = 0x10
    with pytest.raises(FileError, match=says):
        read_upload(name, bytes(data))


def test_a_compression_that_cannot_be_bounded_is_refused():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.txt", "hi")
    with pytest.raises(FileError, match="unusual compression"):
        read_upload("a.zip", packed.getvalue())


def test_deeply_nested_metadata_is_refused_and_crashes_nothing():
    nested = "[" * 700 + "]" * 700
    content = f'{{"name": "a", "examples": ["hi"], "metadata": {{"x": {nested}}}}}'
    with pytest.raises(FileError, match="nested"):
        read_upload("a.json", content.encode())


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_read_exactly_and_a_damaged_one_is_refused_or_valid(name):
    counts = fuzz_reader(name, range(40))
    assert counts["read"] and counts["refused"]


def test_a_damaged_file_of_messages_is_refused_or_valid(tmp_path):
    counts = fuzz_messages(tmp_path, range(100))
    assert counts["read"] and counts["refused"]

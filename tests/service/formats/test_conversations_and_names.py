import json

import pytest

from hotroute.service.formats import FileError, ReadOptions, read_files
from hotroute.service.formats.conversations import holds_conversations, read_conversations
from tests.service.cli.conftest import hotroute

__all__ = ["hotroute"]

TRAIN = """text,label
what is the weather in Oslo,weather
will it rain tomorrow,weather
is it sunny today,weather
play some jazz,music
put on my playlist,music
next song,music
"""
TALKS = """conversation,utterance,domain,bot
a,will it rain in Oslo,weather,
b,play a song,music,
a,and for Paris?,weather,It will be dry.
a,explain the causes of the French Revolution,out_of_scope,
a,play some jazz music,music,
a,thanks,,
"""


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_evaluate_tells_the_kinds_of_turn_apart(hotroute, tmp_path, encoders_open_once):
    files = saved(tmp_path, "train.csv", TRAIN), "--test", saved(tmp_path, "talks.csv", TALKS)
    figures = hotroute("evaluate", *files, "--json", "--report", tmp_path).json()
    kinds = ("all_turns", "first_turns", "follow_ups", "switches", "strays")
    assert [figures[kind]["turns"] for kind in kinds] == [4, 2, 1, 1, 1]
    assert figures["all_turns"]["with_context"] == 1
    assert "strays refused" in (tmp_path / "report.html").read_text()
    saved(tmp_path, "talks.csv", TALKS.replace("song,music", "song,musik"))
    assert "line 3: the training files have no domain 'musik'" in hotroute("evaluate", *files).err


@pytest.mark.parametrize(
    ("turns", "cause"),
    [
        ([], "expected a conversation"),
        (["hello"], "expected a conversation"),
        ([{"utterance": "hello"}], "turn 1: expected a name"),
        ([{"utterance": " ", "domain": "a"}], "is blank"),
        ([{"utterance": "hello", "domain": "a", "bot": 7}], "expected text under 'bot'"),
        ([{"utterance": "bye", "domain": None, "kind": "close"}], "no turn has a label"),
    ],
)
def test_a_bad_conversation_names_its_cause(tmp_path, turns, cause):
    path = saved(tmp_path, "talks.jsonl", json.dumps({"turns": turns}))
    assert holds_conversations(path)
    with pytest.raises(FileError, match=cause):
        read_conversations(path, ReadOptions())


def test_names_alone_are_read_only_where_a_language_model_can_teach_them(tmp_path):
    path = saved(tmp_path, "names.csv", "domain\ngift_cards\n\nrefunds\nrefunds\n")
    read = read_files([path], ReadOptions(names_alone=True))
    assert read.bodies() == [{"name": "gift_cards"}, {"name": "refunds"}]
    assert read.domains[0].description == "gift cards"
    with pytest.raises(FileError, match=r"line 2: 'gift_cards' has only a name.*--write-examples"):
        read_files([path])

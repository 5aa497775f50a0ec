"""An import keeps what its input does not give, so a reader gives only what its file says."""

import pytest

MARKED = "nlu:\n- intent: fly\n  examples: |\n    - to [Oslo](city)\n    - a flight\n"
PLAIN = {
    "fly.txt": "book a seat\n",
    "a.csv": "text,label\nbook a seat,fly\n",
    "b.csv": "text,label,slots\nbook a seat,fly,\n",
    "a.ft": "__label__fly book a seat\n",
    "rows.json": [{"text": "book a seat", "label": "fly"}],
    "pairs.json": [["book a seat", "fly"]],
    "grouped.json": {"fly": ["book a seat"]},
    "intents.json": {"intents": [{"tag": "fly", "patterns": ["book a seat"], "responses": []}]},
    "domain.json": {"name": "fly", "examples": ["book a seat"]},
}


@pytest.mark.parametrize("name", PLAIN)
def test_a_file_that_holds_no_marks_does_not_say_that_there_are_none(write, read_paths, name):
    path = write(name, PLAIN[name])
    assert read_paths(path).domains == {"fly": {"name": "fly", "examples": ["book a seat"]}}
    examples = read_paths(write("nlu.yml", MARKED), path).domains["fly"]["examples"]
    assert "book a seat" in examples and {"utterance": "a flight", "slots": []} in examples


def test_no_slots_says_nothing_of_marks_or_types(write, read_paths):
    typed = {"name": "go", "slot_types": {"n": {"type": "number"}}}
    own = write("a.json", typed | {"examples": [{"utterance": "go 2", "slots": []}]})
    assert read_paths(write("nlu.yml", MARKED), own, slots=False).domains == {
        "go": {"name": "go", "examples": ["go 2"]},
        "fly": {"name": "fly", "examples": ["to Oslo", "a flight"]},
    }


@pytest.mark.parametrize(
    "content",
    [
        {"name": "fly", "description": "Flights"},
        {"tools": [{"name": "fly", "description": "Flights", "inputSchema": {}}]},
        {"openapi": "3.0.0", "paths": {"/": {"get": {"operationId": "fly", "summary": "Go"}}}},
    ],
)
def test_a_file_without_examples_does_not_ask_to_remove_the_stored_ones(read, content):
    assert "examples" not in read("a.json", content).domains["fly"]


def test_an_empty_list_of_examples_is_passed_on(read):
    body = {"name": "fly", "description": "Flights", "examples": []}
    assert read("a.json", body).domains["fly"] == body

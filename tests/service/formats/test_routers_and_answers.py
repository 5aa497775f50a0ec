"""Watson's actions, Botpress, semantic-router, answers and spellings. Texts are model-labelled."""

import pytest
import yaml

from hotroute.service.formats import FileError


def test_a_watson_action_is_named_by_its_title(read):
    names = [f"action_{n}_intent_4{n}" for n in range(3)]
    conditions = [{"and": [{"intent": names[0]}]}, {"intent": names[1]}, {"intent": names[2]}]
    titles = zip(("Pay a bill", "Help", "Help"), conditions, strict=True)
    skill = {
        "actions": [{"title": title, "condition": condition} for title, condition in titles],
        "intents": [{"intent": name, "examples": [{"text": "pay now"}]} for name in names],
        "entities": [{"entity": "entity_459", "values": [{"value": "now"}]}],
    }
    result = read("a.json", {"type": "action", "workspace": skill})
    assert list(result.domains) == ["Pay a bill", f"Help ({names[1]})", f"Help ({names[2]})"]
    assert result.marked("Pay a bill") == ["pay now"]


def test_botpress_has_slots_and_a_fallback(write, read_paths):
    slots = [{"name": "to", "entities": ["city"]}, {"name": "seats", "entities": ["number"]}]
    texts = {"en": ["[2](seats) to [NYC](to)"], "fr": ["un vol"]}
    write("bot/intents/fly.json", {"name": "fly", "utterances": texts, "slots": slots})
    write("bot/intents/none.json", {"name": "none", "contexts": [], "utterances": ["sing"]})
    city = {"id": "city", "name": "city", "type": "list"}
    city["occurrences"] = [{"name": "New York", "synonyms": ["NYC"]}]
    write("bot/entities/city.json", city)
    result = read_paths(write("bot/bot.config.json", {"id": "b", "name": "b"}).parent)
    assert result.marked("fly") == ["[2](seats) to [NYC](to=New York)", "un vol"]
    assert result.domains["fly"]["slot_types"].keys() == {"to", "seats"}
    assert result.domains["none"]["availability"] == "never"


ROUTE = {"name": "rain", "utterances": ["is it wet"], "description": None, "metadata": {"n": 1}}
INNER = {"router_type": "indexed", "encoder": {"type": "openai"}, "routes": [ROUTE]}


@pytest.mark.parametrize(
    "router",
    [
        {"encoder_type": "openai", "encoder_name": "a", "routes": [ROUTE | {"llm": None}]},
        INNER,
        {"router_type": "chain", "routers": [INNER, INNER]},
    ],
)
def test_semantic_routers_own_file_is_read(read, router):
    right = {"rain": {"name": "rain", "examples": ["is it wet"], "metadata": {"n": 1}}}
    assert read("router.json", router).domains == right
    assert read("router.yaml", yaml.dump(router)).domains == right


def test_each_answer_is_a_domain_that_keeps_it(read):
    rows = ["when do you open,We open at 9/10.", "hours?,We open at 9/10.", "cost,$5", "preis,€5"]
    hours, *prices = read("a.csv", "\n".join(["Question,Answer", *rows])).domains.values()
    assert hours["name"].startswith("we_open_at_9_10_")
    assert hours["examples"] == ["when do you open", "hours?"]
    assert [each["metadata"]["answer"] for each in (hours, *prices)] == [
        "We open at 9/10.",
        "$5",
        "€5",
    ]
    other = read("b.json", [{"question": "open yet", "answer": "We open at 9/10."}])
    assert list(other.domains) == [hours["name"]]
    assert list(read("c.csv", "question,answer,label\nhi,Hello.,greet").domains) == ["greet"]


@pytest.mark.parametrize(
    ("labels", "right"),
    [
        ("WEATHER weather weather. weather \uff57eather", {"weather": 5}),
        ("c c c c++ c#", {"c": 3, "c++": 1, "c#": 1}),
        ("US US US us us", {"US": 3, "us": 2}),
    ],
)
def test_only_a_rare_spelling_of_a_label_joins_the_commonest(read, labels, right):
    rows = [f"text {n},{label}" for n, label in enumerate(labels.split())]
    result = read("a.csv", "\n".join(["text,label", *rows]))
    assert {name: len(each["examples"]) for name, each in result.domains.items()} == right
    assert bool(result.warnings) != ("c" in right)


COPILOT = {"kind": "OnRecognizedIntent", "intent": {"triggerQueries": ["store hours"]}}
VOICEFLOW = {"intents": [{"key": "a", "name": "hours", "inputs": [{"text": "store hours"}]}]}


@pytest.mark.parametrize(
    "document",
    [
        {"kind": "AdaptiveDialog", "beginDialog": COPILOT},
        {"language": "en", "intents": {"HassTurnOn": {"data": [{"sentences": ["on {name}"]}]}}},
        {"project": {"name": "a"}, "version": {"platformData": VOICEFLOW}, "diagrams": {}},
    ],
)
def test_copilot_studio_home_assistant_and_voiceflow_are_not_misread(read, document):
    for name, content in (("a.json", document), ("a.yaml", yaml.dump(document))):
        with pytest.raises(FileError, match="unknown format"):
            read(name, content)

"""Regexes, lookups, synonyms and system types become `slot_types`."""

import pytest

from hotroute.model import Router
from hotroute.service.formats import slot_types
from tests.file_writers import archive

SECTIONS = {
    "intent:status": ["where is order [QP-48213](order)", "track my parcel", "is it late"],
    "intent:ship": [
        "send it to [Oslo](city)",
        'ship to [New York]{"entity": "city", "role": "to"}',
    ],
    "intent:pay": ["pay with visa", "my code is 12345", "settle [3](number) bills"],
    "regex:order": ["[A-Z]{2}-[0-9]{5}", r"(?<=#)\d+"],
    "regex:zip": ["[0-9]{5}"],
    "regex:pay": ["pay"],
    "lookup:city": ["Stoke-on-Trent", "nyc"],
    "lookup:card": ["visa", "amex"],
    "synonym:New York": ["NYC"],
    "synonym:Mars": ["red planet"],
}
CITIES = {"values": {"Stoke-on-Trent": [], "New York": ["NYC"]}}
ORDER = "[A-Z]{2}-[0-9]{5}"


def rasa(head, item):
    return "".join(
        head.format(*name.split(":")) + "".join(item.format(line) for line in lines)
        for name, lines in SECTIONS.items()
    )


RASA = {
    "nlu.yml": "nlu:\n" + rasa("- {}: {}\n  examples: |\n", "    - {}\n"),
    "nlu.md": rasa("## {}:{}\n", "- {}\n"),
}


def types(result):
    return {
        name: body["slot_types"] for name, body in result.domains.items() if "slot_types" in body
    }


@pytest.mark.parametrize("name", RASA)
def test_rasas_regexes_lookups_and_synonyms_go_to_the_domains_that_use_them(read, name):
    result = read(name, RASA[name])
    assert types(result) == {
        "status": {"order": {"pattern": f"(?i){ORDER}"}, "zip": {"pattern": "(?i)[0-9]{5}"}},
        "ship": {"city": CITIES, "city:to": CITIES},
        "pay": {
            "card": {"values": {"visa": [], "amex": []}},
            "number": {"type": "number"},
            "zip": {"pattern": "(?i)[0-9]{5}"},
        },
    }
    [refused] = result.skipped["regular expressions that RE2 cannot take"].names
    assert refused == "order has a look-behind, which RE2 lacks"
    assert result.skipped["entities that no example uses"].names == ["pay"]
    assert result.skipped["synonyms of a value that no entity has"].names == ["red planet"]
    assert not types(read(name, RASA[name], slots=False))


def test_a_router_finds_what_only_the_files_types_give_and_its_definitions_keep_them(
    read, encoders_open_once
):
    result = read("nlu.yml", RASA["nlu.yml"])
    router = Router().fit(result.domains.values())

    def slots(text, domain):
        answer = router.classify(text, [domain], restrict=True)
        return [(slot.value, slot.canonical) for slot in answer.slots]

    assert slots("where is my order, I paid 49.99", "status") == []
    assert slots("where is order ty-55555", "status") == [("ty-55555", None)]
    assert [value for value, _ in slots("send it to Stoke-on-Trent", "ship")] == ["Stoke-on-Trent"]
    assert slots("send it to NYC", "ship") == [("NYC", "New York")]
    assert types(read("export.json", router.definitions())) == types(result)


def test_a_marked_value_that_the_pattern_misses_is_still_a_value(read):
    label = {"start": 3, "end": 7, "entity": "zip", "value": "SW1A"}
    data = {
        "common_examples": [{"text": "to SW1A", "intent": "ship", "entities": [label]}],
        "regex_features": [{"name": "zip", "pattern": p} for p in ("[0-9]{5}", "[0-9]{4}")],
        "lookup_tables": [{"name": "zip", "elements": ["EC1"]}, {"name": "a", "elements": "a.txt"}],
    }
    result = read("nlu.json", {"rasa_nlu_data": data})
    assert types(result)["ship"]["zip"] == {
        "pattern": "(?:(?i)[0-9]{5})|(?:(?i)[0-9]{4})",
        "values": {"EC1": [], "SW1A": []},
    }
    assert result.skipped["lookup tables in other files"].names == ["a.txt"]


def dialogflow_es():
    parameters = [
        {"name": name, "dataType": f"@{kind}", "value": f"${name}"}
        for name, kind in (("id", "order"), ("day", "sys.date"), ("to", "city"))
    ]
    parameters.append({"name": "old", "dataType": "@sys.time", "value": "#context.time"})
    return archive(
        {
            "intents/a.json": {"name": "a", "responses": [{"parameters": parameters}]},
            "intents/a_usersays_en.json": [{"data": [{"text": "ship it"}]}],
            "entities/order.json": {"name": "order", "isRegexp": True},
            "entities/order_entries_en.json": [{"value": ORDER, "synonyms": [ORDER]}],
            "entities/city.json": {"name": "city"},
            "entities/city_entries_en.json": [
                {"value": "New York", "synonyms": ["New York", "NYC"]}
            ],
        }
    )


def dialogflow_cx():
    kinds = {"id": "@order", "day": "@sys.date", "to": "@city"}
    return archive(
        {
            "intents/a/a.json": {
                "parameters": [{"id": k, "entityType": v} for k, v in kinds.items()]
            },
            "intents/a/trainingPhrases/en.json": {"trainingPhrases": [{"parts": [{"text": "go"}]}]},
            "entityTypes/order/order.json": {"kind": "KIND_REGEXP"},
            "entityTypes/order/entities/en.json": {"entities": [{"value": ORDER}]},
            "entityTypes/city/entities/en.json": {"entities": [NEW_YORK]},
        }
    )


def lex():
    kinds = {"id": "Order", "day": "AMAZON.DATE", "to": "City"}
    slots = [{"name": name, "slotType": kind} for name, kind in kinds.items()]
    order = {
        "name": "Order",
        "slotTypeConfigurations": [{"regexConfiguration": {"pattern": ORDER}}],
    }
    intent = {"name": "a", "slots": slots, "sampleUtterances": ["ship on {day}"]}
    city = {"name": "City", "enumerationValues": [NEW_YORK]}
    return {"resource": {"intents": [intent], "slotTypes": [order, city]}}


def alexa():
    slots = [{"name": "day", "type": "AMAZON.DATE"}, {"name": "to", "type": "City"}]
    intent = {"name": "a", "slots": slots, "samples": ["ship to {to}"]}
    return {
        "languageModel": {
            "intents": [intent],
            "types": [{"name": "City", "values": [{"name": NEW_YORK}]}],
        }
    }


def snips():
    intent = "type: intent\nname: a\nutterances:\n- to [to:city] on [day:snips/date](Monday)\n"
    return f"{intent}---\ntype: entity\nname: city\nvalues:\n- [New York, NYC]\n"


def clu():
    listed = {"listKey": "New York", "synonyms": [{"values": ["NYC"]}]}
    entities = [
        {"category": "id", "regex": {"expressions": [{"regexPattern": ORDER}]}},
        {"category": "day", "prebuilts": [{"category": "DateTime"}]},
        {"category": "to", "list": {"sublists": [listed]}},
    ]
    return {"assets": {"entities": entities, "utterances": [{"text": "to NYC", "intent": "a"}]}}


NEW_YORK = {"value": "New York", "synonyms": ["NYC"]}
ID, TO = {"id": {"pattern": ORDER}}, {"to": {"values": {"New York": ["NYC"]}}}
DAY = {"day": {"type": "date"}}
WATSON = {
    "intents": [{"intent": "a", "examples": [{"text": "to NYC"}]}],
    "entities": [
        {"entity": "id", "values": [{"value": "x", "patterns": [ORDER]}]},
        {"entity": "to", "values": [NEW_YORK]},
        {"entity": "sys-date", "values": []},
    ],
}
NLPJS = {
    "data": [{"intent": "a", "utterances": ["to @to"]}],
    "entities": {"id": f"/{ORDER}/g", "to": {"options": {"New York": ["NYC"]}}},
}


@pytest.mark.parametrize(
    ("name", "content", "wanted"),
    [
        ("es.zip", dialogflow_es(), ID | DAY | TO),
        ("cx.zip", dialogflow_cx(), ID | DAY | TO),
        ("lex.json", lex(), ID | DAY | TO),
        ("alexa.json", alexa(), DAY | TO),
        ("snips.yaml", snips(), DAY | TO),
        ("clu.json", clu(), ID | TO | {"day": {"type": "datetime"}}),
        ("watson.json", WATSON, ID | TO | {"sys-date": {"type": "date"}}),
        ("nlpjs.json", NLPJS, ID | TO),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_each_makers_patterns_lists_and_system_types_are_carried_over(read, name, content, wanted):
    assert types(read(name, content)) == {"a": wanted}


LUIS = {
    "luis_schema_version": "7.0.0",
    "utterances": [
        {"text": text, "intent": intent}
        for intent, text in (("a", "track qp-48213"), ("b", "hi"), ("None", "sing"))
    ],
    "regex_entities": [{"name": "id", "regexPattern": ORDER}],
    "prebuiltEntities": [{"name": "number"}, {"name": "personName"}],
}
LU = "# a\n- track qp-48213\n# b\n- hi\n# None\n- sing\n@ prebuilt personName\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", LUIS),
        ("a.lu", f"{LU}@ prebuilt number\n@ regex id = /{ORDER}/\n"),
        ("b.lu", f"{LU}@ prebuilt number\n@ regex id\n@ id =\n - /{ORDER}/\n"),
        ("c.lu", f"{LU}$PREBUILT:number\n$id:/{ORDER}/\n"),
    ],
    ids=["json", "inline", "defined later", "older"],
)
def test_luis_finds_its_prebuilt_entities_in_every_intent_but_the_fallback(read, name, content):
    result, number = read(name, content), {"number": {"type": "number"}}
    assert types(result) == {"a": number | {"id": {"pattern": f"(?i){ORDER}"}}, "b": number}
    assert result.skipped["prebuilt entities that hotroute has no type for"].names == ["personName"]


def test_a_list_past_a_limit_is_named_and_the_examples_are_still_read(read, monkeypatch):
    monkeypatch.setattr(slot_types, "MOST_VALUES", 3)
    intents = "".join(f"## intent:{name}\n- to [Oslo](city)\n" for name in "ab")
    result = read(
        "nlu.md", f"{intents}## lookup:city\n- Rome\n- Lima\n## lookup:city\n- {'x' * 300}"
    )
    assert types(result) == {"a": {"city": {"values": {"Rome": [], "Lima": []}}}}
    assert result.skipped["slot types past a limit on their number or size"].names == ["city"]
    assert result.skipped["entity values of over 256 characters"].count == 1

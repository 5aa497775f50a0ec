import json

import httpx
import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotroute.service.http.rasa_shapes import from_answer, from_payload
from tests.processes import PATIENCE, Service


def record(optional=None, **required):
    properties = {
        name: {"type": kind} if isinstance(kind, str) else kind
        for name, kind in (required | (optional or {})).items()
    }
    return {"type": "object", "properties": properties, "required": list(required)}


# ParseResult in Rasa's HTTP API spec. The spec requires only `text`; a bot reads the others too.
INTENT = record(name="string", confidence="number")
ENTITY = record(
    {"confidence": "number"}, entity="string", start="integer", end="integer", value="string"
)
PARSE_RESULT = record(
    text="string",
    intent=INTENT,
    intent_ranking={"type": "array", "items": INTENT},
    entities={"type": "array", "items": ENTITY},
)

TO = '{"entity": "city", "role": "to"}'
NLU = f"""
nlu:
- intent: book_bus
  examples: |
    - get me a coach to [NYC]{TO}
    - a bus ticket to [Boston]{TO} please
    - I want to take the coach to [Denver]{TO}
    - book a bus to [Leeds]{TO}
    - reserve a seat on the bus to [New York]{TO}
    - one coach ticket to [Austin]{TO}
- intent: cancel_bus
  examples: |
    - cancel my bus ticket
    - I no longer need my seat on the coach
    - refund my coach ticket
    - drop my bus booking
- synonym: New York
  examples: |
    - NYC
"""


def parse(service, text):
    """With the body that a Rasa bot sends."""
    body = {"token": None, "text": text, "message_id": "sender-1"}
    response = service.http.post("/model/parse", json=body)
    assert response.status_code == 200, response.text
    result = response.json()
    jsonschema.validate(result, PARSE_RESULT)
    assert result["text"] == text
    assert result["intent_ranking"][0].items() <= result["intent"].items()
    return result


def test_the_domain_is_the_intent(demo):
    text = "will it rain in Oslo tomorrow"
    candidates = demo.classify(text, top_k=10)["candidates"]
    ranking = [{"name": each["domain"], "confidence": each["confidence"]} for each in candidates]
    assert (ranking[0]["name"], len(ranking)) == ("weather", 10)
    assert parse(demo, text) == {
        "text": text,
        "intent": ranking[0],
        "intent_ranking": ranking,
        "entities": [],
    }


@pytest.mark.parametrize("text", ["qwxz jjkl", "", " \n"])
def test_a_refusal_is_the_fallback_intent(demo, text):
    result = parse(demo, text)
    assert result["intent"]["name"] == "nlu_fallback"
    assert sum(each["confidence"] for each in result["intent_ranking"]) <= 1.0001


def test_an_ambiguous_answer_gives_its_best_domain(demo):
    examples = demo.get("/domains/weather")["examples"]
    demo.add("forecast", examples, force=True)
    answers = {text: demo.classify(text) for text in examples}
    text = next(text for text, answer in answers.items() if answer["status"] == "ambiguous")
    assert parse(demo, text)["intent"]["name"] == answers[text]["domain"]


def test_a_rasa_file_gives_its_intents_roles_and_synonyms_back(demo):
    upload = {"filename": "nlu.yml", "as_domain": "bot"}
    job = demo.add_all(
        demo.http.post("/files", params=upload, content=NLU).json()["domains"], force=True
    )
    demo.get(f"/jobs/{job['expert_job']}", wait=PATIENCE)
    text = "🚌 book a bus to NYC"
    result, answer = parse(demo, text), demo.classify(text)
    confidence = pytest.approx(answer["confidence"] * answer["intent"]["confidence"], abs=1e-5)
    assert result["intent"] == {"name": "book_bus", "confidence": confidence}
    place = {"start": text.index("NYC"), "end": len(text), "extractor": "hotroute"}
    place["confidence_entity"] = answer["slots"][0]["confidence"]
    assert result["entities"] == [{"entity": "city", "role": "to", "value": "New York", **place}]


def test_a_retrieval_intent_is_ranked_once_and_names_its_response():
    shares = {"faq/hours": 0.4, "greet": 0.3, "faq/prices": 0.2}
    candidates = [{"domain": name, "confidence": share} for name, share in shares.items()]
    answer = {"domain": "faq/hours", "candidates": candidates, "intent": None, "slots": []}
    answer["confidence"] = 0.4
    result = from_answer("when do you open", answer).model_dump(exclude_unset=True)
    faq, greet = {"name": "faq", "confidence": 0.6}, {"name": "greet", "confidence": 0.3}
    assert result["intent"] == faq | {"full_retrieval_intent_name": "faq/hours"}
    assert result["intent_ranking"] == [faq, greet]
    response = {"intent_response_key": "faq/hours", "utter_action": "utter_faq/hours"}
    assert result["response_selector"] == {
        "all_retrieval_intents": ["faq"],
        "faq": {"response": response | {"confidence": 0.4}},
    }


@pytest.mark.parametrize(
    ("text", "name", "confidence", "entities"),
    [
        ("/restart", "restart", 1, []),
        (" /affirm@0.5 ", "affirm", 0.5, []),
        ('/inform{"city": "Oslo"}', "inform", 1, [("city", "Oslo")]),
        ('/inform@7 {"day": ["Mon", "Tue"]}', "inform", 1, [("day", "Mon"), ("day", "Tue")]),
        ("/inform{city: Oslo}", "inform", 1, []),
        ('/inform{"seats": 1e999}', "inform", 1, []),
    ],
)
def test_a_buttons_payload_skips_the_model(demo, text, name, confidence, entities):
    result = parse(demo, text)
    assert result["intent"] == {"name": name, "confidence": confidence}
    assert [(each["entity"], each["value"]) for each in result["entities"]] == entities


def test_a_sentence_after_a_slash_is_classified(demo):
    assert parse(demo, "/will it rain in Oslo tomorrow")["intent"]["name"] == "weather"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*'/@.{}[]":, 19e-a\n', "NaN", '"a":', "/a", "/a{"])).map("".join))
def test_any_payload_gives_plain_json_or_nothing(text):
    if result := from_payload(text):
        assert 0 <= result.intent.confidence <= 1
        json.dumps(result.model_dump(), allow_nan=False)


@pytest.mark.parametrize(
    ("query", "body", "field"),
    [
        ("", {}, "text"),
        ("", {"text": 7}, "text"),
        ("", {"text": "a" * 32_769}, "text"),
        ("", {"text": "hi", "utterance": "hi"}, "utterance"),
        ("?emulation_mode=LUIS", {"text": "hi"}, "emulation_mode"),
    ],
)
def test_bad_input_names_its_field(demo, query, body, field):
    response = demo.http.post(f"/model/parse{query}", json=body)
    assert (response.status_code, response.json()["error"]["field"]) == (422, field)


def test_a_key_is_needed_and_may_come_in_three_places(demo):
    keys = {"api_key": "the-api-key", "admin_key": "the-admin-key"}
    store = demo.settings["redis_url"]
    with (
        Service("--no-worker", redis_url=store, log_level="debug", **keys) as service,
        httpx.Client(base_url=service.url, trust_env=False, timeout=PATIENCE) as http,
    ):

        def statuses(key, text="will it rain"):
            ways = (
                {"json": {"text": text, "token": key}},
                {"json": {"text": text}, "params": {"token": key}},
                {"json": {"text": text}, "headers": {"Authorization": f"Bearer {key}".strip()}},
            )
            return {http.post("/model/parse", **way).status_code for way in ways}

        assert statuses("the-api-key") == statuses("the-admin-key") == {200}
        assert statuses("wrong") == statuses("") == {401}
        assert statuses("wrong", "/restart") == statuses("wrong", " ") == {401}
        assert http.post("/model/parse", json={"text": "hi"}).status_code == 401
        assert "/model/parse" in service.output()
        assert not any(key in service.output() for key in keys.values())


def test_a_negated_request_gets_the_fallback_intent(demo):
    text = "do not transfer 200 dollars"
    assert demo.http.post("/classify", json={"utterance": text}).json()["negated"] is True
    result = demo.http.post("/model/parse", json={"text": text}).json()
    assert result["intent"]["name"] == "nlu_fallback"
    assert "banking" not in [intent["name"] for intent in result["intent_ranking"]]


def test_a_no_is_an_entity_whose_value_is_false():
    slot = {"name": "ok", "value": "no", "start": 0, "end": 2, "confidence": 1, "resolved": False}
    answer = {"domain": "d", "confidence": 1, "candidates": [], "intent": None, "slots": [slot]}
    assert from_answer("no", answer).entities[0].value is False

"""Answers in the shape of Rasa's `ParseResult`. docs/rasa.md has the rules."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from pydantic import BaseModel
from pydantic_core import from_json, to_json

from hotroute.service.errors import Invalid
from hotroute.service.http.rasa_values import Slot, additional_info

RANKING_LENGTH = 10

_MOST_ENTITIES = 256
_FALLBACK = "nlu_fallback"
_EXTRACTOR = "hotroute"
_PAYLOAD = re.compile(r"\s*/([^\s{@]+)(?:@(\d+\.?\d*|\.\d+))?\s*(\{.*\})?", re.DOTALL)


class RasaIntent(BaseModel):
    name: str
    confidence: float
    full_retrieval_intent_name: str | None = None


class RasaEntity(BaseModel):
    entity: str
    role: str | None = None
    start: int
    end: int
    value: Any
    extractor: str
    confidence_entity: float | None = None
    text: str | None = None
    confidence: float | None = None
    additional_info: dict[str, Any] | None = None


class ParseResult(BaseModel):
    """Only the fields that were set are sent."""

    text: str
    intent: RasaIntent
    intent_ranking: list[RasaIntent]
    entities: list[RasaEntity]
    response_selector: dict[str, Any] | None = None
    defer: bool | None = None
    ticket: str | None = None


def from_answer(text: str, answer: Mapping[str, Any], now: datetime | None = None) -> ParseResult:
    candidates = {each["domain"]: each["confidence"] for each in answer["candidates"]}
    if answer["domain"] is None:
        return fallback(text, candidates)
    if answer.get("negated"):  # A bot would act on the intent, so it is not even ranked.
        return fallback(text, {n: c for n, c in candidates.items() if n != answer["domain"]})
    chosen, confidence = answer["domain"], candidates.pop(answer["domain"], answer["confidence"])
    if intent := answer["intent"]:
        chosen, confidence = intent["name"], confidence * intent["confidence"]
    now = now or datetime.now(UTC)
    entities = [_entity(slot, answer["slots"], now) for slot in answer["slots"]]
    return _result(text, chosen, confidence, candidates, entities)


def fallback(text: str, candidates: Mapping[str, float]) -> ParseResult:
    return _result(text, _FALLBACK, max(0.0, 1 - math.fsum(candidates.values())), candidates, [])


def from_payload(text: str) -> ParseResult | None:
    """A button's `/intent@confidence{"entity": "value"}`, which a bot sends on as it is."""
    if not (match := _PAYLOAD.fullmatch(text.rstrip())):
        return None
    start, end = match.span(3)
    given = _payload_entities(match[3] or "{}").items()
    pairs = ((n, v) for n, values in given for v in (values if type(values) is list else [values]))
    entities = [
        RasaEntity(entity=name, start=start, end=end, value=value, extractor=_EXTRACTOR)
        for name, value in islice(pairs, _MOST_ENTITIES + 1)
    ]
    if len(entities) > _MOST_ENTITIES:
        raise Invalid(f"The payload has over {_MOST_ENTITIES} entities. Send fewer.", field="text")
    return _result(text, match[1], min(float(match[2] or 1), 1.0), {}, entities)


def _payload_entities(text: str) -> dict[str, Any]:
    """As in Rasa, entities that cannot be read are left out, and the intent is kept."""
    try:
        # 1e999 is read as an infinity, and refused only once it is spelt as one.
        entities: dict[str, Any] = from_json(to_json(from_json(text)), allow_inf_nan=False)
    except ValueError:
        return {}
    return entities


def _entity(slot: Slot, slots: Sequence[Slot], now: datetime) -> RasaEntity:
    name, _, role = slot["name"].partition(":")
    fields = {"start": slot["start"], "end": slot["end"], **({"role": role} if role else {})}
    fields["confidence_entity"] = slot["confidence"]
    value = slot.get("canonical", slot["value"])
    if "resolved" in slot:
        value = (info := additional_info(slot["resolved"], slots, now))["value"]
        info |= {"alternatives": slot["alternatives"]} if "alternatives" in slot else {}
        fields |= {"text": slot["value"], "confidence": slot["confidence"], "additional_info": info}
    return RasaEntity(entity=name, value=value, extractor=_EXTRACTOR, **fields)


def _result(
    text: str,
    chosen: str,
    confidence: float,
    others: Mapping[str, float],
    entities: list[RasaEntity],
) -> ParseResult:
    """`faq/hours` and `faq/prices` are both the retrieval intent `faq`, which gets their sum."""
    totals = defaultdict[str, float](float)
    for name, share in ((chosen, confidence), *others.items()):
        totals[name.partition("/")[0]] += share
    first, *rest = (RasaIntent(name=n, confidence=round(min(s, 1), 6)) for n, s in totals.items())
    rest.sort(key=lambda intent: -intent.confidence)
    ranking = [first, *rest][:RANKING_LENGTH]
    result = ParseResult(text=text, intent=first, intent_ranking=ranking, entities=entities)
    if chosen != first.name:
        result.intent = first.model_copy(update={"full_retrieval_intent_name": chosen})
        response = {
            "intent_response_key": chosen,
            "utter_action": f"utter_{chosen}",
            "confidence": round(confidence, 6),
        }
        result.response_selector = {
            "all_retrieval_intents": [first.name],
            first.name: {"response": response},
        }
    return result

"""Standing in for a Rasa server's NLU."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from hotroute.model.schema.fields import Strict, Text
from hotroute.model.schema.locales import LocaleTag, Moment
from hotroute.service.http import rasa_shapes
from hotroute.service.http.call import CallDep, TenantDep
from hotroute.service.http.openapi import takes
from hotroute.service.http.rasa_shapes import RANKING_LENGTH, ParseResult
from hotroute.service.http.replies import json_reply
from hotroute.service.http.requests import Classification, Parameters
from hotroute.service.http.routes.classify import answer

router = APIRouter(tags=["classify"])

Token = Annotated[str | None, Field(description="A key, where Rasa's clients put it.")]


class RasaMessage(Strict):
    text: Text
    message_id: str | None = Field(default=None, description="It is ignored.")
    token: Token = None
    now: Moment | None = None
    locale: LocaleTag | None = None


class TokenInUrl(Parameters):
    token: Token = None


@router.post(
    "/model/parse",
    response_model=ParseResult,
    openapi_extra=takes(RasaMessage, {"text": "do I need a coat in Oslo"}),
)
async def parse_as_rasa(
    call: CallDep, tenant: TenantDep, _: Annotated[TokenInUrl, Query()]
) -> Response:
    """Route one utterance, and answer as a Rasa server does."""
    message = await call.json(RasaMessage)
    text = message.text
    if not text.strip():
        result = rasa_shapes.fallback(text, {})
    elif payload := rasa_shapes.from_payload(text):
        result = payload
    else:
        now = tenant.defaults.now(message.now)
        asked = Classification.model_construct(
            utterance=text, top_k=RANKING_LENGTH, now=now, locale=message.locale
        )
        reply = await answer(tenant, call.role, asked)
        result = rasa_shapes.from_answer(text, reply, now)
        if reply["defer"]:
            result.defer, result.ticket = True, reply["ticket"]
    return json_reply(result.model_dump(exclude_unset=True))

"""Counting what the right answer was, and learning it on request."""

from functools import partial

from fastapi import APIRouter, Response

from hotroute.model.routing.snapshot import Query
from hotroute.service.definitions import ExampleDefinition
from hotroute.service.errors import Conflict, Invalid
from hotroute.service.fields import excerpt
from hotroute.service.history.manifest import Content
from hotroute.service.http.access import Role
from hotroute.service.http.context import ContextDep
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.openapi import takes
from hotroute.service.http.replies import Verdict
from hotroute.service.http.requests import Feedback, Gated
from hotroute.service.http.routes.changes import patching
from hotroute.service.http.submit import WaitDep, submit
from hotroute.service.jobs.payloads import Patch

router = APIRouter(tags=["feedback"])

_OUT_OF_SCOPE = "out_of_scope"
_EXAMPLE = {"utterance": "do I need an umbrella", "domain": "weather"}


@router.post("/feedback", response_model=Verdict, openapi_extra=takes(Feedback, _EXAMPLE))
async def feedback(call: ContextDep, waiting: WaitDep) -> Response:
    """Say what the right answer was. Nothing is stored unless `learn` is true."""
    told, replica = await call.json(Feedback), call.replica
    if told.learn:
        call.access.require(call.role, Role.ADMIN)
    served = replica.served()
    content, predicted, job = served.manifest.content, told.predicted, None
    if told.domain is not None and told.domain not in content.domains:
        message = f"There is no domain named {excerpt(told.domain)}. Send null for out of scope."
        raise Invalid(message, code="unknown_domain", field="domain")
    if "predicted" not in told.model_fields_set:
        query = Query(told.utterance, told.enabled_domains, told.restrict)
        predicted = (await replica.answer(served, [query]))[0].reply["domain"]
    if told.learn:  # Before it is counted, so that a refused request is safe to repeat.
        make = partial(patching, replica, "feedback", _lesson(told, content), Gated())
        job = await submit(replica, make, waiting)
    right = None if _refuses(content, told.domain) else told.domain
    replica.metrics.count_feedback(told.domain, predicted == right)
    return json_reply(Verdict(predicted=predicted, correct=predicted == right, job=job))


def _refuses(content: Content, name: str | None) -> bool:
    return bool(content.notes.get(name or "", {}).get("availability") == "never")


def _lesson(told: Feedback, content: Content) -> Patch:
    example = ExampleDefinition.model_construct(utterance=told.utterance, source="feedback")
    if told.enabled_domains:
        example = example.model_copy(update={"enabled_domains": told.enabled_domains})
    patch = partial(Patch.model_construct, add_examples=[example], only_new=True)
    if told.domain is not None:
        return patch(name=told.domain)
    if _OUT_OF_SCOPE in content.domains and not _refuses(content, _OUT_OF_SCOPE):
        raise Conflict(
            f"What to refuse is learnt in a domain named {_OUT_OF_SCOPE!r}, but that one is "
            'answered. Set its availability to "never", or rename it.'
        )
    return patch(name=_OUT_OF_SCOPE, availability="never", create=True)

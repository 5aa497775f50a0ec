"""Reading domains."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from pydantic_core import from_json

from hotroute.service.client.replies import DomainDetail, Domains
from hotroute.service.fields import clean_name
from hotroute.service.history import notes, parts
from hotroute.service.history.log import History
from hotroute.service.http.context import ContextDep
from hotroute.service.http.encoding import json_reply
from hotroute.service.http.requests import AsOf, Page
from hotroute.service.jobs.refusals import no_such_domain

router = APIRouter(tags=["domains"])

NameInPath = Annotated[str, Path(openapi_examples={"parking": {"value": "parking"}})]


@router.get("/domains", response_model=Domains)
def list_domains(call: ContextDep, page: Annotated[Page, Query()]) -> Response:
    """The domains that this replica serves, by name."""
    manifest = call.replica.served().manifest
    known = manifest.content.notes
    names = sorted(known)[page.offset : page.offset + page.limit]
    listed = [notes.summary(name, known[name]) for name in names]
    return json_reply({"domains": listed, "total": len(known), "model_version": manifest.version})


@router.get("/domains/{name:path}", response_model=DomainDetail)
def get_domain(call: ContextDep, name: NameInPath, as_of: Annotated[AsOf, Query()]) -> Response:
    """One domain, with its examples as they were sent and the domains that it is confused with."""
    replica, name = call.replica, clean_name(name)
    manifest = replica.served().manifest
    if as_of.version is not None:
        manifest = History(replica.store).at(as_of.version)
    if name not in manifest.content.domains:
        raise no_such_domain(name)
    note = manifest.content.notes[name]
    (definition,) = replica.store.get_blobs([manifest.content.domains[name][parts.DEFINITION]])
    confusions = [{"domain": n, "count": count} for n, count in notes.standing(note).confusions()]
    more = {"confused_with": confusions, "model_version": manifest.version}
    return json_reply(notes.summary(name, note) | more | from_json(definition))

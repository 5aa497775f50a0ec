"""Reading domains."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Response
from pydantic_core import to_json

from hotroute.model.changes.plan import no_such_domain
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.schema.fields import clean_name
from hotroute.model.state.codec import decode_domain
from hotroute.model.state.state import DomainState
from hotroute.service.client.replies import DomainDetail, Domains
from hotroute.service.history.log import History
from hotroute.service.history.tags import domain_tag
from hotroute.service.http.call import READS_STORE, TenantDep
from hotroute.service.http.replies import list_reply, raw_reply
from hotroute.service.http.requests import AsOf, Page

router = APIRouter(tags=["domains"])

NameInPath = Annotated[str, Path(openapi_examples={"parking": {"value": "parking"}})]


@router.get("/domains", response_model=Domains)
def list_domains(tenant: TenantDep, page: Annotated[Page, Query()]) -> Response:
    """The domains that this replica serves, by name."""
    live = tenant.live()
    domains, model = live.state.domains, live.state.model
    names = sorted(domains)[page.offset : page.offset + page.limit]
    listed = [_summary(name, domains[name], model.probe_scores[name]) for name in names if model]
    return list_reply("domains", listed, total=len(domains), model_version=live.version)


@router.get("/domains/{name:path}", response_model=DomainDetail, dependencies=READS_STORE)
def get_domain(tenant: TenantDep, name: NameInPath, as_of: Annotated[AsOf, Query()]) -> Response:
    """One domain, with its examples as they were sent and the domains that it is confused with."""
    store, manifest, name = tenant.store, tenant.live().manifest, clean_name(name)
    if as_of.version is not None:
        manifest = History(store).at(as_of.version)
    if name not in (content := manifest.content).domains:
        raise no_such_domain(name)
    domain, score = decode_domain(content.domains[name], content.notes[name], store.get_blobs)
    confusions = [{"domain": rival, "count": count} for rival, count in score.confusions()]
    more = {"confused_with": confusions, "model_version": manifest.version}
    # The stored JSON is sent unparsed: parsing a large domain would hold up other requests.
    own = to_json(_figures(domain, score) | more)
    body = b"".join([own[:-1], b",", memoryview(domain.read_bytes())[1:]])
    return raw_reply(body, headers={"ETag": domain_tag(content.domains[name])})


def _summary(name: str, domain: DomainState, score: ProbeScore) -> dict[str, Any]:
    shown = {"name": name, "description": domain.description, "availability": domain.availability}
    return shown | _figures(domain, score)


def _figures(domain: DomainState, score: ProbeScore) -> dict[str, Any]:
    expert = domain.expert.held_out.figures() if domain.expert else {}
    return {"example_count": domain.example_count, **score.figures(), **expert}

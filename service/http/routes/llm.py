"""What standing in front of a language model saves, and what it has taught."""

from fastapi import APIRouter, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.deferring.figures import savings, savings_over_time
from hotroute.model.deferring.ledger import DAYS, window_of
from hotroute.service.client.replies import LlmFigures
from hotroute.service.errors import Conflict
from hotroute.service.http.call import READS_STORE, CallDep, TenantDep, TermsDep
from hotroute.service.http.openapi import MAY_PREVIEW
from hotroute.service.http.replies import WRITE, json_reply
from hotroute.service.http.requests import Previewable
from hotroute.service.traffic.deferring import forget_job

router = APIRouter(tags=["llm"], dependencies=READS_STORE)


@router.get("/llm", response_model=LlmFigures)
async def llm(tenant: TenantDep) -> Response:
    """The share of requests that needed no language model, and the error of that."""
    if not (deferral := tenant.deferral):
        raise Conflict(
            "This router defers nothing. Start the service with --max-error 0.05, or set the "
            "router's max_error.",
            code="llm_off",
        )
    await run_in_threadpool(tenant.sync_deferral)
    auditor = deferral.auditor
    ledger, window = auditor.ledger, {"requests": window_of(auditor.max_error), "days": DAYS}
    return json_reply(
        vars(savings(ledger))
        | {
            "max_error": auditor.max_error,
            "window": window,
            "audits_missing": deferral.rule.audits_missing,
            "history": await run_in_threadpool(savings_over_time, ledger),
        }
    )


@router.delete("/llm/examples", **WRITE, openapi_extra=MAY_PREVIEW)
async def forget_llm(call: CallDep, tenant: TenantDep, terms: TermsDep) -> Response:
    """Forget all that the language model has taught, and rebuild. Deferring need not be on."""
    terms = terms.with_body(await call.json(Previewable))
    return await terms.submit(tenant, terms.on(forget_job(dry_run=terms.dry_run)))

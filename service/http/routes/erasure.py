"""Erasing messages, and saying what remains of them."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from starlette.concurrency import run_in_threadpool

from hotroute.model.schema.fields import counted, excerpt
from hotroute.model.text.search import Search
from hotroute.service.client.replies import Erased, ErasureJob
from hotroute.service.errors import Invalid
from hotroute.service.history.holding import Holding, find_in_versions
from hotroute.service.history.log import History
from hotroute.service.http.call import READS_STORE, Call, CallDep, IfMatch, Terms
from hotroute.service.http.replies import json_reply
from hotroute.service.http.requests import Erasure
from hotroute.service.jobs.erasure import erase_from_ended_jobs, erasure_job, queued_jobs_holding
from hotroute.service.traffic.disputes import erase_disputes

router = APIRouter(tags=["traffic"], dependencies=READS_STORE)

_MOST_QUOTED = 100
_MOST_NAMED = 5
_WITH_LEARNT = "erase with learnt=true (--learnt)"


@router.delete(
    "/traffic",
    response_model=Erased | ErasureJob,
    responses={202: {"model": ErasureJob, "description": "With `learnt`: the job is stored."}},
)
async def erase_traffic(
    call: CallDep, asked: Annotated[Erasure, Query()], if_match: IfMatch = None
) -> Response:
    """Erase all messages, or those that hold a text, and say what remains.

    With `learnt`, a job also removes the learnt examples, rebuilds, and drops older versions.
    """
    terms = Terms.of(call.caller, asked, if_match)
    terms.refuse_replay()
    if not asked.learnt:
        terms.refuse_without_job("Leave it out, or erase with learnt=true.")
    if asked.containing and terms.message and Search(asked.containing)(terms.message):
        raise Invalid(
            "The message is kept, and holds the text to erase. Reword it.", field="message"
        )
    fields = await run_in_threadpool(_erase_messages, call, asked, terms)
    if not (asked.learnt and asked.containing):
        return json_reply(fields)
    job = terms.on(erasure_job(asked.containing, dry_run=asked.dry_run))
    return await terms.submit(call.tenant, job, **fields)


def _erase_messages(call: Call, asked: Erasure, terms: Terms) -> dict[str, Any]:
    store, recorder = call.tenant.store, call.tenant.recorder
    if precondition := terms.precondition():
        precondition.check(History(store).latest())
    search = Search(asked.containing) if asked.containing else None
    recorder.flush()
    in_files: list[str] = []
    if asked.dry_run:
        erased = recorder.traffic.count_matching(search)
    else:
        erased = recorder.erase(asked.containing)
        erase_from_ended_jobs(store, search)
        in_files = [] if asked.learnt else store.scrub()
    if search is None:
        learnt = (
            f"What was learnt from messages stays. To remove some, name a text, and {_WITH_LEARNT}."
        )
        return {"erased": erased, "remains": [learnt, *in_files, *_elsewhere(call)]}
    holding = find_in_versions(store, search)
    if not asked.dry_run:
        erase_disputes(recorder.traffic, (each.utterance or "" for each in holding.live))
    examples = [found._asdict() for found in holding.live if found.utterance]
    remains = [] if asked.learnt else list(_learnt(holding, queued_jobs_holding(store, search)))
    if search.is_masked() and not call.settings.no_traffic_masking:
        remains.append(
            "Emails, phone numbers, card numbers and secrets are stored masked, so no stored "
            "message holds them. To find such a message, give other words of it."
        )
    remains += [*_written(holding), *_in_messages(holding)]
    return {
        "erased": erased,
        "learnt": sum(found.learnt for found in holding.live),
        "examples": examples[:_MOST_QUOTED],
        "remains": [*remains, *in_files, *_elsewhere(call)],
    }


def _learnt(holding: Holding, queued: Sequence[str]) -> Iterator[str]:
    if learnt := [found.domain for found in holding.live if found.learnt]:
        yield (
            f"The text is still in {counted(len(learnt), 'learnt example')} of {_named(learnt)}, "
            f"and in older versions. To remove it there too, {_WITH_LEARNT}."
        )
    elif holding.was_learnt:
        yield f"Older versions had learnt the text. To drop them, {_WITH_LEARNT}."
    if queued:
        yield (
            f"The text is in {counted(len(queued), 'unfinished job')}, such as {queued[0]}. To "
            f"remove what they learn, {_WITH_LEARNT}."
        )


def _written(holding: Holding) -> Iterator[str]:
    if own := [found.domain for found in holding.live if not found.learnt]:
        yield (
            f"The text is in your own examples or settings of {_named(own)}, which erasing never "
            "changes. Edit them."
        )
    elif holding.was_written:
        yield (
            "Older versions have the text in your own examples or settings. It goes when they do, "
            "at the latest after HOTROUTE_KEEP_VERSION_DAYS."
        )


def _in_messages(holding: Holding) -> Iterator[str]:
    if holding.versions:
        yield (
            f"The text is in the message of {counted(len(holding.versions), 'version')}, such as "
            f"{holding.versions[-1]}. It goes when that version does."
        )


def _elsewhere(call: Call) -> Iterator[str]:
    if copies := call.tenants.directory.copies_of(call.tenant.record):
        # A router's own key may not learn the names of other routers.
        named = "other routers" if call.caller.router else _named(copies)
        yield f"This router's model was copied to {named}. Erase the text there too."
    yield "Backups and exported files keep what they have."


def _named(names: Sequence[str]) -> str:
    different = list(dict.fromkeys(names))
    more = f" and {len(different) - _MOST_NAMED:,} more" if len(different) > _MOST_NAMED else ""
    return ", ".join(map(excerpt, different[:_MOST_NAMED])) + more

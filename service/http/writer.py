"""Reads a change of domains, refuses at once what its job would refuse, and queues the job."""

import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Response

from hotroute.model.changes.kinds import Write
from hotroute.model.changes.plan import already_exists, check_domain_count, check_limits
from hotroute.model.schema.fields import clean_name
from hotroute.model.schema.limits import STORED
from hotroute.service.http import writes
from hotroute.service.http.children import Children
from hotroute.service.http.context import ChildrenDep, ContextDep, RequestContext, SubmitterDep
from hotroute.service.http.heavy import run_heavy
from hotroute.service.http.parsing import check_values
from hotroute.service.http.submit import Submitter
from hotroute.service.http.terms import Terms, TermsDep
from hotroute.service.http.writes import Kind, PreparedWrite
from hotroute.service.jobs.job import JobRecord

_READ_HERE_BYTES = 1 << 20


@dataclass(frozen=True)
class Writer:
    call: RequestContext
    submitter: Submitter
    children: Children
    terms: Terms

    async def write(self, kind: Kind, name: str = "") -> Response:
        prepared = await self._prepare(kind, name)
        domain = clean_name(name) if name else None
        return await self.submitter.reply(
            lambda: self.terms.on(self._checked(prepared), domain), self.terms.asked
        )

    async def _prepare(self, kind: Kind, name: str) -> PreparedWrite:
        body, limits, policy = self.call.body, self.call.settings, self.submitter.policy
        await run_heavy(check_values, body, limits)
        if len(body) <= _READ_HERE_BYTES:
            return await run_heavy(
                writes.prepare, kind, name, body, limits, policy, self.terms.dry_run
            )
        request = {
            "kind": kind,
            "name": name,
            "dry_run": self.terms.dry_run,
            "policy": policy.model_dump(exclude_unset=True),
        }
        fields, payload = await self.children.run(writes.__name__, request, body, limits)
        return await run_heavy(PreparedWrite.from_child, fields, payload)

    def _checked(self, prepared: PreparedWrite) -> JobRecord:
        job, state, policy = prepared.job, self.submitter.live_state(), self.submitter.policy
        check_domain_count(state, prepared.put, prepared.delete, policy)
        patched = state.domains.get(job.must_exist[0]) if prepared.added_examples else None
        if patched and patched.example_count + prepared.added_examples > policy.max_examples:
            patch = {"policy": policy, "patch": json.loads(job.payload)["patch"]}
            check_limits(state, Write.model_validate(patch, context=STORED))
        for name in prepared.put if prepared.must_be_new else ():
            if name in state.domains:
                raise already_exists(name)
        return job


async def _writer(
    call: ContextDep, submitter: SubmitterDep, children: ChildrenDep, terms: TermsDep
) -> Writer:
    return Writer(call, submitter, children, terms)


WriterDep = Annotated[Writer, Depends(_writer)]

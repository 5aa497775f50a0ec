"""Completing a write's body: descriptions for bare names, and examples that the model writes."""

from collections.abc import Sequence
from typing import Any

from pydantic_core import from_json, to_json
from starlette.concurrency import run_in_threadpool

from hotroute.model.changes.kinds import Patch
from hotroute.model.changes.merge import given_fields
from hotroute.model.changes.plan import already_exists
from hotroute.model.schema.domain import Domain, words_of
from hotroute.model.schema.fields import clean_name, excerpt
from hotroute.model.state.state import State
from hotroute.service.errors import Conflict, Forbidden, Invalid, NotFound
from hotroute.service.llm.writing import write_examples
from hotroute.service.replica.tenant import Tenant

Written = dict[str, list[str]]

_MOST_DOMAINS = 200


def with_names_described(
    body: bytes, is_batch: bool, name: str, state: State, defers: bool
) -> bytes:
    """Where a language model will teach it, a domain may come with only a name.

    The name's words become its description. A bad body is returned as it is, to be refused later.
    """
    try:
        fields = from_json(body or b"{}", allow_inf_nan=False)
    except ValueError:
        return body
    if not (isinstance(fields, dict) and (defers or fields.get("write_examples"))):
        return body
    domains, changed = fields.get("domains") if is_batch else [fields], False
    for domain in domains if isinstance(domains, list) else ():
        is_bare = isinstance(domain, dict) and not (
            domain.get("examples") or domain.get("description")
        )
        if is_bare and isinstance(own := domain.get("name", name), str):
            stored = state.domains.get(clean_name(own)) if fields.get("merge") else None
            domain["description"] = (stored and stored.description) or words_of(own) or own
            changed = True
    return to_json(fields) if changed else body


async def with_examples_written(
    tenant: Tenant, body: bytes, write: dict[str, Any], count: int
) -> tuple[bytes, Written]:
    """The body with the new examples in place of `write_examples`. `write` is what it parsed to."""
    if not tenant.replica.language_model:
        raise Conflict(
            "write_examples needs a language model. Start the service with --llm-url.",
            code="llm_off",
        )
    if not (model := tenant.language_model):
        raise Forbidden("This router may not use the language model. The admin can set its llm.")
    domains = await run_in_threadpool(_as_they_would_be, tenant.live().state, write)
    wanted = [domain for domain in domains if domain.availability != "never"]
    written = await write_examples(model, tenant.name, wanted, count)
    fields, key = from_json(body), "add_examples" if "patch" in write else "examples"
    del fields["write_examples"]
    for given, domain in zip(fields.get("domains", [fields]), domains, strict=False):
        if domain.name in written:
            given[key] = [*given.get(key, ()), *written[domain.name]]
    return to_json(fields), written


def _as_they_would_be(state: State, write: dict[str, Any]) -> Sequence[Domain]:
    """It refuses what would fail after the model has been paid."""
    if patch := write.get("patch"):
        return [_patched(state, patch)]
    given: list[Domain] = write["put"]
    if len(given) > _MOST_DOMAINS:
        raise Invalid(
            f"write_examples takes at most {_MOST_DOMAINS} domains in one write. Send fewer.",
            field="write_examples",
        )
    if merge := write.get("merge"):
        return [_imported(state, domain, appends=merge == "append") for domain in given]
    for domain in () if write.get("replace") else given:
        if domain.name in state.domains:
            raise already_exists(domain.name)
    return given


def _patched(state: State, patch: Patch) -> Domain:
    if patch.name not in state.domains:
        raise NotFound(f"There is no domain {excerpt(patch.name)}. GET /domains lists them.")
    stored = state.domains[patch.name].read(types=False)
    return stored.replaced(
        examples=[*stored.examples, *patch.add_examples],
        description=stored.description if patch.description is None else patch.description,
        availability=patch.availability or stored.availability,
    )


def _imported(state: State, given: Domain, *, appends: bool) -> Domain:
    if given.name not in state.domains:
        return given
    stored = state.domains[given.name].read(types=False)
    domain = stored.replaced(**given_fields(given))
    if appends:
        return domain.replaced(examples=[*stored.examples, *given.examples])
    has_own = not all(example.is_learnt() for example in stored.expanded())
    if has_own and "examples" not in given.model_fields_set and domain.availability != "never":
        raise Invalid(
            f"The written examples would replace those that {excerpt(given.name)} has. "
            'Use "merge": "append", or import --append.',
            field="write_examples",
        )
    return domain

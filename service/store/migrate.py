"""Brings a store that an older release wrote up to the newest format, with every router in it.

Each step is atomic, and does nothing if it was done before. So a process may be killed at any
point, and several may run this together. Versions are never rewritten: each names its parent by a
hash. A backup holds only versions, so restoring an old one needs no more than a migrated store.
"""

import json
import logging
from contextlib import suppress
from typing import Any

from hotroute.model.state.content import FORMAT
from hotroute.service.errors import NewerFormat, RouterNotFound, StoreCorrupt
from hotroute.service.store.base import Store

log = logging.getLogger(__name__)

LOCKED = 3
"""The stamp while a migration is under way. Release 0.1.0 refuses a store above 1, and 0.2.0 one
above 2: it stamped 2 also where its versions have format 3 or 4."""


def migrate(store: Store) -> None:
    """`default` holds the list of routers, so it is locked first, and marked as done last."""
    if store.format() in (0, FORMAT):
        return
    store.raise_format(LOCKED, {})
    names = store.catalog.names()
    for name, record in zip(names, store.catalog.get(names), strict=True):
        if record and (router_id := json.loads(record)["id"]):
            # A router that is erased or damaged must not keep the others from being served.
            with (
                suppress(RouterNotFound, StoreCorrupt, NewerFormat),
                store.of_router(name, router_id) as router,
            ):
                router.raise_format(LOCKED, {})
                _finish(router)
    _finish(store)
    log.info("The store was migrated to format %d. Older releases cannot use it.", FORMAT)


def _finish(store: Store) -> None:
    """Rewrite the router's unfinished jobs and stamp it, in one step."""
    bodies = {}
    for job in store.jobs([job for lane in store.queue().lanes.values() for job in lane]):
        with suppress(StoreCorrupt):  # A job whose payload is damaged fails in its own turn.
            if body := _rewritten(store, job.body):
                bodies[job.id] = body
    store.raise_format(FORMAT, bodies)


def _rewritten(store: Store, body: str) -> str | None:
    """The job with a new payload, or None if this release reads the payload that it has."""
    job = json.loads(body)
    step = job["step"]
    if (rewrite := _REWRITES.get(step["kind"])) is None:
        return None
    old = json.loads(*store.get_blobs([step["payload"]]))
    if (new := rewrite(old)) == old:
        return None
    payload = json.dumps(new | {"format": FORMAT}).encode()
    (step["payload"],), step["size"] = store.put_blobs([payload], use_reserve=True), len(payload)
    return json.dumps(job)


def _feedback(payload: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 queued feedback as a patch that adds one example."""
    if "patch" not in payload:
        return payload
    patch = payload["patch"]
    domain = None if patch.get("create") else patch["name"]  # Only a refusal creates its domain.
    items = [
        {key: example[key] for key in ("utterance", "enabled_domains") if key in example}
        | {"domain": domain, "learn": True}
        for example in patch["add_examples"]
    ]
    return {"policy": payload["policy"], "items": items}


def _later_step_of_rebuild(payload: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 also stamped the request that such a step holds."""
    request = {key: value for key, value in payload["rebuild"].items() if key != "format"}
    return payload | {"rebuild": request}


_REWRITES = {
    "feedback": _feedback,
    "install": _later_step_of_rebuild,
    "rebuild_experts": _later_step_of_rebuild,
}

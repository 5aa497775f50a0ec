"""Routers and keys as the API shows them. Describing a router does not load it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from hotroute.service.errors import RouterNotFound, StoreCorrupt
from hotroute.service.history.log import History
from hotroute.service.replica.tenants import Routers
from hotroute.service.routers.record import RouterRecord, StoredKey
from hotroute.service.store import Store

_SETTINGS: dict[str, Any] = {
    "encoder": None,
    "recipe": None,
    "refusal_rate": None,
    "early_exit": None,
    "traffic_days": None,
    "locale": None,
    "timezone": None,
}


def describe(
    routers: Routers, names: Sequence[str], *, counts: bool = True
) -> list[dict[str, Any]]:
    """One that is erased meanwhile is left out."""
    directory, found = routers.directory, []
    uses = directory.catalog.marks("used", names)
    for record, used in zip(directory.find(names), uses, strict=True):
        if record is None:
            continue
        fields: dict[str, Any] = {
            "name": record.name,
            "created_at": record.created_at if record.id else None,
            "last_used_at": _last_use(routers, record, used / 1e6),
            **_SETTINGS | {"limits": {}} | record.settings,
            "keys": len(record.keys),
        }
        with suppress(RouterNotFound), directory.store_of(record) as store:
            found.append(fields | _counts(store) if counts else fields)
    return found


def describe_key(key: StoredKey) -> dict[str, Any]:
    return key.model_dump(include={"id", "role", "created_at"})


def _last_use(routers: Routers, record: RouterRecord, reported: float) -> datetime | None:
    here = routers.loaded.get(record.name) if record.id else routers.default
    if here and here.used_at:
        reported = max(reported, time.time() - (time.monotonic() - here.used_at))
    return datetime.fromtimestamp(round(reported), UTC) if reported else None


def _counts(store: Store) -> dict[str, Any]:
    traffic = sum(totals.size for totals in store.streams.status().totals.values())
    counts = {
        "bytes": store.blob_bytes() + traffic,
        "queued_jobs": sum(map(len, store.queue().lanes.values())),
    }
    with suppress(StoreCorrupt):  # One damaged router must not hide the list.
        newest = History(store).latest()
        examples = [note["example_count"] for note in newest.content.notes.values()]
        counts |= {"model_version": newest.version, "domains": len(examples)}
        counts["examples"] = sum(examples)
    return counts

"""A version of the model, as the names of its blobs, and the two forms in which it is stored.

A record is the difference from the version before. A checkpoint is the whole version.
"""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import filterfalse
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json, to_jsonable_python

from hotroute.model.runtime.mappings import not_shared
from hotroute.model.state.content import FORMAT, Content
from hotroute.service.errors import StoreCorrupt
from hotroute.service.store.base import LogEntry, blob_hash, newer_format

V = TypeVar("V")
M = TypeVar("M", bound=BaseModel)

Parts = dict[str, str]


@dataclass(frozen=True)
class Manifest:
    store_id: str
    version: int
    digest: str
    """The hash of this version's record, which holds its parent's. After a failover, two
    versions can have one number, but never one digest."""
    created_at: datetime
    content: Content


# A store gets its id with its first version, so any store continues this one.
EMPTY = Manifest("", 0, "", datetime.fromtimestamp(0, UTC), Content())


class Edit(BaseModel, Generic[V]):
    put: dict[str, V] = {}
    drop: list[str] = []
    order: list[str] | None = None
    """All keys, if they are not in the old order with the new ones last."""

    def apply(self, target: dict[str, V]) -> None:
        for key in self.drop:
            del target[key]
        target.update(self.put)
        for key in self.order or ():
            target[key] = target.pop(key)


class Delta(BaseModel):
    base: Edit[str] = Edit[str]()
    domains: Edit[Parts] = Edit[Parts]()
    notes: Edit[Any] = Edit[Any]()
    shared: Edit[Any] = Edit[Any]()

    def blobs(self) -> set[str]:
        return Content(self.base.put, self.domains.put).blobs()


class Record(BaseModel):
    format: int
    store_id: str
    version: int
    parent: str
    created_at: datetime
    change: dict[str, Any]
    delta: Delta


class Checkpoint(BaseModel):
    format: int
    store_id: str
    version: int
    digest: str
    created_at: datetime
    base: Parts
    domains: dict[str, Parts]
    notes: dict[str, Any]
    shared: dict[str, Any]


def diff(old: Content, new: Content) -> Delta | None:
    edits = {n: _edit(getattr(old, n), getattr(new, n), n == "domains") for n in Delta.model_fields}
    delta = Delta.model_validate(edits)
    return None if delta == Delta() else delta


def _edit(old: Mapping[str, Any], new: Mapping[str, Any], ordered: bool) -> dict[str, Any]:
    put = {}
    for key in not_shared(old, new):
        # Compared as it will be read back, where a tuple has become a list.
        stored = to_jsonable_python(new[key], inf_nan_mode="null", fallback=dict)
        if key not in old or old[key] != stored:
            put[key] = stored
    edit: dict[str, Any] = {"put": put, "drop": list(filterfalse(new.__contains__, old))}
    if ordered and list(new) != [*filter(new.__contains__, old), *(k for k in put if k not in old)]:
        edit["order"] = list(new)
    return edit


def write_record(parent: Manifest, delta: Delta, change: dict[str, Any]) -> LogEntry:
    record = Record(
        format=FORMAT,
        store_id=parent.store_id or uuid.uuid4().hex,
        version=parent.version + 1,
        parent=parent.digest,
        created_at=datetime.now(UTC),
        change=change,
        delta=delta,
    )
    text = record.model_dump_json(exclude_defaults=True)
    return LogEntry(record.version, blob_hash(text.encode()), text)


def read_record(entry: LogEntry) -> Record:
    data = entry.record.encode()
    if blob_hash(data) != entry.digest:
        raise damaged(entry.version)
    return _parse(Record, data, entry.version)


def write_checkpoint(manifest: Manifest) -> bytes:
    fields = {**vars(manifest), **vars(manifest.content), "format": FORMAT}
    return Checkpoint.model_validate(fields).model_dump_json().encode()


def read_checkpoint(blob: bytes, version: int) -> Manifest:
    whole = _parse(Checkpoint, blob, version)
    content = Content(whole.base, whole.domains, whole.notes, whole.shared)
    return Manifest(whole.store_id, whole.version, whole.digest, whole.created_at, content)


def replay(start: Manifest, entries: list[LogEntry]) -> Manifest:
    """The version that these entries lead to. It shares every unchanged value with `start`."""
    if not entries:
        return start
    maps = {name: dict(getattr(start.content, name)) for name in Delta.model_fields}
    digest = start.digest
    for entry in entries:
        record = read_record(entry)
        if record.parent != digest or record.version != entry.version:
            raise damaged(entry.version)
        for name, edit in record.delta:
            edit.apply(maps[name])
        digest = entry.digest
    return Manifest(record.store_id, record.version, digest, record.created_at, Content(**maps))


def damaged(version: int) -> StoreCorrupt:
    return StoreCorrupt(
        f"The record of version {version} is missing or fails its checksum. Restore a backup."
    )


def _parse(model: type[M], data: bytes, version: int) -> M:
    try:
        fields = from_json(data)
        if fields["format"] > FORMAT:
            raise newer_format(f"Version {version}", fields["format"])
        return model.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise damaged(version) from None

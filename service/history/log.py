"""Reads versions from the log, and prepares the next one."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hotroute.model.state.content import Content
from hotroute.service.errors import Gone, NotFound, StoreCorrupt, StoreMismatch
from hotroute.service.history import records
from hotroute.service.history.manifest import EMPTY, Manifest
from hotroute.service.store.base import Entry, Head, Store, blob_hash

V = TypeVar("V")

CHECKPOINT_EVERY = 100
PAGE = 100


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    def latest(self, known: Manifest | None = None) -> Manifest:
        """The newest version: `known` itself if that is it, else sharing what is unchanged.

        After a failover it may be older than `known`, or have its number and other content.
        Raises `StoreMismatch` if the store is empty, or is not the one that `known` came from.
        """
        known = known or EMPTY
        head = self._store.head()
        while True:
            try:
                return self._catch_up(known, head)
            except StoreCorrupt:
                # Clean-up may have cut the log while it was being read.
                before, head = head, self._store.head()
                if head.first == before.first:
                    raise

    def has_lost(self, known: Manifest) -> bool:
        """Whether the log has stepped back to before this version. Raises as `latest` does."""
        head = self._store.head()
        if not known.version or head.digest == known.digest:
            return False
        if any(e.digest == known.digest for e in self.entries(known.version, known.version)):
            return False
        newest = self.newest_record(head)
        if newest is None or newest.store_id != known.store_id:
            raise _mismatch(known, head)
        return known.version >= self._store.head().first

    def newest_record(self, head: Head) -> records.Record | None:
        """None in an empty log."""
        if not head.version:
            return None
        return records.read_record(*self.all_entries(head.version, head.version))

    def at(self, version: int) -> Manifest:
        head = self._store.head()
        while True:
            if not 1 <= version <= head.version:
                raise NotFound(f"There is no version {version}. The newest is {head.version}.")
            if version < head.first:
                raise Gone(f"Version {version} was cleaned up. The oldest kept is {head.first}.")
            try:
                return self._from_checkpoint(version)
            except StoreCorrupt:
                before, head = head, self._store.head()
                if head.first == before.first:
                    raise

    def versions(self, limit: int = 100) -> list[dict[str, Any]]:
        """Newest first. A version whose record is damaged is left out."""
        head = self._store.head()
        listed = []
        for entry in self.entries(max(head.first, head.version - limit + 1), head.version):
            with suppress(StoreCorrupt):
                record = records.read_record(entry)
                listed.append(record.model_dump(include={"version", "created_at", "change"}))
        return listed[::-1]

    def entries(self, first: int, last: int) -> Iterator[Entry]:
        for start in range(first, last + 1, PAGE):
            yield from self._store.entries(start, min(start + PAGE - 1, last))

    def _catch_up(self, known: Manifest, head: Head) -> Manifest:
        if head.digest == known.digest:
            return known
        if not head.version:
            raise _mismatch(known, head)
        after = known.version if known.version < head.version else 0
        if after and after + 1 >= head.first:
            with suppress(StoreCorrupt):
                entries = self.all_entries(after + 1, head.version)
                if records.read_record(entries[0]).parent == known.digest:
                    return records.replay(known, entries)
                after = 0
        found = self._from_checkpoint(head.version, after)
        if known.version and found.store_id != known.store_id:
            raise _mismatch(known, head)
        return replace(found, content=_sharing(found.content, known.content))

    def _from_checkpoint(self, version: int, after: int = 0) -> Manifest:
        """Try the newest checkpoint first, and older ones if that is damaged."""
        error = records.damaged(after + 1)
        for start, name in sorted(self._store.checkpoints().items(), reverse=True):
            if after < start <= version:
                try:
                    whole = records.read_checkpoint(self._store.get_blobs([name])[0], start)
                    return records.replay(whole, self.all_entries(start + 1, version))
                except StoreCorrupt as found:
                    error = found
        raise error

    def all_entries(self, first: int, last: int) -> list[Entry]:
        entries = list(self.entries(first, last))
        if missing := set(range(first, last + 1)) - {entry.version for entry in entries}:
            raise records.damaged(min(missing))
        return entries


@dataclass(frozen=True)
class PendingCommit:
    """A version that is ready to be committed."""

    entry: Entry
    blobs: list[bytes]
    needs: set[str]


def prepare_commit(
    parent: Manifest, content: Content, change: dict[str, Any], checkpoint: bool = False
) -> PendingCommit | None:
    """None if the content is the parent's."""
    delta = records.diff(parent.content, content)
    if delta is None:
        return None
    entry = records.write_record(parent, delta, change)
    due = entry.version == 1 or entry.version % CHECKPOINT_EVERY == 0
    if not (checkpoint or due or delta.base.put or delta.base.drop):
        return PendingCommit(entry, [], delta.blobs())
    whole = records.write_checkpoint(records.replay(parent, [entry]))
    entry = replace(entry, checkpoint=blob_hash(whole))
    return PendingCommit(entry, [whole], delta.blobs() | {entry.checkpoint})


def _sharing(new: Content, old: Content) -> Content:
    return replace(
        new, domains=_reuse(new.domains, old.domains), notes=_reuse(new.notes, old.notes)
    )


def _reuse(new: Mapping[str, V], old: Mapping[str, V]) -> dict[str, V]:
    return {key: old[key] if key in old and old[key] == new[key] else new[key] for key in new}


def _mismatch(known: Manifest, head: Head) -> StoreMismatch:
    return StoreMismatch(
        f"The store, at version {head.version}, does not continue version {known.version}, which "
        "is loaded here: it was flushed or replaced. Restore a backup into it, or "
        "restart this process to accept what it now holds."
    )

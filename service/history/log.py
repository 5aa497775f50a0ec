"""The log of versions: reading them, preparing the next one, and dropping old ones."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hotroute.model.state.content import Content
from hotroute.service.errors import Gone, NotFound, StoreCorrupt, StoreMismatch
from hotroute.service.history.manifest import (
    EMPTY,
    Delta,
    Manifest,
    Record,
    damaged,
    diff,
    read_checkpoint,
    read_record,
    replay,
    write_checkpoint,
    write_record,
)
from hotroute.service.store.base import Head, LogEntry, Store, blob_hash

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
        return self.read_whole(lambda head: self._catch_up(known or EMPTY, head))

    def has_lost(self, known: Manifest) -> bool:
        """Whether the log has stepped back to before this version. Raises as `latest` does."""
        head = self._store.head()
        if not known.version or head.digest == known.digest:
            return False
        if any(e.digest == known.digest for e in self.entries(known.version, known.version)):
            return False
        newest = self._store.entries(head.version, head.version)
        if not newest or read_record(newest[0]).store_id != known.store_id:
            raise _mismatch(known, head)
        return known.version >= self._store.head().first

    def at(self, version: int) -> Manifest:
        def read(head: Head) -> Manifest:
            if not 1 <= version <= head.version:
                raise NotFound(f"There is no version {version}. The newest is {head.version}.")
            if version < head.first:
                raise Gone(f"Version {version} was cleaned up. The oldest kept is {head.first}.")
            return self._from_checkpoint(version)

        return self.read_whole(read)

    def read_whole(self, read: Callable[[Head], V]) -> V:
        """Run `read` again if it fails because clean-up has cut the log under it."""
        head = self._store.head()
        while True:
            try:
                return read(head)
            except (Gone, StoreCorrupt):
                before, head = head, self._store.head()
                if head.first == before.first:
                    raise

    def versions(self, limit: int = 100) -> list[dict[str, Any]]:
        """Newest first."""
        head = self._store.head()
        found = self.records(max(head.first, head.version - limit + 1), head.version)
        rows = [record.model_dump(include={"version", "created_at", "change"}) for record in found]
        for row in rows:
            row |= {key: row["change"].pop(key, None) for key in ("message", "author")}
        return rows[::-1]

    def records(self, first: int, last: int, containing: str = "") -> Iterator[Record]:
        """Those that are not damaged. One whose JSON lacks `containing` is not even parsed."""
        for entry in self.entries(first, last):
            if containing in entry.record:
                with suppress(StoreCorrupt):
                    yield read_record(entry)

    def deltas(self) -> list[Delta]:
        """What each retained version adds, the oldest as a whole. Raises rather than miss one."""
        if not (head := self._store.head()).version:
            return []
        oldest = diff(Content(), self.at(head.first).content) or Delta()
        later = self.all_entries(head.first + 1, head.version)
        return [oldest, *(read_record(entry).delta for entry in later)]

    def blobs(self) -> set[str]:
        """Every blob that a retained version names."""
        named = [delta.blobs() for delta in self.deltas()]
        return set(self._store.checkpoints().values()).union(*named)

    def cut(self, keep: int, before: float, spare: int) -> int:
        """Drop the versions that are not among the newest `keep`, or were replaced before `before`.

        The newest version stays, and so does every one from `spare` on. Gives how many went.
        """
        head = self._store.head()

        def is_recent(version: int) -> bool:
            entries = self._store.entries(version, version)
            return all(read_record(entry).created_at.timestamp() >= before for entry in entries)

        oldest = max(head.first, min(head.version - keep + 1, head.version))
        replacements = range(oldest + 1, head.version + 1)
        return self.cut_before(min(oldest + bisect_left(replacements, True, key=is_recent), spare))

    def cut_before(self, first: int) -> int:
        """Drop every version before this one, and say how many. During a backup, none goes."""
        if first <= (head := self._store.head()).first:
            return 0
        (whole,) = self._store.put_blobs([write_checkpoint(self.at(first))], use_reserve=True)
        cut = any(self._store.cut(replace(e, checkpoint=whole)) for e in self.entries(first, first))
        return first - head.first if cut else 0

    def entries(self, first: int, last: int) -> Iterator[LogEntry]:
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
                if read_record(entries[0]).parent == known.digest:
                    return replay(known, entries)
                after = 0
        found = self._from_checkpoint(head.version, after)
        if known.version and found.store_id != known.store_id:
            raise _mismatch(known, head)
        domains = _reuse(found.content.domains, known.content.domains)
        notes = _reuse(found.content.notes, known.content.notes)
        return replace(found, content=replace(found.content, domains=domains, notes=notes))

    def _from_checkpoint(self, version: int, after: int = 0) -> Manifest:
        """Try the newest checkpoint first, and older ones if that is damaged."""
        error = damaged(after + 1)
        for start, name in sorted(self._store.checkpoints().items(), reverse=True):
            if after < start <= version:
                try:
                    whole = read_checkpoint(self._store.get_blobs([name])[0], start)
                    return replay(whole, self.all_entries(start + 1, version))
                except StoreCorrupt as found:
                    error = found
        raise error

    def all_entries(self, first: int, last: int) -> list[LogEntry]:
        entries = list(self.entries(first, last))
        if missing := set(range(first, last + 1)) - {entry.version for entry in entries}:
            raise damaged(min(missing))
        return entries


@dataclass(frozen=True)
class PendingCommit:
    """A version that is ready to be committed."""

    entry: LogEntry
    blobs: list[bytes]
    needs: set[str]


def prepare_commit(
    parent: Manifest, content: Content, change: dict[str, Any], checkpoint: bool = False
) -> PendingCommit | None:
    """None if the content is the parent's."""
    delta = diff(parent.content, content)
    if delta is None:
        return None
    entry = write_record(parent, delta, change)
    due = entry.version == 1 or entry.version % CHECKPOINT_EVERY == 0
    if not (checkpoint or due or delta.base.put or delta.base.drop):
        return PendingCommit(entry, [], delta.blobs())
    whole = write_checkpoint(replay(parent, [entry]))
    entry = replace(entry, checkpoint=blob_hash(whole))
    return PendingCommit(entry, [whole], delta.blobs() | {entry.checkpoint})


def _reuse(new: Mapping[str, V], old: Mapping[str, V]) -> dict[str, V]:
    return {key: old[key] if key in old and old[key] == new[key] else new[key] for key in new}


def _mismatch(known: Manifest, head: Head) -> StoreMismatch:
    return StoreMismatch(
        f"The store, at version {head.version}, does not continue version {known.version}, which "
        "is loaded here: it was flushed or replaced. Restore a backup into it, or "
        "restart this process to accept what it now holds."
    )

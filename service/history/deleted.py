"""Finds deleted domains in the versions that are retained."""

from collections.abc import Collection
from contextlib import suppress

from hotroute.model.state.content import Entry, Note
from hotroute.service.errors import Gone, StoreCorrupt
from hotroute.service.history import records
from hotroute.service.history.log import History
from hotroute.service.store.base import Store

_MOVING = ("patch", "merge", "feedback", "erase")
"""These drop a name only once its examples have moved, as in a rename, or were erased."""

Deleted = dict[str, tuple[Entry, Note]]


def deleted_domains(store: Store, names: Collection[str], version: int) -> Deleted:
    """Those of `names` that a retained version held, and every domain deleted after one of them.

    Each is as it was just before its last delete. They are in the order of those deletes.
    """
    history = History(store)
    while names:
        first = store.head().first
        try:
            start = _earliest_delete(history, names, first, version)
            return {} if start is None else _deleted_from(history, start, version)
        except (Gone, StoreCorrupt):
            if store.head().first == first:  # Otherwise clean-up cut the log meanwhile.
                raise
    return {}


def _earliest_delete(history: History, names: Collection[str], first: int, last: int) -> int | None:
    """Most records delete nothing, and those are not parsed."""
    last_delete: dict[str, int] = {}
    for entry in history.entries(max(first, 1) + 1, last):
        if '"drop":' in entry.record:
            with suppress(StoreCorrupt):
                dropped = records.read_record(entry).delta.domains.drop
                last_delete |= {name: entry.version for name in dropped if name in names}
    return min(last_delete.values(), default=None)


def _deleted_from(history: History, start: int, last: int) -> Deleted:
    content, deleted = history.at(start - 1).content, Deleted()
    entries, notes = {name: dict(e) for name, e in content.domains.items()}, dict(content.notes)
    for entry in history.all_entries(start, last):
        record = records.read_record(entry)
        delta = record.delta
        if record.change.get("kind") not in _MOVING:
            deleted |= {name: (entries[name], notes[name]) for name in delta.domains.drop}
        for name in deleted.keys() & delta.domains.put.keys():
            del deleted[name]
        delta.domains.apply(entries)
        delta.notes.apply(notes)
    return deleted

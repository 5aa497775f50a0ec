"""Finds deleted domains in the versions that are retained."""

from collections.abc import Collection

from hotroute.model.state.content import Entry, Note
from hotroute.service.history.log import History
from hotroute.service.history.manifest import read_record
from hotroute.service.store.base import Head, Store

_MOVING = ("patch", "merge", "feedback", "erase", "llm", "forget_llm")
"""These drop a name only once its examples have moved, as in a rename, or were erased."""

Deleted = dict[str, tuple[Entry, Note]]


def deleted_domains(store: Store, names: Collection[str], version: int) -> Deleted:
    """Those of `names` that a retained version held, and every domain deleted after one of them.

    Each is as it was just before its last delete. They are in the order of those deletes.
    """
    history = History(store)

    def read(head: Head) -> Deleted:
        deleting = history.records(max(head.first, 1) + 1, version, containing='"drop":')
        last = {name: r.version for r in deleting for name in r.delta.domains.drop if name in names}
        return _deleted_from(history, min(last.values()), version) if last else {}

    return history.read_whole(read) if names else {}


def _deleted_from(history: History, start: int, last: int) -> Deleted:
    content, deleted = history.at(start - 1).content, Deleted()
    entries, notes = {name: dict(e) for name, e in content.domains.items()}, dict(content.notes)
    for entry in history.all_entries(start, last):
        record = read_record(entry)
        delta = record.delta
        if record.change.get("kind") not in _MOVING:
            deleted |= {name: (entries[name], notes[name]) for name in delta.domains.drop}
        for name in deleted.keys() & delta.domains.put.keys():
            del deleted[name]
        delta.domains.apply(entries)
        delta.notes.apply(notes)
    return deleted

"""Cuts old versions from the log, and lists the blobs that the rest still need."""

from bisect import bisect_left
from dataclasses import replace

from hotroute.service.history import records
from hotroute.service.history.log import History
from hotroute.service.store.base import Store


def cut_log(store: Store, keep: int, before: float, spare: int) -> int:
    """Drop versions past the newest `keep`, or replaced before that moment; say how many.

    The newest version stays, and so does every one from `spare` on.
    """
    head = store.head()

    def is_recent(version: int) -> bool:
        return all(
            records.read_record(entry).created_at.timestamp() >= before
            for entry in store.entries(version, version)
        )

    oldest = max(head.first, min(head.version - keep + 1, head.version))
    replacements = range(oldest + 1, head.version + 1)
    first = min(oldest + bisect_left(replacements, True, key=is_recent), spare)
    return cut_before(store, first)


def cut_before(store: Store, first: int) -> int:
    """Drop every version before this one, and say how many. During a backup, none goes."""
    if first <= (head := store.head()).first:
        return 0
    whole = records.write_checkpoint(History(store).at(first))
    (checkpoint,) = store.put_blobs([whole], use_reserve=True)
    cut = any(store.cut(replace(e, checkpoint=checkpoint)) for e in store.entries(first, first))
    return first - head.first if cut else 0


def blobs_in_log(store: Store) -> set[str]:
    """Every blob that a retained version names. Raises rather than miss one."""
    head = store.head()
    if head.version == 0:
        return set()
    history = History(store)
    names = history.at(head.first).content.blobs() | set(store.checkpoints().values())
    for entry in history.all_entries(head.first + 1, head.version):
        names |= records.read_record(entry).delta.blobs()
    return names

"""Keeps older releases away from a store that is about to hold what they cannot read."""

from contextlib import suppress

from hotroute.model.state.content import FORMAT
from hotroute.service.errors import StoreCorrupt
from hotroute.service.history.log import History
from hotroute.service.store.base import Store


def lock_out_older_releases(store: Store) -> None:
    """Call this before writing a version, a checkpoint or a job.

    An older worker would take jobs and fail them. After this it takes none, and they wait for a
    newer worker. A log that ends in this release's format has been stamped already.
    """
    with suppress(StoreCorrupt):
        newest = History(store).newest_record(store.head())
        if newest is None or newest.format < FORMAT:
            store.raise_format()

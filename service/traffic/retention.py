"""How long traffic is kept. A worker is not given `--traffic-days`, so the store tells it."""

from hotroute.service.errors import StoreError
from hotroute.service.settings import Settings
from hotroute.service.store import Store
from hotroute.service.traffic.records import DAY


def announce_days(store: Store, service: Settings) -> bool:
    """A replica notes the service's setting as the age of a stream that holds no batch.

    0 is not noted: it is the default, so a restart that forgot the flag would erase the log.
    Returns False if it must be tried again.
    """
    try:
        if service.traffic_days:
            store.streams.keep_for("service", service.traffic_days * DAY)
    except StoreError:
        return False
    return True


def announced_days(store: Store) -> float:
    """0 if no replica has had the log on."""
    return store.streams.status().totals["service"].seconds / DAY

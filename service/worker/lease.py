"""Keeps a lease alive while its job runs."""

import threading
from contextlib import suppress
from typing import Self

from hotroute.service.errors import RouterNotFound, StoreError
from hotroute.service.store.base import Lease, Store
from hotroute.service.worker.task import Interrupted

RENEWALS_PER_LEASE = 5


class Renewal:
    def __init__(self, store: Store, lease: Lease, seconds: float, stop: threading.Event) -> None:
        self._store = store
        self._lease = lease
        self._seconds = seconds
        self._stop = stop
        self._done = threading.Event()
        self._lost = threading.Event()
        self.share = 0.0

    def __enter__(self) -> Self:
        threading.Thread(target=self._renew, name="lease", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def progress(self, share: float) -> None:
        self.share = max(self.share, min(float(share), 1.0))
        self.check()

    def check(self) -> None:
        if self._lost.is_set() or self._stop.is_set():
            raise Interrupted

    def _renew(self) -> None:
        while not self._done.wait(self._seconds / RENEWALS_PER_LEASE):
            # The job goes on through an outage. Its commit checks the lease again.
            with suppress(StoreError):
                if not self._renewed():
                    self._lost.set()
                    # This worker is alive, so the try is refunded without waiting for the handler.
                    self._store.release(self._lease)
                    return

    def _renewed(self) -> bool:
        with suppress(RouterNotFound):
            return self._store.renew(self._lease, self._seconds, self.share)
        return False

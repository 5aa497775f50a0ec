"""One thread watches the store, and wakes every thread that waits for a change."""

import threading
from collections.abc import Callable, Iterator

from hotroute.service.errors import StoreError

RETRY_SECONDS = 0.25


class Wakeup:
    def __init__(self, watch: Callable[[], Iterator[bool]]) -> None:
        self._watch = watch
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._mark = 0
        self._thread: threading.Thread | None = None

    def wait(self, timeout: float, since: int | None) -> int:
        with self._changed:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="store-watch", daemon=True)
                self._thread.start()
            seen = self._mark if since is None else since
            self._changed.wait_for(lambda: self._mark != seen, timeout)
            return self._mark

    def notify(self) -> None:
        with self._changed:
            self._mark += 1
            self._changed.notify_all()

    def close(self) -> None:
        self._closed.set()
        self.notify()
        if self._thread is not None:
            self._thread.join(timeout=1)

    def _run(self) -> None:
        while not self._closed.is_set():
            try:
                for changed in self._watch():
                    if self._closed.is_set():
                        return
                    if changed:
                        self.notify()
            except StoreError:
                # Waiting threads time out, and get the error from their next call to the store.
                self._closed.wait(RETRY_SECONDS)

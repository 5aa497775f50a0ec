"""Sharing a few cores among the threads that encode."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


class Cores:
    """A caller works on its own thread, and takes helpers only for cores that are idle.

    Helpers last for one call. So they have their caller's priority, which a thread inherits on
    Linux, and a retired encoder leaves no thread behind.
    """

    def __init__(self, count: int) -> None:
        self._idle = count
        self._lock = threading.Lock()

    def each(self, task: Callable[[Item], None], items: Sequence[Item]) -> None:
        waiting = list(items)

        def work(*, helping: bool) -> None:
            try:
                while not (helping and self._idle < 0):  # A new caller wants this core.
                    with self._lock:
                        if not waiting:
                            return
                        item = waiting.pop()
                    task(item)
            finally:
                with self._lock:
                    self._idle += 1

        with self._lock:
            helpers = max(0, min(self._idle, len(items)) - 1)
            self._idle -= 1 + helpers
        if not helpers:
            return work(helping=False)
        with ThreadPoolExecutor(helpers, "encoder") as pool:
            helped = [pool.submit(work, helping=True) for _ in range(helpers)]
            work(helping=False)
        for future in helped:
            future.result()
        return None

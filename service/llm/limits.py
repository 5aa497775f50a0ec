"""What decides whether a call starts: its turn, the budget, and recent failures.

Only the event loop uses these.
"""

import asyncio
import math
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager

_MINUTE = 60.0
_OPEN_TO_ALL = 0.9  # Of the budget. The rest is kept for routers that are under an even share.
_FIRST_PAUSE, _LONGEST_PAUSE = 1.0, 30.0


class Turns:
    """At most `most` calls run at once. The others wait in lines that take turns."""

    def __init__(self, most: int) -> None:
        self._free = most
        self._lines: dict[Hashable, dict[asyncio.Future[None], None]] = {}

    @asynccontextmanager
    async def turn(self, line: Hashable) -> AsyncIterator[None]:
        if self._free:
            self._free -= 1
        else:
            await self._wait(line)
        try:
            yield
        finally:
            self._pass_on()

    async def _wait(self, line: Hashable) -> None:
        called = asyncio.get_running_loop().create_future()
        self._lines.setdefault(line, {})[called] = None
        try:
            await called
        except asyncio.CancelledError:
            if not called.cancelled():
                self._pass_on()
            elif called in self._lines.get(line, ()):
                del self._lines[line][called]
                if not self._lines[line]:
                    del self._lines[line]
            raise

    def _pass_on(self) -> None:
        while self._lines:
            line = next(iter(self._lines))
            waiting = self._lines.pop(line)
            del waiting[called := next(iter(waiting))]
            if waiting:
                self._lines[line] = waiting  # At the back.
            if not called.done():
                called.set_result(None)
                return
        self._free += 1


class CallBudget:
    """At most `most` calls in any minute."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._calls, self._used = deque[tuple[float, str]](), Counter[str]()
        self._asked_at: dict[str, float] = {}
        """The routers that asked in the last minute, in the order of their last request."""

    def take(self, router: str, now: float) -> bool:
        self._asked_at.pop(router, None)
        self._asked_at[router] = now
        while self._asked_at[oldest := next(iter(self._asked_at))] <= now - _MINUTE:
            del self._asked_at[oldest]
        while self._calls and self._calls[0][0] <= now - _MINUTE:
            self._used[oldest := self._calls.popleft()[1]] -= 1
            if not self._used[oldest]:
                del self._used[oldest]
        is_greedy = self._used[router] >= self._most / len(self._asked_at)
        if len(self._calls) >= (math.floor(_OPEN_TO_ALL * self._most) if is_greedy else self._most):
            return False
        self._calls.append((now, router))
        self._used[router] += 1
        return True


class Breaker:
    """After `patience` failures in a row, it lets one call through at growing intervals."""

    def __init__(self, patience: int) -> None:
        self._patience, self._failures = patience, 0
        self._pause, self._probe_at, self._told_to_wait_until = _FIRST_PAUSE, 0.0, 0.0

    def is_paused(self) -> bool:
        probe_at = self._probe_at if self._failures >= self._patience else 0
        return time.monotonic() < max(probe_at, self._told_to_wait_until)

    def start(self) -> None:
        if self._failures >= self._patience:
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            self._probe_at = time.monotonic() + self._pause

    def succeed(self) -> None:
        self._failures, self._pause = 0, _FIRST_PAUSE

    def fail(self, retry_after: float = 0) -> None:
        now = time.monotonic()
        self._failures, self._probe_at = self._failures + 1, now + self._pause
        self._told_to_wait_until = max(self._told_to_wait_until, now + retry_after)

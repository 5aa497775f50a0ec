"""Every call to the language model: its deadline, its limits, its count and its log line."""

import asyncio
import logging
import math
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeVar

from hotroute.service.llm.chat import Chat, Prompt
from hotroute.service.llm.errors import CallFailed
from hotroute.service.llm.limits import Breaker, CallBudget, Turns
from hotroute.service.settings import Settings

log = logging.getLogger(__name__)

T = TypeVar("T")

_OUTAGES_IN_A_ROW = 5
_BAD_REPLIES_IN_A_ROW = 20
_LOG_SECONDS = 30.0
_DRAIN_SECONDS = 5.0


class Asker(NamedTuple):
    router: str = ""
    bulk: bool = False
    """Bulk calls wait in a line of their own, so that a single request is not behind them."""


class Calls:
    def __init__(self, settings: Settings) -> None:
        self.counts = Counter[str]()
        """By outcome: `answered`, or a `Failure`."""
        self._chat, self._turns = Chat(settings), Turns(settings.llm_calls_in_flight)
        self._budget = CallBudget(most) if (most := settings.llm_calls_per_minute) else None
        self._server = Breaker(_OUTAGES_IN_A_ROW)
        self._failing: dict[str, Breaker] = {}
        """By router. Its own texts may cause bad replies, so they pause no other router."""
        self._deadlines, self._draining = set[asyncio.Timeout](), False
        self._logged_at: dict[str, float] = {}

    async def ask(
        self,
        asker: Asker,
        seconds: float,
        prompt: Callable[[], Awaitable[Prompt]],
        read: Callable[[object], T],
    ) -> T:
        """`seconds` include the wait for a turn. `read` raises `CallFailed` for a bad value."""
        try:
            answer = await self._within(asker, seconds, prompt, read)
        except CallFailed as failure:
            self.count(failure)
            if failure.is_outage:
                self._server.fail(failure.retry_after)
            elif failure.outcome in ("bad_reply", "error"):
                self._server.succeed()
                self._failing.setdefault(asker.router, Breaker(_BAD_REPLIES_IN_A_ROW)).fail()
            raise
        self.counts["answered"] += 1
        self._server.succeed()
        self._failing.pop(asker.router, None)
        return answer

    def count(self, failure: CallFailed, calls: int = 1) -> None:
        """Each outcome is logged at most twice a minute."""
        outcome, now = failure.outcome, time.monotonic()
        self.counts[outcome] += calls
        if now > self._logged_at.get(outcome, -math.inf) + _LOG_SECONDS:
            self._logged_at[outcome] = now
            fields = {"outcome": outcome, "so_far": self.counts[outcome]}
            log.warning("The language model gave no answer. %s", failure, extra=fields)

    def drain(self) -> None:
        """Start no more calls, and give those that have started a little time to end."""
        self._draining, last = True, asyncio.get_running_loop().time() + _DRAIN_SECONDS
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(min(last, deadline.when() or last))

    async def close(self) -> None:
        await self._chat.close()

    async def _within(
        self,
        asker: Asker,
        seconds: float,
        prompt: Callable[[], Awaitable[Prompt]],
        read: Callable[[object], T],
    ) -> T:
        self._check_not_paused(asker.router)
        deadline, sent_at = asyncio.timeout(seconds), math.inf
        self._deadlines.add(deadline)
        try:
            async with deadline, self._turns.turn(asker):
                self._start(asker.router)
                made, sent_at = await prompt(), time.monotonic()
                return read(await self._chat.complete(made))
        except TimeoutError:
            if time.monotonic() - sent_at < seconds / 2:
                remedy = "Raise --llm-timeout or HOTROUTE_LLM_CALLS_IN_FLIGHT."
                raise CallFailed("busy", f"The call waited too long to start. {remedy}") from None
            raise CallFailed("timeout", f"It took over {seconds:g} s.", is_outage=True) from None
        except CallFailed:
            raise
        except Exception as error:  # A request must still get its local answer.
            raise CallFailed("error", f"The call raised {type(error).__name__}.") from error
        finally:
            self._deadlines.discard(deadline)

    def _check_not_paused(self, router: str) -> None:
        if self._draining:
            raise CallFailed("paused", "The service is shutting down.")
        if any(breaker.is_paused() for breaker in self._breakers(router)):
            raise CallFailed("paused", "Calls are paused, since the last ones failed.")

    def _start(self, router: str) -> None:
        self._check_not_paused(router)
        if self._budget and not self._budget.take(router, time.monotonic()):
            raise CallFailed("over_budget", "--llm-calls-per-minute is used up.")
        for breaker in self._breakers(router):
            breaker.start()

    def _breakers(self, router: str) -> list[Breaker]:
        return [self._server, *filter(None, [self._failing.get(router)])]

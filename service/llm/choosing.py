"""Asking the language model for a request's domain."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from hotroute.model.routing.decision import Result
from hotroute.model.schema.fields import clean_name
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State
from hotroute.service.llm.calls import Asker, Calls
from hotroute.service.llm.chat import Prompt
from hotroute.service.llm.errors import CallFailed
from hotroute.service.llm.near_examples import NearExamples
from hotroute.service.llm.options import read_instructions
from hotroute.service.llm.recent import RecentReplies
from hotroute.service.llm.routing_prompt import offer, routing_prompt
from hotroute.service.settings import Settings

_WITH_EXAMPLES = 5  # Domains.
_MOST_WAITING = 2_048  # Requests. A router may have half of those that the others leave.


class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        self.caller = Calls(settings)
        self.calls = self.caller.counts
        self.recent = RecentReplies(self.caller)
        self.waiting = Counter[str]()
        """By router, how many classify requests wait for it."""
        self.timeout, self.instructions = settings.llm_timeout, read_instructions(settings)
        self._in_flight = settings.llm_calls_in_flight
        self._examples, self._thread = NearExamples(), ThreadPoolExecutor(1, "prompts")

    async def choose(
        self,
        state: State,
        query: Query,
        result: Result,
        asker: Asker = Asker(),  # noqa: B008 - It is immutable.
        *,
        may_read: bool = True,
        seconds: float | None = None,
    ) -> str | None:
        """A domain that the query can reach, or None for a refusal. Raises only `CallFailed`.

        Without `may_read`, as in an outage of the store, only examples in memory are shown.
        """

        async def prompt() -> Prompt:
            assert result.vector is not None
            loop = asyncio.get_running_loop()
            offered = await loop.run_in_executor(self._thread, offer, state, query, result)
            near = offered.likeliest[:_WITH_EXAMPLES]
            examples = await self._examples.find(state, near, result.vector, may_read=may_read)
            return routing_prompt(offered, examples, self.instructions)

        def read(name: object) -> str | None:
            if name is None:
                return None
            assert state.model
            if isinstance(name, str) and state.model.served.reaches(query, clean_name(name)):
                return clean_name(name)
            raise CallFailed("bad_reply", "It named no domain that the request can reach.")

        return await self.caller.ask(asker, seconds or self.timeout, prompt, read)

    async def choose_all(
        self, router: str, state: State, asked: Sequence[tuple[Query, Result]], *, may_read: bool
    ) -> dict[int, str | None]:
        """The answers that one request gets within one timeout, by their places in `asked`."""
        loop, left = asyncio.get_running_loop(), iter(enumerate(asked))
        deadline, asker = loop.time() + self.timeout, Asker(router, len(asked) > 1)
        chosen: dict[int, str | None] = {}

        async def take_turns() -> None:
            # A call with under a tenth of the time would only be paid for.
            while (seconds := deadline - loop.time()) > self.timeout / 10:
                if (item := next(left, None)) is None:
                    return
                with suppress(CallFailed):
                    chosen[item[0]] = await self.choose(
                        state, *item[1], asker, may_read=may_read, seconds=seconds
                    )
                await asyncio.sleep(0)  # Calls that fail at once must not hold the loop.

        if self.waiting[router] < _MOST_WAITING - self.waiting.total():
            self.waiting[router] += 1
            try:
                await asyncio.gather(*(take_turns() for _ in asked[: self._in_flight]))
            finally:
                self.waiting[router] -= 1
                if not self.waiting[router]:
                    del self.waiting[router]
        if unasked := sum(1 for _ in left):
            self.caller.count(CallFailed("busy", "Too many calls were waiting."), unasked)
        return chosen

    async def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._examples.close()
        await self.caller.close()

"""What the model wrote lately, so that asking again costs nothing and gives the same."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable

from hotroute.service.llm.calls import Asker, Calls
from hotroute.service.llm.chat import Prompt

_MOST_KEPT = 1_000


class RecentReplies:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._kept = OrderedDict[bytes, list[str]]()
        """By a hash of the router and the prompt."""

    async def ask(
        self, router: str, seconds: float, prompt: Prompt, read: Callable[[object], list[str]]
    ) -> list[str]:
        async def made() -> Prompt:
            return prompt

        key = hashlib.sha256(repr((router, prompt)).encode()).digest()
        if (texts := self._kept.pop(key, None)) is None:
            texts = await self._calls.ask(Asker(router, bulk=True), seconds, made, read)
        self._kept[key] = texts
        if len(self._kept) > _MOST_KEPT:
            self._kept.popitem(last=False)
        return texts

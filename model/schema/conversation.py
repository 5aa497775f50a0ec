"""The caller's side of a conversation, for `Router` and for both clients."""

from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any, Generic, Protocol, TypeVar


class _Answer(Protocol):
    """The engine's answer, or the client's."""

    @property
    def domain(self) -> str | None: ...
    @property
    def slots(self) -> Iterable[object]: ...
    @property
    def carried_slots(self) -> Iterable[object] | None: ...


_A = TypeVar("_A", bound=_Answer)


def context_after(utterance: str, answer: _Answer) -> dict[str, Any] | None:
    """The context for the next message. None after a refusal, which leaves the earlier one."""
    if answer.domain is None:
        return None
    every = (*(answer.carried_slots or ()), *answer.slots)
    slots = [{key: v for key, v in vars(slot).items() if v is not None} for slot in every]
    return {"domain": answer.domain, "utterance": utterance, "slots": slots}


class _Turns:
    def __init__(self, defaults: Mapping[str, Any]) -> None:
        self._defaults = defaults
        self.context: dict[str, Any] | None = None
        """The last domain that answered, the utterance that it got, and its slots so far."""
        self.last_context: dict[str, Any] | None = None
        """What was sent with the last message, to pass to `feedback` about that message."""

    def reset(self) -> None:
        """Start again, so that the next message has no context."""
        self.context = self.last_context = None

    def _arguments(
        self, enabled: Iterable[str] | None, bot: str | None, options: Mapping[str, Any]
    ) -> dict[str, Any]:
        context = self.context and self.context | ({"bot": bot} if bot and bot.strip() else {})
        listed = {} if enabled is None else {"enabled_domains": enabled}
        return {"context": context, **self._defaults, **listed, **options}

    def _noted(self, utterance: str, arguments: Mapping[str, Any], answer: _A) -> _A:
        self.last_context = arguments["context"]
        self.context = context_after(utterance, answer) or self.context
        return answer


class Conversation(_Turns, Generic[_A]):
    """One user's conversation. It sends each message with what came before."""

    def __init__(self, classify: Callable[..., _A], defaults: Mapping[str, Any]) -> None:
        super().__init__(defaults)
        self._classify = classify

    def classify(
        self,
        utterance: str,
        enabled_domains: Iterable[str] | None = None,
        *,
        bot: str | None = None,
        **options: Any,
    ) -> _A:
        """`bot` is what the bot has just said. `options` are those of the usual `classify`."""
        arguments = self._arguments(enabled_domains, bot, options)
        return self._noted(utterance, arguments, self._classify(utterance, **arguments))


class AsyncConversation(_Turns, Generic[_A]):
    """`Conversation`, for asyncio."""

    def __init__(self, classify: Callable[..., Awaitable[_A]], defaults: Mapping[str, Any]) -> None:
        super().__init__(defaults)
        self._classify = classify

    async def classify(
        self,
        utterance: str,
        enabled_domains: Iterable[str] | None = None,
        *,
        bot: str | None = None,
        **options: Any,
    ) -> _A:
        """`bot` is what the bot has just said. `options` are those of the usual `classify`."""
        arguments = self._arguments(enabled_domains, bot, options)
        return self._noted(utterance, arguments, await self._classify(utterance, **arguments))

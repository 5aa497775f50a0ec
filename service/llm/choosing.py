"""Asking the language model for a request's domain."""

from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State
from hotroute.service.settings import Settings


class CallFailed(Exception):
    pass


class LanguageModel:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    async def choose(self, state: State, query: Query, result: Result) -> str | None:
        """A domain that the query can reach, or None for a refusal. Raises only `CallFailed`."""
        raise CallFailed

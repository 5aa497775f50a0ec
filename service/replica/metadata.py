"""Domains' metadata, for `include`. It is read from the store when it is first asked for."""

import threading
from collections.abc import Collection
from itertools import islice
from typing import Any

from pydantic_core import from_json, to_json

from hotroute.model.state.state import State
from hotroute.service.store import Store

_READ_AHEAD = 2_000
_FEW_EXAMPLES = 200
_PAGE = 100


class MetadataCache:
    def __init__(self, store: Store) -> None:
        self.size = 0
        self._store = store
        self._known: dict[str, bytes] = {}
        """As JSON, by the hash of the domain's definition."""
        self._reading = threading.Lock()

    def held(self, state: State, names: Collection[str]) -> dict[str, Any] | None:
        """These domains' metadata, or None unless all of it is in memory."""
        return _parsed(self._known, state, names)

    def read(self, state: State, names: Collection[str]) -> dict[str, Any]:
        """Read it from the store, with that of other tools, so that an outage spares them."""
        with self._reading:
            if (found := self.held(state, names)) is not None:
                return found
            live = {domain.definition.hash: domain for domain in state.domains.values()}
            known = {name: text for name, text in self._known.items() if name in live}
            tools = (
                h for h, d in live.items() if d.description and d.example_count < _FEW_EXAMPLES
            )
            wanted = {state.domains[name].definition.hash for name in names}
            missing = list(wanted.union(islice(tools, _READ_AHEAD)) - known.keys())
            for start in range(0, len(missing), _PAGE):
                page = missing[start : start + _PAGE]
                for name, blob in zip(page, self._store.get_blobs(page), strict=True):
                    known[name] = to_json(from_json(blob).get("metadata") or {})
            self._known, self.size = known, sum(map(len, known.values()))
            return _parsed(known, state, names) or {}


def _parsed(known: dict[str, bytes], state: State, names: Collection[str]) -> dict[str, Any] | None:
    texts = {name: known.get(state.domains[name].definition.hash, b"") for name in names}
    return {name: from_json(text) for name, text in texts.items()} if all(texts.values()) else None

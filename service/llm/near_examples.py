"""The examples that a prompt shows. They are read from the store, off the event loop, and kept."""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.schema.domain import Example
from hotroute.model.state.parts import unpack_vectors
from hotroute.model.state.state import State
from hotroute.model.text.masking import mask

_MOST_DOMAINS = 512
_KEPT_EACH = 100  # With `_MOST_DOMAINS`, about 40 MB of vectors.
_SHOWN_EACH = 3
_LONGEST_EXAMPLE = 300
_LARGEST_DOMAIN = 5_000  # Examples. Parsing more would hold up local answers.
_MOST_READS = 32
_PATIENCE = 0.25


class _Shown(NamedTuple):
    texts: list[str]
    vectors: Array

    def nearest(self, vector: Floats) -> list[str]:
        order = np.argsort(-(self.vectors @ vector), kind="stable") if self.texts else ()
        return [self.texts[place] for place in order[:_SHOWN_EACH]]


class NearExamples:
    def __init__(self) -> None:
        self._kept = OrderedDict[Hashable, _Shown]()
        """By the hashes of a domain's blobs, so that an erased example is never shown again."""
        self._reading: dict[Hashable, asyncio.Future[_Shown]] = {}
        self._thread = ThreadPoolExecutor(1, "examples")

    async def find(
        self, state: State, names: Sequence[str], vector: Floats, *, may_read: bool
    ) -> dict[str, list[str]]:
        """A domain that cannot be read in a moment is left out."""
        keys = {name: _key(state, name) for name in names}
        for name, key in keys.items():
            is_new = key not in self._kept and key not in self._reading
            if may_read and is_new and len(self._reading) < _MOST_READS:
                self._start_reading(state, name, key)
        if may_read and (reads := [self._reading[k] for k in keys.values() if k in self._reading]):
            await asyncio.wait(reads, timeout=_PATIENCE)
        found = {name: key for name, key in keys.items() if key in self._kept}
        for key in found.values():
            self._kept.move_to_end(key)
        return {name: self._kept[key].nearest(vector) for name, key in found.items()}

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _start_reading(self, state: State, name: str, key: Hashable) -> None:
        def keep(read: asyncio.Future[_Shown]) -> None:
            del self._reading[key]
            if not (read.cancelled() or read.exception()):
                self._kept[key] = read.result()
            if len(self._kept) > _MOST_DOMAINS:
                self._kept.popitem(last=False)

        loop = asyncio.get_running_loop()
        self._reading[key] = loop.run_in_executor(self._thread, _read, state, name)
        self._reading[key].add_done_callback(keep)


def may_be_shown(example: Example) -> bool:
    """The model's own answers are not, nor a message that was learnt under one user's list."""
    is_scoped = example.is_learnt() and bool(example.enabled_domains or example.restrict)
    return example.source != "llm" and not is_scoped and len(example.utterance) <= _LONGEST_EXAMPLE


def _key(state: State, name: str) -> Hashable:
    domain = state.domains[name]
    blobs = domain.definition, domain.amendments, *domain.parts.values()
    return tuple(blob.hash for blob in blobs if blob)


def _read(state: State, name: str) -> _Shown:
    assert state.model
    domain, texts = state.domains[name], list[str]()
    if 0 < domain.example_count <= _LARGEST_DOMAIN:
        texts = [e.utterance for e in domain.read(types=False).expanded() if may_be_shown(e)]
    texts = texts[:: len(texts) // (_KEPT_EACH + 1) + 1][:_KEPT_EACH]
    stored = unpack_vectors([domain.parts]) if texts else {}
    none, clean = np.zeros_like(state.model.served.base.origin), state.model.features.clean
    vectors = {mask(text): stored.get(text, stored.get(clean(text).text, none)) for text in texts}
    return _Shown(list(vectors), np.array(list(vectors.values()), np.float16))

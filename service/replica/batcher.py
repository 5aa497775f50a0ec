"""The version that a request pins, and the threads that answer waiting requests together.

A batch is whatever waits when a thread is free. No thread waits for a batch to fill.
"""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import chain, count, islice
from typing import Self

from opentelemetry.trace import Span

from hotroute.model.answer import pipeline
from hotroute.model.answer.batch import Batch
from hotroute.model.answer.early_exit import exit_early
from hotroute.model.deferring.rule import Rule
from hotroute.model.encoders.base import Encoder
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.decision import Result
from hotroute.model.schema.query import Query
from hotroute.model.state.codec import Codec
from hotroute.model.state.state import State
from hotroute.service import tracing
from hotroute.service.history.manifest import EMPTY, Manifest
from hotroute.service.priority import lower_priority

_LIGHT = 4  # The most that a request may cost and still go with the short ones.
_HEAVY_NICENESS = 5
_SPLIT_COST = 3  # Splitting a message answers its pieces too.


@dataclass(frozen=True)
class LiveVersion:
    """A request pins one, and gets everything from it."""

    manifest: Manifest = EMPTY
    state: State = field(default_factory=State)
    refusal_rate: float = REFUSAL_RATE
    early_exit: bool = False
    rule: Rule | None = None

    @classmethod
    def load(cls, manifest: Manifest, codec: Codec, refusal_rate: float = REFUSAL_RATE) -> Self:
        """Read all of it and try it once, so that swapping it in cannot fail or stall a request."""
        state = codec.decode(manifest.content)
        for expert in state.experts.values():
            _ = expert.network  # Read now, since answering must not touch the store.
        state.compile_slot_types()
        _ = state.unread_domains
        pipeline.try_out(state)
        return cls(manifest, state, refusal_rate)

    @property
    def version(self) -> int:
        return self.manifest.version

    @property
    def encoder(self) -> Encoder | None:
        return self.state.model.encoder if self.state.model else None

    def batch(self, queries: Sequence[Query], *, tried_first_stage: bool = False) -> Batch:
        terms = self.refusal_rate, self.early_exit, tried_first_stage, self.rule
        return Batch(self.state, queries, *terms)


def _cost(query: Query) -> int:
    """The work of a query, where a short utterance is 1. The encoder reads at most 256 tokens."""
    lists = len(query.enabled_domains) // 128 + query.top_k // 32
    alone = 1 + min(len(query.utterance) // 64, 24) + lists
    return alone * (1 + _SPLIT_COST * query.split)


@dataclass(slots=True)
class _Piece:
    live: LiveVersion
    queries: Sequence[Query]
    cost: int
    future: asyncio.Future[list[Result]]
    tried_first_stage: bool = False
    span: Span | None = field(default_factory=tracing.current_span)
    """Its request's, if that is traced."""

    def finish(self, results: list[Result]) -> None:
        if not self.future.done():
            self.future.set_result(results)


class Batcher:
    """Short requests and heavy ones have threads of their own, so that none waits for the other.

    The first stage of short requests runs on the event loop, so a fast answer waits for no thread.
    """

    def __init__(self, threads: int, budget: int, on_batch: Callable[[int], None]) -> None:
        self._threads, self._budget = threads, budget
        self._light = _Queue(threads, budget, on_batch)
        self._heavy = _Queue(threads, budget, on_batch, _HEAVY_NICENESS)
        self._arrived: list[tuple[_Piece, Hashable]] = []
        """Short requests that the first stage takes in the loop's next turn."""

    @property
    def waiting(self) -> int:
        return self._light.waiting + self._heavy.waiting

    def close(self) -> None:
        self._light.close()
        self._heavy.close()

    async def answer(
        self, router: str, live: LiveVersion, queries: Sequence[Query]
    ) -> list[Result]:
        if len(queries) == 1:
            return await self._queue_piece(router, live, queries, _cost(queries[0]), bulk=False)
        async with aclosing(self.pieces(router, live, queries)) as pieces:
            return [result async for _, results in pieces for result in results]

    async def pieces(
        self, router: str, live: LiveVersion, queries: Sequence[Query]
    ) -> AsyncGenerator[tuple[slice, list[Result]]]:
        """The results in order. Only a few pieces wait at a time, so that requests take turns."""
        costs = list(map(_cost, queries))
        slices = deque(self._slices(costs))
        bulk, ahead = len(slices) > 1, deque[tuple[slice, asyncio.Future[list[Result]]]]()
        try:
            while slices or ahead:
                while slices and len(ahead) <= self._threads:
                    own = slices.popleft()
                    ahead.append(
                        (own, self._queue_piece(router, live, queries[own], sum(costs[own]), bulk))
                    )
                yield ahead[0][0], await ahead[0][1]
                ahead.popleft()
        finally:
            for _, future in ahead:
                future.cancel()

    def _queue_piece(
        self, router: str, live: LiveVersion, queries: Sequence[Query], cost: int, bulk: bool
    ) -> asyncio.Future[list[Result]]:
        piece = _Piece(live, queries, cost, asyncio.get_running_loop().create_future())
        if cost > _LIGHT or bulk:
            self._heavy.put(piece, (router, bulk))
        elif live.early_exit:
            if not self._arrived:
                piece.future.get_loop().call_soon(self._exit_early)
            self._arrived.append((piece, (router, bulk)))
        else:
            self._light.put(piece, (router, bulk))
        return piece.future

    def _exit_early(self) -> None:
        arrived, self._arrived = self._arrived[: self._budget], self._arrived[self._budget :]
        if self._arrived:
            asyncio.get_running_loop().call_soon(self._exit_early)
        with suppress(Exception):  # A thread tries them again, and fails the one at fault.
            _first_stage([piece for piece, _ in arrived if not piece.future.cancelled()])
        for piece, line in arrived:
            if not piece.future.done():
                self._light.put(piece, line)

    def _slices(self, costs: Sequence[int]) -> Iterator[slice]:
        start = total = 0
        for end, cost in enumerate(costs, 1):
            total += cost
            if total >= self._budget or end == len(costs):
                yield slice(start, end)
                start, total = end, 0


class _Queue:
    """Pieces wait in lines that take turns. A router has one for batches, and one for others."""

    def __init__(
        self, threads: int, budget: int, on_batch: Callable[[int], None], niceness: int = 0
    ) -> None:
        self.waiting = 0
        self._lines: dict[Hashable, deque[_Piece]] = {}
        self._budget = budget
        self._on_batch = on_batch
        self._arrived = threading.Condition(threading.Lock())
        self._open = True
        self._threads = [
            threading.Thread(target=self._work, args=(niceness,), daemon=True)
            for _ in range(threads)
        ]
        for thread in self._threads:
            thread.start()

    def put(self, piece: _Piece, line: Hashable) -> None:
        with self._arrived:
            self._lines.setdefault(line, deque()).append(piece)
            self.waiting += 1
            self._arrived.notify()

    def close(self) -> None:
        with self._arrived:
            self._open = False
            self._arrived.notify_all()
        for thread in self._threads:
            thread.join()

    def _work(self, niceness: int) -> None:
        lower_priority(niceness)
        while self._open:
            self._run(self._take())  # In one expression, so that an idle thread pins no version.

    def _take(self) -> list[_Piece]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._lines or not self._open)
            batch: list[_Piece] = []
            room = self._budget
            while self._lines and room > 0:
                name, line = next(iter(self._lines.items()))
                if batch and (
                    line[0].live.encoder is not batch[0].live.encoder or line[0].cost > room
                ):
                    break
                piece = self._lines.pop(name).popleft()
                self.waiting -= 1
                if line:
                    self._lines[name] = line  # At the back.
                if not piece.future.cancelled():
                    batch.append(piece)
                    room -= piece.cost
            return batch

    def _run(self, batch: list[_Piece]) -> None:
        if not batch:
            return
        loop = batch[0].future.get_loop()
        try:
            batch, results = _answer(batch)
        except Exception as error:
            if len(batch) == 1:
                loop.call_soon_threadsafe(_fail, batch[0], error)
            else:  # Run each alone, so that only the request at fault fails.
                for piece in batch:
                    self._run([piece])
        else:
            loop.call_soon_threadsafe(_deliver, batch, results)
            if results:
                self._on_batch(len(results))


def _by_version(pieces: Iterable[_Piece]) -> list[tuple[list[_Piece], Batch]]:
    """The pieces that one `Batch` can hold, with that batch."""
    groups: dict[Hashable, list[_Piece]] = {}
    for piece in pieces:
        live = piece.live
        terms = id(live.state), id(live.rule), live.refusal_rate, live.early_exit
        groups.setdefault((terms, piece.tried_first_stage), []).append(piece)
    return [(own, _batch_of(own)) for own in groups.values()]


def _batch_of(pieces: list[_Piece]) -> Batch:
    queries = [query for piece in pieces for query in piece.queries]
    return pieces[0].live.batch(queries, tried_first_stage=pieces[0].tried_first_stage)


def _first_stage(pieces: Iterable[_Piece]) -> None:
    """Finish the pieces whose queries all exit. One that exits in part is tried again."""
    for own, batch in _by_version(pieces):
        exit_early(batch)
        places = count()
        for piece in own:
            found = [*filter(None, map(batch.settled.get, islice(places, len(piece.queries))))]
            piece.tried_first_stage = not found
            if len(found) == len(piece.queries):
                piece.finish(found)


def _answer(pieces: list[_Piece]) -> tuple[list[_Piece], list[Result]]:
    """The pieces, with those of one version side by side, and their results."""
    groups, batches = zip(*_by_version(pieces), strict=True)
    results = list(chain(*pipeline.answer(batches)))
    for own, batch in zip(groups, batches, strict=True):
        for span in filter(None, (piece.span for piece in own)):
            tracing.add_stages(span, batch.times, len(results))
    return list(chain(*groups)), results


def _deliver(batch: list[_Piece], results: list[Result]) -> None:
    found = iter(results)
    for piece in batch:
        piece.finish(list(islice(found, len(piece.queries))))


def _fail(piece: _Piece, error: Exception) -> None:
    if not piece.future.done():
        piece.future.set_exception(error)

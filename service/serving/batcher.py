"""Runs waiting requests together. It never waits for a batch to fill."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from hotroute.model.routing.decision import Result
from hotroute.model.schema import Query
from hotroute.service.errors import Overloaded
from hotroute.service.priority import lower_priority
from hotroute.service.serving.live import LiveVersion

_LIGHT = 4  # The most that a request may cost and still go with the short ones.
_HEAVY_NICENESS = 5


def _cost(query: Query) -> int:
    """In short utterances. Past 256 tokens the encoder reads no more."""
    return 1 + min(len(query.utterance) // 64, 24) + len(query.enabled_domains) // 128


@dataclass(slots=True)
class _Piece:
    live: LiveVersion
    queries: Sequence[Query]
    cost: int
    future: asyncio.Future[list[Result]]


class Batcher:
    """Short requests and heavy ones have threads of their own, so that none waits for the other."""

    def __init__(
        self, threads: int, budget: int, max_waiting: int, on_batch: Callable[[int], None]
    ) -> None:
        self._budget = budget
        self._max_waiting = max_waiting
        self._light = _Queue(threads, budget, on_batch)
        self._heavy = _Queue(threads, budget, on_batch, _HEAVY_NICENESS)

    @property
    def waiting(self) -> int:
        return len(self._light.pieces) + len(self._heavy.pieces)

    def close(self) -> None:
        self._light.close()
        self._heavy.close()

    async def answer(self, live: LiveVersion, queries: Sequence[Query]) -> list[Result]:
        costs = list(map(_cost, queries))
        queue = self._light if sum(costs) <= _LIGHT else self._heavy
        if len(queue.pieces) >= self._max_waiting:
            raise Overloaded("Too many requests are waiting. Try again shortly, or add replicas.")
        future = asyncio.get_running_loop().create_future
        pieces = [_Piece(live, queries[s], sum(costs[s]), future()) for s in self._slices(costs)]
        queue.extend(pieces)
        try:
            return [result for piece in pieces for result in await piece.future]
        finally:
            for piece in pieces:
                piece.future.cancel()

    def _slices(self, costs: Sequence[int]) -> Iterator[slice]:
        start = total = 0
        for end, cost in enumerate(costs, 1):
            total += cost
            if total >= self._budget or end == len(costs):
                yield slice(start, end)
                start, total = end, 0


class _Queue:
    def __init__(
        self, threads: int, budget: int, on_batch: Callable[[int], None], niceness: int = 0
    ) -> None:
        self.pieces: deque[_Piece] = deque()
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

    def extend(self, pieces: Sequence[_Piece]) -> None:
        with self._arrived:
            self.pieces.extend(pieces)
            self._arrived.notify(len(pieces))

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
            self._arrived.wait_for(lambda: self.pieces or not self._open)
            batch: list[_Piece] = []
            room = self._budget
            while self.pieces and room > 0:
                if batch and self.pieces[0].live is not batch[0].live:
                    break
                if not (piece := self.pieces.popleft()).future.cancelled():
                    batch.append(piece)
                    room -= piece.cost
            return batch

    def _run(self, batch: list[_Piece]) -> None:
        if not batch:
            return
        queries = [query for piece in batch for query in piece.queries]
        loop = batch[0].future.get_loop()
        try:
            results = batch[0].live.answer(queries)
        except Exception as error:
            if len(batch) == 1:
                loop.call_soon_threadsafe(_fail, batch[0], error)
            else:  # Alone, only the request that is at fault fails.
                for piece in batch:
                    self._run([piece])
        else:
            loop.call_soon_threadsafe(_deliver, batch, results)
            self._on_batch(len(queries))


def _deliver(batch: list[_Piece], results: list[Result]) -> None:
    start = 0
    for piece in batch:
        if not piece.future.done():
            piece.future.set_result(results[start : start + len(piece.queries)])
        start += len(piece.queries)


def _fail(piece: _Piece, error: Exception) -> None:
    if not piece.future.done():
        piece.future.set_exception(error)

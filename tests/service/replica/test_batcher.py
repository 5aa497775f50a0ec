import asyncio
import threading
from types import SimpleNamespace

import pytest

from hotroute.service.replica import batcher as module
from hotroute.service.replica.batcher import Batcher
from tests.model.building import a_query


@pytest.fixture(autouse=True)
def an_engine_that_asks_the_version(monkeypatch):
    def exit_early(batch):
        batch.settled = dict(enumerate(batch.version.answer_early(batch.queries)))

    def answer(batches):
        return [batch.version.answer(batch.queries) for batch in batches]

    monkeypatch.setattr(module, "exit_early", exit_early)
    monkeypatch.setattr(module.pipeline, "answer", answer)


class Version:
    """Stands for a served version. It holds any batch with "hold" in it until told to go."""

    encoder, rule, refusal_rate, early_exit = None, None, 0, False

    def __init__(self):
        self.state = object()
        self.batches, self.holding, self.go = [], threading.Event(), threading.Event()

    def batch(self, queries, **_):
        return SimpleNamespace(version=self, queries=queries)

    def answer(self, queries):
        texts = [query.utterance for query in queries]
        self.batches.append(texts)
        if any(text.startswith("hold") for text in texts):
            self.holding.set()
            self.go.wait(60)
        return [1 / len(text) for text in texts]


def behind_a_held_batch(first, then):
    """Gives the version, and what came of the requests that `then` makes while it is held."""

    async def run():
        batcher, version = Batcher(1, 32, lambda _: None), Version()

        def ask(*texts, of=version, router="default"):
            return asyncio.ensure_future(
                batcher.answer(router, of, [a_query(text) for text in texts])
            )

        held = ask(first)
        await asyncio.to_thread(version.holding.wait)
        waiting = await then(ask)
        await asyncio.sleep(0)
        version.go.set()
        results = await asyncio.gather(held, *waiting, return_exceptions=True)
        batcher.close()
        return version, results[1:]

    return asyncio.run(run())


def test_what_queued_runs_together_and_only_the_faulty_request_fails():
    async def then(ask):
        return [ask("a"), ask(""), ask("bb", "cccc")]

    version, (first, faulty, last) = behind_a_held_batch("hold", then)
    assert version.batches[1] == ["a", "", "bb", "cccc"]
    assert (first, last) == ([1], [0.5, 0.25]) and isinstance(faulty, ZeroDivisionError)


def test_a_batch_never_mixes_versions_or_runs_a_cancelled_request():
    newer = Version()

    async def then(ask):
        waiting = [ask("a"), ask("gone"), ask("b", of=newer)]
        await asyncio.sleep(0)
        waiting[1].cancel()
        return waiting

    version, _ = behind_a_held_batch("hold", then)
    assert (version.batches[1:], newer.batches) == ([["a"]], [["b"]])


def test_a_short_request_does_not_wait_for_a_long_one():
    async def then(ask):
        assert await asyncio.wait_for(ask("a"), 30) == [1]
        return []

    behind_a_held_batch("hold" * 1000, then)


def test_a_single_long_request_does_not_wait_for_whole_batches():
    async def then(ask):
        batches = [ask(*["b" * 2000] * 50) for _ in range(3)]
        await asyncio.sleep(0)
        return [*batches, ask("single" * 50)]

    version, results = behind_a_held_batch("hold" * 1000, then)
    assert version.batches.index(["single" * 50]) <= 2
    assert results[0] == [1 / 2000] * 50


def test_one_routers_flood_does_not_put_another_at_the_back():
    async def then(ask):
        return [*(ask("flood") for _ in range(200)), ask("quiet", router="other")]

    version, _ = behind_a_held_batch("hold", then)
    assert "quiet" in version.batches[1]


def test_a_fast_answer_does_not_wait_for_a_full_batch():
    class Quick(Version):
        early_exit = True

        def answer_early(self, queries):
            return [1 / len(query.utterance) for query in queries]

    quick = Quick()

    async def then(ask):
        assert await asyncio.wait_for(ask("ab", "abcd", of=quick), 30) == [0.5, 0.25]
        return [ask("", of=quick), ask("a", of=quick)]

    _, (faulty, beside) = behind_a_held_batch("hold", then)
    assert isinstance(faulty, ZeroDivisionError) and beside == [1]

"""Which messages a change would move, and where."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from hotroute.model.answer.batch import Batch
from hotroute.model.answer.pipeline import answer
from hotroute.model.encoders.base import Progress, quiet
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State

Move = tuple[str | None, str | None]
"""The domain before and after. None is a refusal."""

_BATCH = 256


def moves(
    old: State, new: State, queries: Sequence[Query], rate: float, progress: Progress = quiet
) -> dict[Move, list[int]]:
    """The places of the queries whose domain differs. The largest move comes first."""
    if new is old:
        return {}
    old, new = old.for_routing(), new.for_routing()
    parts = [queries[start : start + _BATCH] for start in range(0, len(queries), _BATCH)]
    pairs, threads = list[Move](), ThreadPoolExecutor(2)  # One encodes while the other ranks.
    try:
        for answered in threads.map(partial(_answered_by_both, old, new, rate), parts):
            pairs += answered
            progress(len(pairs) / len(queries))
    finally:
        threads.shutdown(cancel_futures=True)
    found = defaultdict[Move, list[int]](list)
    for place, (was, now) in enumerate(pairs):
        if was != now:
            found[was, now].append(place)
    return dict(sorted(found.items(), key=lambda move: -len(move[1])))


def _answered_by_both(old: State, new: State, rate: float, queries: Sequence[Query]) -> list[Move]:
    """The states share the encoding if they have one encoder, and the cleaning if one base."""
    first, second = Batch(old, queries, rate), Batch(new, queries, rate)
    if old.domains and new.domains and first.model.encoder.spec == second.model.encoder.spec:
        second.reads_like = first if first.model.served.base is second.model.served.base else None
        before, after = answer([first, second])
    else:
        (before,), (after,) = answer([first]), answer([second])
    return [(a.answer.domain, b.answer.domain) for a, b in zip(before, after, strict=True)]

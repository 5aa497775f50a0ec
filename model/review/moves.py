"""Which messages a change would move, and where."""

from collections import defaultdict
from collections.abc import Sequence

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
    states = [state.without_slot_types().without_experts() for state in (old, new)]
    is_shared = old.model and new.model and old.model.encoder.spec == new.model.encoder.spec
    found = defaultdict[Move, list[int]](list)
    for start in range(0, len(queries) if new is not old else 0, _BATCH):
        progress(start / len(queries))
        batches = [Batch(state, queries[start : start + _BATCH], rate) for state in states]
        before, after = answer(batches) if is_shared else [answer([each])[0] for each in batches]
        for place, (was, now) in enumerate(zip(before, after, strict=True), start):
            if was.answer.domain != now.answer.domain:
                found[was.answer.domain, now.answer.domain].append(place)
    return dict(sorted(found.items(), key=lambda move: -len(move[1])))

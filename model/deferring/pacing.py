"""When the lessons that wait are worth a new version.

A version is due once it would let the domains grow by some share. So versions come often at first
and after a change in the traffic, and then ever more seldom. That bounds the history's size.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from hotroute.model.schema.domain import OUT_OF_SCOPE

MOST_TAUGHT = 200
"""How many of the language model's examples one domain keeps."""

# `python -m benchmarks.llm_settings DATA` measures these.
_GROWTH = 0.12
_MOST_DOMAINS = 100
_LEAST_LESSONS = 10
_LONGEST_WAIT = 86_400


def is_due(names: Sequence[str | None], waiting: int, sizes: Mapping[str, int]) -> bool:
    """`names` are the domains of some of the `waiting` lessons. `sizes` counts their examples."""
    if waiting < _LEAST_LESSONS or not names:
        return False
    growth = 0.0
    for name, count in Counter(names).items():
        size, new = sizes.get(name or OUT_OF_SCOPE, 0), count * waiting / len(names)
        growth += new / (size + new) if size < MOST_TAUGHT else 0
    return growth >= _GROWTH * min(len(sizes), _MOST_DOMAINS)


def longest_wait(learnt: int) -> float:
    """In seconds, after so many lessons: 1 after 10 of them, 100 after 100, and a day at most."""
    return min(learnt**2 / 100, _LONGEST_WAIT)

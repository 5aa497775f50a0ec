"""Comparing and copying mappings that have an entry for each domain, without a loop in Python."""

from collections.abc import Collection, Mapping
from itertools import compress, repeat
from operator import is_not
from typing import TypeVar

V = TypeVar("V")


def not_shared(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """The keys of `new` whose value is not the very object that `old` has."""
    had = map(old.get, new, repeat(object()))
    return list(compress(new, map(is_not, new.values(), had)))


def updated(keys: Collection[str], old: Mapping[str, V], put: Mapping[str, V]) -> dict[str, V]:
    """Just these keys, in their order. Each has its value in `put`, or else in `old`."""
    both = {**old, **put}
    return both if list(both) == list(keys) else {key: both[key] for key in keys}

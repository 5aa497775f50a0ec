"""Rows stacked in one array that has room to grow, so that an add does not copy the old ones."""

import threading
from dataclasses import dataclass
from typing import Self

import numpy as np

from hotroute.model.runtime.arrays import Array, Floats

_SPARE = 16  # One spare place for this many rows.
_claiming = threading.Lock()


@dataclass(eq=False)
class _Room:
    """Stacks share it. Each place is written once, so no stack sees its rows change."""

    places: Floats
    used: int

    def takes(self, start: int, added: Floats) -> bool:
        """Whether these rows now lie from `start` on. Another stack may have put the same there."""
        end = start + len(added)
        with _claiming:
            if self.used == start and end <= len(self.places):
                self.places[start:end], self.used = added, end
                return True
            return end <= self.used and self.places[start:end].tobytes() == added.tobytes()


@dataclass(frozen=True, eq=False)
class Stack:
    array: Floats
    _room: _Room

    @classmethod
    def empty(cls, width: int) -> Self:
        none = np.empty((0, width), np.float32)
        return cls(none, _Room(none, 0))

    def changed(self, count: int, moves: Array | None, arrivals: Array, rows: list[Floats]) -> Self:
        """A stack of `count` rows, with the new `rows` at their `arrivals`.

        `moves` gives each old row's new place, or -1. With None, the new rows just go last.
        """
        old, width = self.array, self.array.shape[1]
        added = np.array(rows, np.float32).reshape(len(rows), width)
        if moves is None and self._room.takes(len(old), added):
            return type(self)(self._room.places[:count], self._room)
        places = np.empty((count + count // _SPARE + 1, width), np.float32)
        places[slice(len(old)) if moves is None else moves] = old  # Leavers land in the last place.
        places[arrivals] = added
        return type(self)(places[:count], _Room(places, count))

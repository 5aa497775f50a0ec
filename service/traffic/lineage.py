"""How versions descend from each other, so that traffic can follow a domain that has moved.

Traffic records are never rewritten for a rename. Each says in which version its names held.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from hotroute.service.errors import Gone, NotFound, StoreCorrupt
from hotroute.service.history.log import History
from hotroute.service.store import Store

GONE = ""
"""In place of the name of a domain that no longer exists, where another has taken that name."""

_MOST_TURNS = 2_000

Names = Mapping[str, str]
"""By a name in one version, its name in another. Those that are the same are left out."""


@dataclass(frozen=True, slots=True)
class Turn:
    """A version that renamed or merged domains, or restored an older one."""

    version: int
    moved: dict[str, str] = field(default_factory=dict)
    merged: tuple[str, ...] = ()
    """Those of the new names that a domain had already."""
    restored: int = 0

    def forward(self) -> Names:
        return {new: GONE for new in self.moved.values() if new not in self.merged} | self.moved

    def back(self) -> Names:
        """What was recorded after a merge stays with the domain that took the other in."""
        returned = {new: old for old, new in self.moved.items() if new not in self.merged}
        return dict.fromkeys(self.moved, GONE) | returned


@dataclass(frozen=True)
class Lineage:
    through: int = 0
    """The newest version that was read."""
    turns: list[Turn] = field(default_factory=list)
    """Oldest first."""

    def caught_up(self, store: Store) -> "Lineage":
        head = store.head()
        if head.version == self.through:
            return self
        turns = [turn for turn in self.turns if turn.version <= head.version]
        turns += _turns_in_log(store, max(self.through + 1, head.first), head.version)
        return Lineage(head.version, turns[-_MOST_TURNS:])

    def is_undone(self, version: int) -> bool:
        """Whether a restore has taken back this version's change, and none has brought it again."""
        reached = self.through
        for turn in reversed(self.turns):
            if turn.restored and version < turn.version <= reached:
                reached = turn.restored
                if reached < version:
                    return True
        return False

    def names(self, then: int, now: int) -> Names:
        """The moves that only `then` descends from are undone, and then those of `now` are made."""
        old, new = self._moves_behind(then), self._moves_behind(now)
        steps = [turn.back() for version, turn in old.items() if version not in new]
        steps += [turn.forward() for version, turn in reversed(new.items()) if version not in old]
        names: dict[str, str] = {}
        for step in steps:
            names = {**step, **{first: step.get(last, last) for first, last in names.items()}}
        return {first: last for first, last in names.items() if first != last}

    def toward(self, now: int) -> Callable[[int], Names]:
        """`names` as a cached function of `then`."""
        return cache(lambda then: self.names(then, now))

    def _moves_behind(self, version: int) -> dict[int, Turn]:
        """The moves that this version descends from, newest first."""
        found = {}
        for turn in reversed(self.turns):
            if turn.version <= version and turn.restored:
                version = turn.restored
            elif turn.version <= version:
                found[turn.version] = turn
        return found


def follow(names: Names, name: str | None) -> str | None:
    return name and names.get(name, name)


def _turns_in_log(store: Store, first: int, last: int) -> Iterator[Turn]:
    for record in History(store).records(first, last):
        if restored := record.change.get("restored"):
            yield Turn(record.version, restored=restored)
        elif moved := record.change.get("moved"):
            with suppress(StoreCorrupt):
                merged = _merged(store, record.version, record.change["kind"], moved.values())
                yield Turn(record.version, moved, merged)


def _merged(store: Store, version: int, kind: str, names: Iterable[str]) -> tuple[str, ...]:
    """A copy brings the source's renames and merges alike, so only its parent tells them apart."""
    if kind == "copy":
        with suppress(Gone, NotFound):
            before = History(store).at(version - 1).content.domains
            return tuple(name for name in names if name in before)
    return tuple(names) if kind == "merge" else ()

"""The part of a store that lists routers, and says which of them have changed or need a worker.

It lets a process follow any number of routers with one call.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

Index = Literal["changed", "work", "clean", "used"]
"""Each maps some of the names to a mark: microseconds on the store's clock."""
INDEXES: tuple[Index, ...] = get_args(Index)

DEFAULT = "default"
"""The router that always exists, with or without a record. Its data is beside the catalog."""
ANY = "*"
"""In `changed`, it stands for the names that were deleted, so that none of them stays."""
HIDDEN = "!"
"""A name that starts with this is not listed."""
MOST_DUE = 256
LATEST = 1 << 53


@dataclass(frozen=True)
class Marks:
    catalog: str
    """A random id, given by the first write. Another one means that the store was replaced."""
    newest: int
    names: Mapping[str, int]


class Catalog(ABC):
    @abstractmethod
    def get(self, names: Sequence[str]) -> list[str]:
        """Each one's record, which is empty if it has none."""

    @abstractmethod
    def names(self) -> list[str]:
        """In order."""

    @abstractmethod
    def swap(self, name: str, old: str, new: str, also: Sequence[Index] = ()) -> bool:
        """Replace a record if it is still `old`, and mark it in `changed` and in `also`.

        An empty `new` deletes the name, with all of its marks.
        """

    @abstractmethod
    def mark(self, indexes: Sequence[Index], names: Sequence[str], delay: float = 0) -> None:
        """Names that have no router are skipped.

        With no delay, the mark is later than every earlier one, and waiting processes wake. With a
        delay, a name keeps its mark if that is sooner.
        """

    @abstractmethod
    def move(self, index: Index, name: str, mark: int, delay: float | None) -> bool:
        """If the name still has this mark, set it that far ahead, or remove it for None."""

    @abstractmethod
    def since(self, index: Index, mark: int) -> Marks:
        """The later marks, oldest first."""

    @abstractmethod
    def due(self, index: Index, age: float = 0) -> dict[str, int]:
        """Up to `MOST_DUE` of the marks that lie this many seconds back, or more."""

    @abstractmethod
    def marks(self, index: Index, names: Sequence[str]) -> list[int]:
        """0 for a name that has none."""

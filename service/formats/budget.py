"""How much one import may read. All of its files count together, so many small ones add up."""

from collections import Counter
from dataclasses import dataclass

from hotroute.service.formats.errors import FileError

MIB = 1 << 20
LONGEST_TEXT = MIB
"""Of one line, cell or value, with its markup."""


@dataclass(frozen=True, eq=False)
class Quota:
    most: int
    unit: str


EXAMPLES = Quota(1 << 20, "examples")
LINES = Quota(1 << 20, "lines of examples")
TEXT = Quota(64 * MIB, "characters of text, with every repeat written out")
SLOTS = Quota(1_000_000, "slots and entity values")
PATTERNS = Quota(2_000, "regular expressions")
PATTERN_SEARCHES = Quota(100_000, "pairs of a domain and an entity that no example marks")
VALUES = Quota(8_000_000, "cells and JSON values")
YAML_VALUES = Quota(1_000_000, "YAML values")
YAML_TEXT = Quota(16 * MIB, "characters of YAML")
UNPACKED = Quota(128 * MIB, "unpacked bytes")
MEMBERS = Quota(50_000, "files in archives")


class Budget:
    """Readers spend before they do the work, wherever the amount can be counted in advance."""

    def __init__(self) -> None:
        self._spent = Counter[Quota]()

    def spend(self, quota: Quota, amount: int, where: object, how: str = "this") -> None:
        self._spent[quota] += amount
        if self._spent[quota] > quota.most:
            cause = f"{how} passes the limit of {quota.most:,} {quota.unit}"
            raise FileError(where, f"{cause}; import less at once")


def too_long(where: object) -> FileError:
    return FileError(where, f"this text has over {LONGEST_TEXT:,} characters; shorten it")

"""A value in a JSON or YAML document, with its location, for error messages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from hotroute.service.formats.budget import EXAMPLES, LONGEST_TEXT, too_long
from hotroute.service.formats.errors import FileError

Steps = tuple[str | int, ...]


@dataclass(frozen=True, slots=True)
class Node:
    value: Any
    locate: Callable[[Steps], str]
    """Gives the file and line. It may be slow: only messages call it."""
    steps: Steps = ()

    def __str__(self) -> str:
        return self.locate(self.steps)

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __getitem__(self, key: str) -> "Node":
        """The child, whose value is None where it is missing."""
        return Node(self._expect(dict, "an object").get(key), self.locate, (*self.steps, key))

    def __iter__(self) -> Iterator["Node"]:
        items = self._expect(list, "a list")
        if len(items) > EXAMPLES.most:
            cause = (
                f"this list has {len(items):,} items, and the limit is {EXAMPLES.most:,} examples"
            )
            raise FileError(self, f"{cause}; import less at once")
        for index, value in enumerate(items):
            yield Node(value, self.locate, (*self.steps, index))

    def first(self) -> "Node":
        """A list's first item. Its value is None if this is no list, or an empty one."""
        value = self.value[0] if isinstance(self.value, list) and self.value else None
        return Node(value, self.locate, (*self.steps, 0))

    def unwrapped(self, key: str) -> "Node":
        """The child if there is one, or else this value itself."""
        return Node(self.value[key], self.locate, (*self.steps, key)) if key in self else self

    @classmethod
    def at(cls, where: object, value: Any) -> "Node":
        """A value that is not from a document. All of its parts are located at `where`."""
        return cls(value, lambda _: str(where))

    def entries(self) -> Iterator[tuple[str, "Node"]]:
        for key in self._expect(dict, "an object"):
            yield key, self[key]

    def text(self) -> str:
        if isinstance(self.value, str):
            if len(self.value) > LONGEST_TEXT:
                raise too_long(self)
            return self.value
        if isinstance(self.value, int | float) and not isinstance(self.value, bool):
            return str(self.value)
        raise self._wrong("text")

    def optional_text(self) -> str:
        return "" if self.value is None else self.text()

    def texts(self) -> list[str]:
        return [item.text() for item in self]

    def integer(self) -> int:
        digits = str(self.value).removesuffix(".0")
        if not digits.isdecimal() or len(digits) > 9:
            raise self._wrong("a whole number")
        return int(digits)

    def _expect(self, kind: type, name: str) -> Any:
        if self.value is None or self.value == "":
            return kind()
        if not isinstance(self.value, kind):
            raise self._wrong(name)
        return self.value

    def _wrong(self, expected: str) -> FileError:
        keys = [step for step in self.steps if isinstance(step, str)]
        subject = repr(keys[-1][:60]) if keys else "this"
        if keys and isinstance(self.steps[-1], int):
            subject = f"each item of {subject}"
        missing = " is missing or null; it" if self.value is None else ""
        return FileError(self, f"{subject}{missing} must be {expected}")

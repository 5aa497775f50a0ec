"""How a user wants files to be read."""

from dataclasses import dataclass
from typing import Any, Literal, Self

SplitChoice = Literal["train", "test", "all"]


@dataclass(frozen=True)
class ReadOptions:
    as_domain: str | None = None
    """Make one domain of this name, with the files' labels as its intents."""
    prefix: str = ""
    slots: bool = True
    out_of_scope: tuple[str, ...] = ()
    """More labels that mark what to refuse. The empty one stands for rows without a label."""
    text_column: str | None = None
    label_column: str | None = None
    split: SplitChoice = "train"
    """Which examples to read, of a file or folder that has a test or validation split."""
    names_alone: bool = False
    """Whether a table may give only domains' names, because a language model will teach them."""

    @classmethod
    def of_flags(cls, no_slots: bool, out_of_scope: list[str] | None, **others: Any) -> Self:
        """From a command's flags, or from the query of `POST /files`, which has the same names."""
        return cls(slots=not no_slots, out_of_scope=tuple(out_of_scope or ()), **others)

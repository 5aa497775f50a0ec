"""What every format's module offers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from hotroute.service.formats.findings import Findings

Input = TypeVar("Input")


@dataclass(frozen=True)
class Reader(Generic[Input]):
    """Its input is a JSON or YAML document, a file, or the files of a folder."""

    name: str
    """Shown in the list of known formats."""
    recognises: Callable[[Input], bool]
    read: Callable[[Input, Findings], None]
    """Adds the examples to the findings, and names whatever it leaves out."""

"""What commands print. Results go to standard output, and all else to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hotroute.model.runtime.files import replacing

FAILED = 1
BAD_INPUT = 2
UNREACHABLE = 3
NOT_ALLOWED = 4

REFUSED = "(refused)"
"""Printed in place of a domain's name."""

# Control characters, what XML cannot hold, and the marks that reorder or break a line.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def escaped(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def printable(value: object) -> str:
    """The text with escapes for the characters that a terminal would interpret or cannot show."""
    text, encoding = escaped(str(value)), sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def say(line: str) -> None:
    print(printable(line), flush=True)


def note(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def json_line(value: object) -> str:
    """A reply of the client is written with the fields that the service sent."""
    text = json.dumps(value, ensure_ascii=False, default=_sent_fields)
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def _sent_fields(reply: BaseModel) -> object:
    return reply.model_dump(exclude_unset=True)


def print_json(value: object) -> None:
    """One line, in UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(json_line(value).encode() + b"\n")
    sys.stdout.buffer.flush()


def write_json_lines(file: Path | None, values: Sequence[object], what: str) -> None:
    """Without a file, or with `-`, they are printed."""
    if file is None or str(file) == "-":
        for value in values:
            print_json(value)
        return
    # They may hold users' messages, so the file is private. A pipe or a device cannot be replaced.
    is_special = file.exists() and not file.is_file()
    with file.open("wb") if is_special else replacing(file, 0o600) as lines:
        lines.writelines(f"{json_line(value)}\n".encode() for value in values)
    note(f"Wrote {len(values):,} {what} to {file}.")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In a pipe nothing is wrapped, so that each row is one line."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"

"""The flags that say how to read files, for every command that reads them."""

import gc
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from hotroute.service.cli.flags import FlagGroup, flag
from hotroute.service.cli.output import note
from hotroute.service.formats import ImportResult, ReadOptions, read_files
from hotroute.service.formats.options import SplitChoice

_SHOWN = 10
_COLUMN = "The column or key of the {}; its number if there is no header."

_flag = partial(flag, rich_help_panel="Reading files")
_FLAGS = (
    _flag(
        "as_domain", str, "Make one domain, with the files' labels as its intents.", metavar="NAME"
    ),
    _flag("prefix", str, "Put this before every name, such as github/.", default=""),
    _flag("no_slots", bool, "Drop entity markup."),
    _flag(
        "out_of_scope",
        list[str],
        "A label whose examples are to be refused. Repeat it for more.",
        metavar="LABEL",
    ),
    _flag("text_column", str, _COLUMN.format("utterances"), metavar="NAME"),
    _flag(
        "split",
        SplitChoice,
        "Which examples to read, where files have a test or validation split.",
        default="train",
    ),
    _flag("label_column", str, _COLUMN.format("labels"), metavar="NAME"),
)


ReadFlags = Annotated[ReadOptions, FlagGroup(ReadOptions.of_flags, _FLAGS)]


def read_and_report(paths: Sequence[Path], options: ReadOptions) -> ImportResult:
    """Reads the files, and says on standard error what was left out."""
    gc.disable()  # Its passes over all that was read so far would take longer than the reading.
    try:
        result = read_files(paths, options)
    finally:
        gc.enable()
    report(result)
    return result


def report(result: ImportResult) -> None:
    for skipped in result.skipped:
        more = "; …" if len(skipped.names) > _SHOWN else ""
        names = "; ".join(skipped.names[:_SHOWN])
        note(f"skipped {skipped.reason} ({skipped.count:,}): {names}{more}")
    for warning in result.warnings:
        note(f"warning: {warning}")

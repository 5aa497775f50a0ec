"""The flags that say how to read files, for every command that reads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from hotroute.service.cli.output import note
from hotroute.service.formats import ImportResult, ReadOptions, read_files

_PANEL = "Reading files"
_SHOWN = 10

AsDomain = Annotated[
    str | None,
    typer.Option(
        "--as-domain",
        metavar="NAME",
        help="Make one domain, with the files' labels as its intents.",
        rich_help_panel=_PANEL,
    ),
]
Prefix = Annotated[
    str,
    typer.Option(
        "--prefix", help="Put this before every name, such as github/.", rich_help_panel=_PANEL
    ),
]
NoSlots = Annotated[
    bool, typer.Option("--no-slots", help="Drop entity markup.", rich_help_panel=_PANEL)
]
OutOfScope = Annotated[
    list[str] | None,
    typer.Option(
        "--out-of-scope",
        metavar="LABEL",
        help="A label whose examples are to be refused. Repeat it for more.",
        rich_help_panel=_PANEL,
    ),
]
TextColumn = Annotated[
    str | None,
    typer.Option(
        "--text-column",
        metavar="NAME",
        help="The column or key of the utterances; its number if there is no header.",
        rich_help_panel=_PANEL,
    ),
]
LabelColumn = Annotated[
    str | None,
    typer.Option(
        "--label-column",
        metavar="NAME",
        help="The column or key of the labels; its number if there is no header.",
        rich_help_panel=_PANEL,
    ),
]


def read_options(
    as_domain: str | None = None,
    prefix: str = "",
    no_slots: bool = False,
    out_of_scope: list[str] | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> ReadOptions:
    labels = tuple(out_of_scope or ())
    return ReadOptions(as_domain, prefix, not no_slots, labels, text_column, label_column)


def read_and_report(paths: Sequence[Path], options: ReadOptions) -> ImportResult:
    """Reads the files, and says on standard error what was left out."""
    reading = read_files(paths, options)
    for skipped in reading.skipped:
        more = "; …" if len(skipped.names) > _SHOWN else ""
        names = "; ".join(skipped.names[:_SHOWN])
        note(f"skipped {skipped.reason} ({skipped.count:,}): {names}{more}")
    for warning in reading.warnings:
        note(f"warning: {warning}")
    return reading

"""`hotroute backup` and `restore`. They open the store itself, and need no service."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hotroute.service.cli.output import note, print_json, say
from hotroute.service.cli.remote import AsJson
from hotroute.service.cli.settings import StoreFlags
from hotroute.service.history import backup as archives
from hotroute.service.store import open_store


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")],
    settings: StoreFlags,
    as_json: AsJson = False,
) -> None:
    """Copy every retained version to one file, also while the service runs."""
    with open_store(*settings.store_location()) as store:
        summary = archives.backup(store, file)
    if summary.jobs_left_out:
        note(f"warning: {summary.jobs_left_out:,} unfinished jobs are not in the backup.")
    _report(summary, f"Wrote {file}", as_json)


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    settings: StoreFlags,
    as_json: AsJson = False,
) -> None:
    """Fill an empty store, of either kind, from a backup."""
    with open_store(*settings.store_location()) as store:
        summary = archives.restore(file, store)
    _report(summary, f"Restored {file}", as_json)


def _report(summary: archives.Summary, done: str, as_json: bool) -> None:
    if as_json:
        print_json(asdict(summary))
    else:
        held = f"{summary.versions:,} versions, and {summary.domains:,} domains"
        say(f"{done}: {held} in version {summary.version}.")

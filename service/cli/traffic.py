"""`hotroute traffic import`, `export` and `erase`"""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from hotroute.model.schema.answer import Status
from hotroute.service.cli.output import note, print_json, say, write_json_lines
from hotroute.service.cli.remote import AsJson, RouterName, Url, note_warnings, progress_bar
from hotroute.service.client import Client, ClientError, ErasureJob, Message
from hotroute.service.client.replies import KeptContext
from hotroute.service.formats.messages import CONTEXT_COLUMNS, read_messages
from hotroute.service.formats.sheets import SUFFIXES, Cell, write_sheet

app = typer.Typer(no_args_is_help=True, help="Add to the traffic log, read it, or erase it.")

_BATCH_ITEMS, _BATCH_BYTES = 1_000, 1 << 20


@app.command("import")
def import_files(
    files: Annotated[list[Path], typer.Argument(help="Text, tables or JSON Lines of messages.")],
    text_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column or key of the messages.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what the files hold. Needs no service.")
    ] = False,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Log the messages in files, so that a review reads them."""
    items, added = [item for path in files for item in read_messages(path, text_column)], 0
    if dry_run:
        for item in items:
            print_json(item)
        return
    with Client(url, router=router) as client, progress_bar() as bar:
        try:
            for batch in bar.track(list(_batches(items)), description="sending"):
                added += client.add_traffic(batch)
        except ClientError:
            if added:
                note(f"The first {added:,} of {len(items):,} messages were logged.")
            raise
    if as_json:
        print_json({"added": added})
    else:
        say(f"Logged {added:,} messages.")


@app.command()
def export(
    file: Annotated[
        Path | None, typer.Argument(help="A spreadsheet, or JSON Lines. Or standard output.")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="Only answers of this status.")] = None,
    domain: Annotated[str | None, typer.Option(help="Only answers of this domain.")] = None,
    since: Annotated[datetime | None, typer.Option(help="Only from this local time.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Only this many.")] = None,
    url: Url = None,
    router: RouterName = None,
) -> None:
    """Write the logged messages with their answers, newest first."""
    with Client(url, router=router) as client:
        messages = client.traffic(status=status, domain=domain, since=since, limit=limit)
    if file and file.suffix.lower() in SUFFIXES:
        columns = [*(name for name in Message.model_fields if name != "context"), *CONTEXT_COLUMNS]
        rows = (vars(message) | context_cells(message.context) for message in messages)
        write_sheet(file, columns, ([cell(row[column]) for column in columns] for row in rows))
        note(f"Wrote {len(messages):,} messages to {file}.")
    else:
        write_json_lines(file, messages, "messages")


@app.command()
def erase(
    containing: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The messages that hold this, in any case.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every message, the review and the live accuracy.")
    ] = False,
    learnt: Annotated[
        bool,
        typer.Option(
            "--learnt", help="Also remove the learnt examples, rebuild, and drop older versions."
        ),
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", "--dry-run", help="Show what would go, and erase nothing.")
    ] = False,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Erase messages from the log and from the review, and say what remains."""
    if everything == (containing is not None):
        raise typer.BadParameter("give either --containing TEXT or --all")
    if learnt and everything:
        raise typer.BadParameter("--learnt needs --containing TEXT")
    with Client(url, router=router) as client:
        erased = client.erase_text(containing, learnt=learnt, dry_run=check)
    if as_json:
        print_json(erased)
        return
    examples = f" and {erased.learnt:,} learnt examples" if learnt else ""
    say(f"{'Would erase' if check else 'Erased'} {erased.erased:,} messages{examples}.")
    for each in erased.examples if check else ():
        say(f"  {each.domain} ({'learnt' if each.learnt else 'your own'}): {each.utterance}")
    if isinstance(erased, ErasureJob):
        note_warnings(erased)
    for sentence in erased.remains:
        say(sentence)


def cell(value: Cell | list[str]) -> Cell:
    """A list of names as JSON, since a name may hold any separator."""
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False) if value else None
    return ("true" if value else None) if isinstance(value, bool) else value


def context_cells(context: KeptContext | None) -> dict[str, Cell]:
    return {column: getattr(context, key, None) for column, key in CONTEXT_COLUMNS.items()}


def _batches(items: Sequence[dict[str, Any]]) -> Iterator[Sequence[dict[str, Any]]]:
    start = size = 0
    for end, item in enumerate(items, 1):
        size += len(json.dumps(item))
        if size >= _BATCH_BYTES or end - start == _BATCH_ITEMS or end == len(items):
            yield items[start:end]
            start, size = end, 0

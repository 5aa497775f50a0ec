"""Printing what a write changed, or would change."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

import typer

from hotroute.service.cli.output import REFUSED, print_table, say
from hotroute.service.cli.remote import follow
from hotroute.service.client import Client, Job
from hotroute.service.client.replies import DomainChange

Check = Annotated[bool, typer.Option("--check", help="Show what would change, and change nothing.")]

Why = Annotated[
    str | None, typer.Option("--message", "-m", help="Why. It is kept with the version.")
]

_KINDS = ("added", "updated", "deleted", "unchanged")
_QUOTED = 5
_MOVES = 20


def follow_write(client: Client, job: Job, done: str, *, check: bool, as_json: bool) -> None:
    """Wait for it, and print its changes. `done` is a sentence that its version completes."""
    job = follow(client, job, as_json)
    if not as_json:
        print_changes(job.report.changes if job.report else [], everything=check)
        print_replay(job)
        say("Checked only: nothing was changed." if check else f"{done} {job.model_version}.")


def print_changes(changes: Sequence[DomainChange], *, everything: bool) -> None:
    """A table, then each setting and removed example. Without `everything`, a few of those."""
    if not (changed := [each for each in changes if each.change != "unchanged"]):
        return
    rows = []
    for c in changed:
        kind = f"moved to {c.moved_to}" if c.moved_to else c.change
        rows.append((c.name, kind, c.examples_added, c.examples_removed, " ".join(c.fields)))
    print_table(("domain", "change", "examples added", "examples removed", "what differs"), rows)
    for each in changed:
        for key, now in each.now.items():
            if key in each.was:
                say(f"{each.name}: {key} was {each.was[key]!r}, and becomes {now!r}.")
            elif key == "availability":
                say(f"{each.name}: {key} is {now!r}.")
        if each.removed and not each.moved_to:
            say(f"{each.name} loses:")
            for text in (quoted := each.removed if everything else each.removed[:_QUOTED]):
                say(f"  {text}")
            if more := each.examples_removed - len(quoted):
                say(f"  and {more:,} more")


def print_replay(job: Job) -> None:
    if not (job.report and (replay := job.report.replay) and replay.messages):
        return
    say(f"Of {replay.messages:,} logged messages, {replay.changed:,} would get another answer.")
    for move in replay.moves[:_MOVES]:
        say(f"{move.count:,} from {move.from_ or REFUSED} to {move.to or REFUSED}:")
        for text in move.utterances[:_QUOTED]:
            say(f"  {text}")
    if more := replay.changed - sum(move.count for move in replay.moves[:_MOVES]):
        say(f"and {more:,} more, which --json lists")


def summary(changes: Sequence[DomainChange]) -> str:
    counts = Counter[str](each.change for each in changes)
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in _KINDS)

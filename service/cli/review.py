"""`hotroute review`, and its `export`, `import` and `add`"""

import re
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated

import typer

from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.model.text.normal import normalise
from hotroute.service.cli.changes import Why, print_replay
from hotroute.service.cli.output import note, percent, print_json, print_table, say
from hotroute.service.cli.remote import (
    AsJson,
    RouterName,
    Url,
    follow,
    refuse_flags_before_subcommand,
)
from hotroute.service.cli.traffic import cell, context_cells
from hotroute.service.client import Accuracy, Client, Refused, Review
from hotroute.service.client.replies import ReviewItem
from hotroute.service.errors import NotFound
from hotroute.service.formats.messages import ACCEPT, QUEUE_COLUMNS, Since, read_labels
from hotroute.service.formats.sheets import Cell, write_sheet

app = typer.Typer()

_ORIGIN = re.compile(r"(?P<router>\S+), version (?P<version>\d{1,9}), erasures (?P<count>\d{1,9})")

MessageCount = Annotated[int, typer.Option(min=1, max=1_000, help="How many messages.")]
Stored = Annotated[
    bool, typer.Option("--stored", help="Use the last review, and do not read the traffic again.")
]


@app.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    limit: MessageCount = 10,
    stored: Stored = False,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Review the traffic: what to label, which domains are missing, and the live accuracy."""
    if context.invoked_subcommand:
        refuse_flags_before_subcommand(context)
        return
    with Client(url, router=router) as client:
        review, accuracy = _review(client, limit, stored), client.accuracy()
    if as_json:
        print_json({**review.model_dump(exclude_unset=True), "accuracy": accuracy})
        return
    say(f"Read {review.messages:,} messages. {_describe(accuracy)}")
    if review.groups:
        say("")
        groups = [
            (g.number, g.size, g.name or " ".join(g.words), g.nearest_domain, g.utterances[0])
            for g in review.groups[:limit]
        ]
        about = "name or words" if any(g.name for g in review.groups) else "words"
        print_table(("group", "messages", about, "nearest domain", "example"), groups)
    if review.items:
        say("")
        items = [
            (i.utterance, i.count, _reason(i), i.domain or OUT_OF_SCOPE, _before(i))
            for i in review.items
        ]
        width = 5 if any(item.context for item in review.items) else 4
        header = ("to label", "count", "reason", "answer", "context")
        print_table(header[:width], [row[:width] for row in items])


@app.command()
def export(
    file: Annotated[Path, typer.Argument(help="An .xlsx, .csv or .tsv file.")],
    limit: MessageCount = 100,
    stored: Stored = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    url: Url = None,
    router: RouterName = None,
) -> None:
    """Write the queue as a spreadsheet, with an empty column for the labels."""
    if file.exists() and not force:
        raise typer.BadParameter(f"{file} exists, and may hold labels; --force replaces it")
    with Client(url, router=router) as client:
        review = _review(client, limit, stored, keep_numbers=True)
    items, origin = review.items, f"version {review.live_version}, erasures {review.erasures}"
    rows = (_row(item, f"{router or 'default'}, {origin}") for item in items)
    write_sheet(file, QUEUE_COLUMNS, rows)
    note(f"Wrote {len(items):,} messages to {file}. Fill in `label` from the top, with a domain,")
    note(f"{ACCEPT} to accept the answer, or {OUT_OF_SCOPE}. Then run `hotroute review import`.")


@app.command("import")
def import_labels(
    file: Annotated[Path, typer.Argument(help="The spreadsheet, filled in.")],
    no_learn: Annotated[
        bool, typer.Option("--no-learn", help="Measure only, and add no examples.")
    ] = False,
    sample: Annotated[
        bool, typer.Option("--sample", help="The rows are your own random draw of real traffic.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the labels, and send nothing.")
    ] = False,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Learn the labels in a spreadsheet, as one version."""
    with Client(url, router=router) as client:
        since = _Changes(client, router or "default")
        names = [domain.name for domain in client.domains()]
        items = read_labels(file, names, cache(since.of), keep_repeats=sample)
        if since.erased:
            note(
                f"Left out {since.erased:,} rows. Messages were erased after this sheet was "
                "exported, and the log no longer holds these."
            )
        if dry_run:
            for item in items:
                print_json(item)
            return
        reply = client.feedback_batch(items, learn=not no_learn, sample=sample)
        job = reply.job and follow(client, reply.job, as_json=False)
        accuracy = client.accuracy()
    if as_json:
        print_json({"results": reply.results, "job": job, "accuracy": accuracy})
        return
    wrong = sum(not result.correct for result in reply.results)
    version = f" Version {job.model_version}." if job else ""
    say(f"Labelled {len(items):,} messages, of which {wrong:,} were answered wrongly.{version}")
    if reply.warning:
        follow_ups = sum(result.follow_up for result in reply.results)
        say(f"Follow-ups are counted, but not learnt. There were {follow_ups:,}.")
    say(_describe(accuracy))


@app.command()
def add(
    group: Annotated[int, typer.Argument(min=1, help="Its number in `hotroute review`.")],
    name: Annotated[
        str | None, typer.Argument(help="The new domain's name.", show_default="the suggested one")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Print its messages and the report, but add nothing.")
    ] = False,
    message: Why = None,
    url: Url = None,
    router: RouterName = None,
) -> None:
    """Make a domain of a group's messages."""
    with Client(url, router=router) as client:
        groups = {each.number: each for each in client.review(limit=1).groups}
        if group not in groups:
            raise NotFound(
                f"The review has no group {group} now. `hotroute review --stored` lists its groups."
            )
        if not (name := name or groups[group].name):
            raise typer.BadParameter(f"no language model has named group {group}; give it a NAME")
        for utterance in (utterances := groups[group].utterances):
            say(f"  {utterance}")
        examples = [{"utterance": text, "source": "feedback"} for text in utterances]
        job = client.add_domain(
            name, examples, dry_run=check, replay=check, message=message, wait=False
        )
        print_replay(job := follow(client, job, False))
    outcome = "Checked only" if check else f"Version {job.model_version}"
    say(f"{outcome}: {name} has these {len(utterances):,} examples.")


class _Changes:
    """Asks the service what has happened since a sheet was exported."""

    def __init__(self, client: Client, router: str) -> None:
        self._client, self._router = client, router
        self.erased = 0

    def of(self, exported_from: str) -> Since:
        found = _ORIGIN.fullmatch(exported_from)
        if not found or found["router"] != self._router:
            return Since()
        review = self._client.review(limit=1, since=int(found["version"]))
        for old, new in review.moved.items():
            if new:
                note(f"{old} became {new} after this sheet was exported, and its labels follow it.")
        if review.erasures <= int(found["count"]):
            return Since(review.moved)
        return Since(review.moved, self._is_erased)

    @cached_property
    def _logged(self) -> set[str]:
        messages = self._client.traffic(limit=None)
        before = (t for m in messages if m.context for t in (m.context.utterance, m.context.bot))
        return {normalise(text) for text in (*(m.utterance for m in messages), *before) if text}

    def _is_erased(self, text: str) -> bool:
        """The store keeps no trace of what was erased, so one that has expired counts too."""
        is_gone = normalise(text) not in self._logged
        self.erased += is_gone
        return is_gone


def _review(client: Client, limit: int, stored: bool, keep_numbers: bool = False) -> Review:
    if not stored:
        try:
            job = client.start_review(wait=False, keep_numbers=keep_numbers)
        except Refused as error:
            # Disputes with the language model need no traffic log.
            left = client.review(limit=1).items if error.code == "traffic_off" else []
            if not (left and left[0].reason == "disputed"):
                raise
        else:
            follow(client, job, as_json=False)
    return client.review(limit=limit)


def _reason(item: ReviewItem) -> str:
    if item.reason != "disputed":
        return item.reason
    return f"disputed: the language model says {item.llm_domain or OUT_OF_SCOPE}"


def _before(item: ReviewItem) -> str:
    if not (context := item.context):
        return ""
    return " / ".join(filter(None, (context.domain, context.utterance, context.bot)))


def _row(item: ReviewItem, exported_from: str) -> list[Cell]:
    shown: dict[str, Cell] = {
        "exported_from": exported_from,
        "answer": item.domain or OUT_OF_SCOPE,
        "reason": _reason(item),
        "confidence": round(item.confidence, 2),
        **context_cells(item.context),
    }
    return [cell((vars(item) | shown).get(column)) for column in QUEUE_COLUMNS]


def _describe(accuracy: Accuracy) -> str:
    if accuracy.interval is None:
        return "The live accuracy is unknown until some are labelled."
    low, high = map(percent, accuracy.interval)
    measured = f"on {accuracy.samples:,} random messages"
    return f"The live accuracy is {percent(accuracy.accuracy)} ({low} to {high}), {measured}."

"""`hotroute import` and `export`"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.service.cli.changes import Why, print_changes, print_replay, summary
from hotroute.service.cli.drift import (
    Lacking,
    has_learnt,
    lacking_in_files,
    only_corrections,
    print_lacking,
    refuse_bare_corrections,
)
from hotroute.service.cli.output import FAILED, note, print_json, print_table, say, write_json_lines
from hotroute.service.cli.reading import ReadFlags, read_and_report, report
from hotroute.service.cli.remote import (
    AsJson,
    RouterName,
    Url,
    follow,
    note_warnings,
    print_outcome,
    progress_bar,
)
from hotroute.service.cli.testing import with_tests
from hotroute.service.client import Client, Job, JobFailed, Refused
from hotroute.service.formats import ReadOptions


@dataclass(frozen=True)
class _Source:
    bodies: list[dict[str, Any]]
    prefixes: tuple[str, ...]
    spared: tuple[str, ...] = ()
    status: int = 0

    def covers(self, name: str) -> bool:
        """Whether `--prune` may delete this domain."""
        return name.startswith(self.prefixes) and not name.startswith(self.spared)


def import_files(
    options: ReadFlags,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files and folders of examples.")
    ] = None,
    mcp: Annotated[
        Path | None,
        typer.Option(
            metavar="CONFIG",
            help="Start the servers of this mcpServers file, and import their tools.",
        ),
    ] = None,
    mcp_timeout: Annotated[float, typer.Option(min=0, help="Seconds for each server.")] = 60,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what the files hold. Needs no service.")
    ] = False,
    check: Annotated[
        bool, typer.Option("--check", help="Train and report on the service, but change nothing.")
    ] = False,
    append: Annotated[
        bool, typer.Option("--append", help="Add the files' examples, and remove none.")
    ] = False,
    prune: Annotated[
        bool, typer.Option("--prune", help="Delete the domains under --prefix that the files lack.")
    ] = False,
    prune_all: Annotated[
        bool, typer.Option("--prune-all", help="Delete every domain that the files lack.")
    ] = False,
    tests: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Its labelled rows become the domains' tests."),
    ] = None,
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="With --check, exit with 1 if the router differs.")
    ] = False,
    message: Why = None,
    force: Annotated[
        bool, typer.Option("--force", help="Import even if a domain loses most of its examples.")
    ] = False,
    write_examples: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The language model writes N more for each domain."),
    ] = None,
    save_written: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save those as .jsonl, to edit and import.")
    ] = None,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Send the domains in files to a running service, all or nothing."""
    if bool(files) == bool(mcp):
        raise typer.BadParameter("give files, or --mcp CONFIG")
    if prune and not (options.prefix or mcp):
        raise typer.BadParameter("--prune needs --prefix, which says which domains it may delete")
    if exit_code and (dry_run or not check):
        raise typer.BadParameter("--exit-code needs --check, and no --dry-run")
    if (prune or prune_all) and append:
        raise typer.BadParameter("--append removes nothing, and --prune deletes domains; use one")
    if write_examples and dry_run:
        raise typer.BadParameter("--dry-run asks no service; preview --write-examples with --check")
    if save_written and not write_examples:
        raise typer.BadParameter("--save-written needs --write-examples")
    options = replace(options, names_alone=True)  # The service knows whether it can teach them.
    source = (
        _from_servers(mcp, options, mcp_timeout)
        if mcp
        else _Source(read_and_report(files or [], options).bodies(), (options.prefix,))
    )
    if prune_all:
        refuse_bare_corrections(source.bodies)
        source = replace(source, prefixes=("",))
    wanted = with_tests(source.bodies, tests, options) if tests else source.bodies
    prune = prune or prune_all
    if dry_run:
        _print_domains(wanted, as_json)
        if prune:
            note("--dry-run does not ask the service; --check shows what --prune would delete.")
        raise typer.Exit(source.status)
    with Client(url, router=router) as client:
        live = [domain.name for domain in client.domains()] if prune or check else []
        in_files = {body["name"] for body in wanted}
        gone = [name for name in live if prune and source.covers(name) and name not in in_files]
        if prune_all and OUT_OF_SCOPE in gone and has_learnt(client.domain(OUT_OF_SCOPE)):
            gone.remove(OUT_OF_SCOPE)
        if not (wanted or gone):
            note("No server gave a tool, so nothing was changed.")
            raise typer.Exit(source.status)
        try:
            job = client.add_domains(
                wanted,
                merge="append" if append else "update",
                delete=gone,
                force=force,
                dry_run=check,
                replay=check,
                message=message,
                write_examples=write_examples,
                wait=False,
            )
        except Refused as error:
            if "no examples and no description" in str(error):
                note("Names alone need --write-examples, or a router that defers.")
            raise
        if written := job.written_examples:
            _show_written(written, save_written, as_json)
        try:
            job = follow(client, job, as_json, quiet=True)
        except JobFailed as failure:
            if failure.job.report and not as_json:
                print_changes(failure.job.report.changes, everything=check)
                print_replay(failure.job)
            if (failure.job.error or {}).get("code") == "regression":
                note("--force imports these files in spite of the overlap.")
            raise
        lacking = lacking_in_files(client, live, wanted, options.prefix) if check else {}
    if written:
        job = job.model_copy(update={"written_examples": written})
    changed = _print_import(job, check, lacking, as_json)
    raise typer.Exit(FAILED if exit_code and (changed or lacking) else source.status)


def _show_written(written: dict[str, list[str]], file: Path | None, as_json: bool) -> None:
    if not as_json:
        rows = [(name, text) for name, texts in written.items() for text in texts]
        print_table(("domain", "written by the language model"), rows)
    if file:
        domains = [{"name": name, "examples": texts} for name, texts in written.items()]
        write_json_lines(file, domains, "domains")


def _from_servers(config: Path, options: ReadOptions, seconds: float) -> _Source:
    from hotroute.service.agent.listing import list_servers

    listings, bodies = list_servers(config, options, seconds), []
    for name, listing in listings.items():
        if listing.failure:
            note(f"error: the server {name!r} failed, and keeps its tools: {listing.failure}")
        elif listing.skipped:
            note(f"skipped the server {name!r}, which {listing.skipped}")
        elif listing.found:
            report(listing.found)
            bodies += listing.found.bodies()
    spared = tuple(each.prefix for each in listings.values() if each.failure or each.skipped)
    owned = (
        (options.prefix,) if options.prefix else tuple(each.prefix for each in listings.values())
    )
    status = FAILED if any(each.failure for each in listings.values()) else 0
    return _Source(bodies, owned, spared, status)


def _print_import(job: Job, check: bool, lacking: Lacking, as_json: bool) -> bool:
    """Returns whether any domain changes."""
    changes = job.report.changes if job.report else []
    changed = [each for each in changes if each.change != "unchanged"]
    if as_json:
        note_warnings(job)
        narrowed = job.model_copy(update={"domains": [each.name for each in changed], **lacking})
        print_json(narrowed if changed else {"status": "unchanged", **lacking})
        return bool(changed)
    print_outcome(job, as_json)
    print_lacking(lacking)
    if not changed:
        say(f"Nothing to change: {summary(changes)}.")
    else:
        print_changes(changed, everything=check)
        print_replay(job)
        added = sum(each.examples_added for each in changed)
        removed = sum(each.examples_removed for each in changed)
        outcome = "Checked only" if check else f"Version {job.model_version}"
        say(f"{outcome}: {summary(changes)}. Examples: {added:,} added, {removed:,} removed.")
    return bool(changed)


def _print_domains(bodies: Sequence[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json({"domains": bodies})
        return
    rows = []
    for body in bodies:
        examples = body.get("examples", [])
        marked = [example for example in examples if isinstance(example, dict)]
        intents = {example.get("intent") for example in marked} - {None}
        names = {slot["name"] for example in marked for slot in example.get("slots") or ()}
        slots = sorted(names.union(body.get("slot_types") or ()))
        availability = body.get("availability", "open")
        rows.append(
            (body["name"], len(examples), len(intents) or "", availability, " ".join(slots))
        )
    print_table(("domain", "examples", "intents", "availability", "slots"), rows)


def export(
    file: Annotated[
        Path | None, typer.Argument(help="Where to write. Without it, to standard output.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="Only domains whose names start so.")] = "",
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Only what feedback taught them.")
    ] = False,
    url: Url = None,
    router: RouterName = None,
) -> None:
    """Write the domains as JSON Lines, which `import` reads back the same."""
    with Client(url, router=router) as client, progress_bar() as bar:
        names = [domain.name for domain in client.domains() if domain.name.startswith(prefix)]
        # Fetch everything before writing, so that a failure does not damage an earlier export.
        read = [client.domain(name) for name in bar.track(names, description="reading domains")]
    bodies = only_corrections(read) if corrections else [domain.definition() for domain in read]
    write_json_lines(file, bodies, "domains")

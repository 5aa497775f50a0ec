"""What the commands that talk to a running service share."""

import sys
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from hotroute.service.cli.output import note, percent, print_json, say
from hotroute.service.client import Client, Job, JobFailed

Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        envvar="HOTROUTE_URL",
        show_default="http://127.0.0.1:8000",
        help="The service. The key is HOTROUTE_ADMIN_KEY, HOTROUTE_TEACH_KEY or HOTROUTE_API_KEY.",
    ),
]
RouterName = Annotated[
    str | None,
    typer.Option("--router", envvar="HOTROUTE_ROUTER", show_default="default", help="The router."),
]
Now = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="Relative dates count from it: ISO 8601 with an offset."),
]
LocaleName = Annotated[
    str | None, typer.Option(metavar="TAG", help="How dates and numbers are read, as en-GB.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def refuse_flags_before_subcommand(context: typer.Context) -> None:
    sources = map(context.get_parameter_source, context.params)
    if any(source and source.name == "COMMANDLINE" for source in sources):
        raise typer.BadParameter(f"put the flags after {context.invoked_subcommand}")


def progress_bar() -> Progress:
    """It is shown only on a terminal, and is erased when it ends."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


def follow(client: Client, job: Job, as_json: bool, *, quiet: bool = False) -> Job:
    """Waits for the job and prints its outcome. Raises `JobFailed` unless it succeeded.

    With `quiet`, it prints only the outcome of a job that did not succeed.
    """
    try:
        with progress_bar() as bar:
            task = bar.add_task(job.status, total=1)
            job = client.wait(
                job,
                on_progress=lambda j: bar.update(task, description=j.status, completed=j.progress),
            )
    except JobFailed as failure:
        print_outcome(failure.job, as_json)
        raise
    except KeyboardInterrupt:
        note(f"Job {job.id} goes on; `hotroute jobs {job.id} --cancel` stops it.")
        raise
    if not quiet:
        print_outcome(job, as_json)
    return job


def print_outcome(job: Job, as_json: bool) -> None:
    """The job as JSON, or else its warnings, regressions and failed tests."""
    if as_json:
        print_json(job)
    if as_json or job.report is None:
        return
    note_warnings(job)
    for loss in job.report.regressions:
        say(f"{loss.domain} falls from {percent(loss.before)} to {percent(loss.after)}, losing:")
        for example in loss.examples[:3]:
            say(f"  {example}")
    for test in job.report.failed_tests:
        outcome = f"goes to {test.answered}" if test.answered else "is refused"
        say(f"A test of {test.domain} {outcome}: {test.utterance}")


def note_warnings(job: Job) -> None:
    for warning in job.report.warnings if job.report else ():
        note(f"warning: {warning.get('message') if isinstance(warning, dict) else warning}")

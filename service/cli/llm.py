"""`hotroute llm`"""

import typer

from hotroute.service.cli.changes import Check, Why, follow_write
from hotroute.service.cli.output import note, percent, print_json, say
from hotroute.service.cli.remote import AsJson, RouterName, Url, refuse_flags_before_subcommand
from hotroute.service.client import Client, LlmFigures

app = typer.Typer()


@app.callback(invoke_without_command=True)
def llm(
    context: typer.Context, url: Url = None, router: RouterName = None, as_json: AsJson = False
) -> None:
    """Show the share of a language model's calls that is saved, and the error of that."""
    if context.invoked_subcommand:
        refuse_flags_before_subcommand(context)
        return
    with Client(url, router=router) as client:
        figures = client.llm()
    if as_json:
        print_json(figures)
    else:
        _print_figures(figures)


@app.command()
def forget(
    check: Check = False,
    message: Why = None,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Remove all the examples that the language model taught, and rebuild."""
    with Client(url, router=router) as client:
        job = client.forget_llm(dry_run=check, replay=check, message=message, wait=False)
        done = "The language model's examples are gone from version"
        follow_write(client, job, done, check=check, as_json=as_json)


def _print_figures(figures: LlmFigures) -> None:
    bound = f"The bound is {percent(figures.max_error)}."
    if not figures.requests:
        say(f"No request has been counted yet. {bound}")
        return
    say(f"Saved {percent(figures.saved)} of {figures.requests:,} requests since {figures.since}.")
    say(f"Deferred {figures.deferred:,}, of which {figures.audits:,} were audits that came back.")
    if figures.interval:
        low, high = map(percent, figures.interval)
        say(f"The error is {percent(figures.error)} (95% interval {low} to {high}). {bound}")
    else:
        say(f"There is no error to measure yet, since no answer has been trusted. {bound}")
    if figures.audits_missing:
        note(
            "warning: too many audits have not come back, so nothing is answered locally. Send "
            "each deferred answer's ticket to /feedback, with the language model's answer."
        )

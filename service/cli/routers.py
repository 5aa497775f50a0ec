"""`hotroute routers`"""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from hotroute.model.routing.recipe import RecipeName
from hotroute.service.cli.changes import Check, Why, follow_write, print_changes
from hotroute.service.cli.output import note, print_json, print_table, say
from hotroute.service.cli.remote import AsJson, Url, refuse_flags_before_subcommand
from hotroute.service.client import Client, JobFailed, RouterInfo
from hotroute.service.routers.record import KeyRole, RouterLimits, RouterSettings

app = typer.Typer()

Name = Annotated[str, typer.Argument(help="The router.")]


@app.callback(invoke_without_command=True)
def routers(context: typer.Context, url: Url = None, as_json: AsJson = False) -> None:
    """List the routers, or manage one."""
    if context.invoked_subcommand:
        refuse_flags_before_subcommand(context)
        return
    with Client(url) as client:
        found = client.routers()
    if as_json:
        print_json({"routers": found, "total": len(found)})
    else:
        _print_routers(found)


@app.command("put")
def put(
    name: Name,
    encoder: Annotated[str | None, typer.Option(help="auto, a hub name, a folder, bilstm.")] = None,
    recipe: Annotated[RecipeName | None, typer.Option(help="How it learns.")] = None,
    refusal_rate: Annotated[float | None, typer.Option(help="How readily it refuses.")] = None,
    early_exit: Annotated[bool | None, typer.Option(help="Skip the transformer if sure.")] = None,
    max_error: Annotated[
        str | None,
        typer.Option(metavar="SHARE", help="Defer to a language model within this error, or off."),
    ] = None,
    llm: Annotated[bool | None, typer.Option(help="Use the service's language model.")] = None,
    traffic_days: Annotated[float | None, typer.Option(help="Keep utterances this long.")] = None,
    locale: Annotated[str | None, typer.Option(help="For requests that have none.")] = None,
    timezone: Annotated[str | None, typer.Option(help="As Europe/Berlin.")] = None,
    max_domains: Annotated[int | None, typer.Option(help="A limit.")] = None,
    max_examples: Annotated[int | None, typer.Option(help="A limit, for each domain.")] = None,
    max_queued_jobs: Annotated[int | None, typer.Option(help="A limit.")] = None,
    requests_per_second: Annotated[float | None, typer.Option(help="On each replica.")] = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="SETTING", help="Go back to the service's own.")
    ] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Create a router, or change its settings."""
    known = (RouterSettings.model_fields | RouterLimits.model_fields).keys()
    given: dict[str, Any] = {k: v for k, v in locals().items() if k in known and v is not None}
    if max_error not in (None, "off"):
        given["max_error"] = _share(given["max_error"])
    given |= dict.fromkeys(setting.replace("-", "_") for setting in unset or ())
    if limits := {key: given.pop(key) for key in RouterLimits.model_fields if key in given}:
        given["limits"] = limits
    with Client(url) as client:
        router = client.put_router(name, **given)
    if as_json:
        print_json(router)
        return
    _print_routers([router])
    if router.job:
        note(f"It is being rebuilt: `hotroute jobs {router.job.id} --router {name} --wait`.")


@app.command("erase")
def erase(
    name: Name,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    check: Check = False,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Erase a router with its history, traffic and keys. This cannot be undone."""
    if not (yes or check):
        typer.confirm(f"Erase the router {name!r} and all of its history?", abort=True, err=True)
    with Client(url) as client:
        job = client.erase_router(name, dry_run=check)
    if as_json:
        print_json(job)
    elif check:
        print_changes(job.report.changes if job.report else [], everything=False)
        say("Checked only: nothing was erased.")
    else:
        say(f"Erased {name}.")


@app.command("copy")
def copy(
    name: Name,
    to: Annotated[str, typer.Argument(help="The router that gets its model.")],
    version: Annotated[int | None, typer.Option(help="Copy this one, not the newest.")] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the other router's corrections too.")
    ] = False,
    check: Check = False,
    message: Why = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """Make one router's model the next version of another, which keeps its corrections."""
    with Client(url, router=to) as client:
        try:
            job = client.copy_router(
                name,
                to,
                version=version,
                replace=replace,
                dry_run=check,
                replay=check,
                message=message,
                wait=check,
            )
        except JobFailed as failure:
            job = failure.job  # `follow_write` prints why.
        done = f"{to} serves the model of {name} from version"
        follow_write(client, job, done, check=check, as_json=as_json)


@app.command("keys")
def keys(
    name: Name,
    add: Annotated[KeyRole | None, typer.Option(help="Make a key with this role.")] = None,
    revoke: Annotated[str | None, typer.Option(metavar="ID", help="Revoke this key.")] = None,
    url: Url = None,
    as_json: AsJson = False,
) -> None:
    """List a router's keys, or add or revoke one."""
    if add and revoke:
        raise typer.BadParameter("give --add or --revoke, not both")
    with Client(url) as client:
        if add:
            new = client.add_key(name, add)
            note(f"Key {new.id} is shown only this once.")
            print_json(new) if as_json else say(new.key)
        elif revoke:
            gone = client.revoke_key(name, revoke)
            print_json(gone) if as_json else say(f"Revoked {gone.id}.")
        elif as_json:
            print_json({"keys": client.keys(name)})
        else:
            rows = [(key.id, key.role, key.created_at) for key in client.keys(name)]
            print_table(("key", "role", "created"), rows)


def _share(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise typer.BadParameter(
            "give a share, as 0.05, or off", param_hint="--max-error"
        ) from None


def _print_routers(found: Sequence[RouterInfo]) -> None:
    rows = []
    for r in found:
        megabytes = f"{(r.bytes or 0) / 1e6:,.1f}"
        rows.append((r.name, r.domains, r.examples, r.model_version, megabytes, r.last_used_at))
    print_table(("router", "domains", "examples", "version", "MB", "last used"), rows)

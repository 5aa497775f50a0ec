"""`hotroute domains`, `jobs` and `versions`"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

import typer

from hotroute.service.cli.changes import Check, Why, follow_write, print_changes
from hotroute.service.cli.output import percent, print_json, print_table, say
from hotroute.service.cli.remote import AsJson, RouterName, Url, follow, print_outcome
from hotroute.service.client import Client, DomainDetail, Job, VersionDiff
from hotroute.service.client.operations import WriteOptions


def domains(
    name: Annotated[str | None, typer.Argument(help="Show this one, with its examples.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the named domain.")] = False,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Give it this name.")] = None,
    merge_into: Annotated[
        str | None, typer.Option(metavar="NAME", help="Move all that it holds into this domain.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Merge in spite of an overlap.")] = False,
    check: Check = False,
    message: Why = None,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """List the domains, or show, rename, merge or delete one."""
    writes = delete + (rename is not None) + (merge_into is not None)
    if writes > 1 or (writes and not name):
        raise typer.BadParameter(
            "give a domain's name, and one of --rename, --merge-into, --delete"
        )
    if ((check or message) and not writes) or (force and merge_into is None):
        raise typer.BadParameter(
            "--check and --message go with a change, and --force with --merge-into"
        )
    more = WriteOptions(message=message, replay=check)
    with Client(url, router=router) as client:
        follow_it = partial(follow_write, client, check=check, as_json=as_json)
        if not name:
            _list_domains(client, as_json)
        elif rename is not None:
            job = client.rename_domain(name, rename, dry_run=check, wait=False, **more)
            follow_it(job, f"{name} is {rename} from version")
        elif merge_into is not None:
            job = client.merge_domain(
                name, merge_into, force=force, dry_run=check, wait=False, **more
            )
            follow_it(job, f"{name} is a part of {merge_into} from version")
        elif delete:
            job = client.delete_domain(name, dry_run=check, wait=False, **more)
            follow_it(job, f"Deleted {name} in version")
        elif as_json:
            print_json(client.domain(name))
        else:
            _print_domain(client.domain(name))


def _list_domains(client: Client, as_json: bool) -> None:
    found = client.domains()
    if as_json:
        print_json({"domains": found, "total": len(found)})
        return
    rows = [
        (d.name, d.example_count, percent(d.accuracy), d.accuracy_samples, d.availability)
        for d in found
    ]
    print_table(("domain", "examples", "accuracy", "measured on", "availability"), rows)


def _print_domain(domain: DomainDetail) -> None:
    say(f"{domain.name} ({domain.availability})")
    if domain.description:
        say(domain.description)
    if domain.accuracy is not None:
        say(f"Accuracy: {percent(domain.accuracy)} on {domain.accuracy_samples} held-out examples")
    for example in domain.examples:
        say(f"  {example if isinstance(example, str) else example['utterance']}")
    if domain.tests:
        say("Tests:")
    for test in domain.tests:
        say(f"  {test}")


def jobs(
    job_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="Show this one.")] = None,
    domain: Annotated[str | None, typer.Option(help="List only this domain's jobs.")] = None,
    status: Annotated[str | None, typer.Option(help="List only jobs with this status.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait until the job ends.")] = False,
    cancel: Annotated[bool, typer.Option("--cancel", help="Cancel the job.")] = False,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """List recent jobs, or show, wait for or cancel one."""
    if (wait or cancel) and not job_id:
        raise typer.BadParameter("--wait and --cancel need a job's id")
    with Client(url, router=router) as client:
        if not job_id:
            found = client.jobs(domain=domain, status=status)
            if as_json:
                print_json({"jobs": found})
            else:
                _print_jobs(found)
            return
        job = client.cancel_job(job_id) if cancel else client.job(job_id)
        if wait:
            job = follow(client, job, as_json)
        else:
            print_outcome(job, as_json)
        if not as_json:
            _print_jobs([job])
            if job.problem:
                say(job.problem)


def _print_jobs(found: Sequence[Job]) -> None:
    rows = []
    for job in found:
        names, done = _abridged(job.domains), f"{job.progress:.0%}"
        row = job.id, job.kind, names, job.status, done, job.model_version, job.created_at
        rows.append((*row, job.author, _first_line(job.message)))
    columns = "job", "kind", "domains", "status", "progress", "version", "created"
    print_table((*columns, "author", "message"), rows)


def _first_line(message: str | None) -> str:
    return (message or "").partition("\n")[0]


def _abridged(names: Sequence[str], count: int = 0) -> str:
    more = max(count, len(names)) - 2
    return ", ".join(names[:2]) + (f" and {more:,} more" if more > 0 else "")


def _describe_change(change: dict[str, Any]) -> str:
    if "restored" in change:
        return f"restore version {change['restored']}"
    if source := change.get("source"):
        return f"copy version {source['version']} of {source['router'] or 'another router'}"
    return f"{change['kind']} {_abridged(change['domains'], change['domain_count'])}".rstrip()


def _print_diff(diff: VersionDiff, as_json: bool) -> None:
    if as_json:
        print_json(diff)
    elif diff.changes:
        say(f"Since version {diff.version}:")
        print_changes(diff.changes, everything=True)
    else:
        say(f"No domain was added, changed or deleted since version {diff.version}.")


def versions(
    restore: Annotated[
        int | None, typer.Option(metavar="N", help="Serve version N again, as a new version.")
    ] = None,
    diff: Annotated[
        int | None, typer.Option(metavar="N", help="List all that differs from version N.")
    ] = None,
    check: Check = False,
    message: Why = None,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """List the model's versions, or go back to one."""
    if diff is not None and restore is not None:
        raise typer.BadParameter("give --diff or --restore, not both")
    if (check or message) and restore is None:
        raise typer.BadParameter("--check and --message go with --restore")
    more = WriteOptions(message=message, replay=check)
    with Client(url, router=router) as client:
        if diff is not None:
            _print_diff(client.version_diff(diff), as_json)
        elif restore is not None:
            job = client.restore_version(restore, dry_run=check, wait=False, **more)
            done = f"Version {restore} is served again, as version"
            follow_write(client, job, done, check=check, as_json=as_json)
        elif as_json:
            print_json({"versions": client.versions()})
        else:
            rows = [
                (
                    v.version,
                    v.created_at,
                    _describe_change(v.change),
                    v.author,
                    _first_line(v.message),
                )
                for v in client.versions()
            ]
            print_table(("version", "created", "change", "author", "message"), rows)

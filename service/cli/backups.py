"""`hotroute backup` and `restore`. They open the store itself, and need no service."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hotroute.service.cli.output import FAILED, note, print_json, say
from hotroute.service.cli.remote import AsJson
from hotroute.service.cli.settings import StoreFlags
from hotroute.service.errors import Conflict, Invalid
from hotroute.service.history.backup import Summary
from hotroute.service.routers import backup as backups
from hotroute.service.routers.backup import Restored
from hotroute.service.routers.directory import Directory
from hotroute.service.store import open_store
from hotroute.service.store.catalog import DEFAULT
from hotroute.service.store.sqlite.file import FILE_NAME

_VARIABLE = "HOTROUTE_ROUTER"

OneRouter = Annotated[
    str | None,
    typer.Option("--router", show_default=f"{_VARIABLE}, or all", help="This router alone."),
]
AllRouters = Annotated[
    bool, typer.Option("--all-routers", help="FILE is a folder, with a file for each router.")
]


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")],
    settings: StoreFlags,
    router: OneRouter = None,
    all_routers: AllRouters = False,
    as_json: AsJson = False,
) -> None:
    """Copy every retained version of every router to one file, also while the service runs."""
    chosen = _choose(router, all_routers)
    url, folder, *_ = location = settings.store_location()
    if not url and not (folder / FILE_NAME).exists():
        raise Conflict(
            f"There is no store in {folder}, and so no version to back up. "
            "Check --data-dir or --redis-url."
        )
    with open_store(*location, as_it_is=True) as store:
        directory = Directory(store)
        if all_routers:
            for name, summary in backups.backup_to_folder(directory, file):
                _report(summary, f"Wrote {file / name}.zip", as_json, router=name)
        elif chosen:
            _report(backups.backup_router(directory, chosen, file), f"Wrote {file}", as_json)
            if not router:
                _warn_of_variable(chosen, directory.names(), "backed up")
        else:
            _report_all(backups.backup_to_file(directory, file), f"Wrote {file}", as_json)


def restore(
    file: Annotated[Path, typer.Argument(help="A file or a folder that `backup` wrote.")],
    settings: StoreFlags,
    router: OneRouter = None,
    source: Annotated[
        str | None,
        typer.Option(
            "--from", show_default="--router", help="Which of the file's routers to take."
        ),
    ] = None,
    all_routers: AllRouters = False,
    keys: Annotated[
        bool, typer.Option("--with-keys", help="Also a router's keys, even those revoked since.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fill an empty store or router, in a store of either kind, from a backup."""
    chosen = _choose(router, all_routers) or source
    if file.is_dir() and chosen:
        raise Invalid(f"{file} is a folder. Pass --all-routers, or name one of its files.")
    files = backups.routers_in_folder(file) if file.is_dir() else {}
    held = [] if files else backups.routers_in_file(file)
    if all_routers and not (files or held):
        raise Invalid(f"{file} is not a folder that `backup --all-routers` wrote.")
    if source and source not in held:
        raise Invalid(f"{file} is not a backup of several routers with {source} among them.")
    with open_store(*settings.store_location()) as store:
        store.require_safe_start()
        store.require_durable()
        directory = Directory(store)
        if files:
            _restore_folder(directory, files, keys, as_json)
        elif held and not chosen:
            restored = backups.restore_file(directory, file, keys=keys)
            _report_all({n: r.summary for n, r in restored.items()}, f"Restored {file}", as_json)
            _note_keys(*restored.values())
        else:
            name = chosen or DEFAULT
            taken = source or (name if name in held else DEFAULT)
            one = backups.restore_router(directory, name, file, keys=keys, source=taken)
            done = f"Restored {taken} of {file} as {name}" if held else f"Restored {file}"
            _report(one.summary, done, as_json)
            _note_keys(one)
            if not (router or source):
                _warn_of_variable(taken, held, "restored")


def _choose(router: str | None, all_routers: bool) -> str | None:
    """The one router that is meant, if any. Either flag wins over the variable."""
    if router and all_routers:
        raise typer.BadParameter("give --router or --all-routers, not both")
    return None if all_routers else router or os.environ.get(_VARIABLE) or None


def _warn_of_variable(chosen: str, names: list[str], done: str) -> None:
    if others := len(set(names) - {chosen}):
        note(f"warning: {_VARIABLE} is set, so {others:,} other routers were not {done}. Unset it.")


def _restore_folder(
    directory: Directory, files: Mapping[str, Path], keys: bool, as_json: bool
) -> None:
    restored = []
    for name, path in files.items():
        try:
            restored.append(backups.restore_router(directory, name, path, keys=keys))
            _report(restored[-1].summary, f"Restored {path}", as_json, router=name)
        except (Conflict, Invalid) as error:  # So that a restore can be run again.
            note(f"error: {name}: {error}")
    _note_keys(*restored)
    if len(restored) < len(files):
        raise typer.Exit(FAILED)


def _note_keys(*restored: Restored) -> None:
    if count := sum(each.keys_left_out for each in restored):
        note(
            f"warning: {count:,} keys of routers were left out, since some may have been revoked. "
            "Make new ones, or restore with --with-keys."
        )


def _report_all(summaries: Mapping[str, Summary], done: str, as_json: bool) -> None:
    """As JSON it is one object: the figures of `default`, and those of each under `routers`."""
    if as_json:
        _note_jobs(sum(summary.jobs_left_out for summary in summaries.values()))
        each = [{"router": name} | asdict(summary) for name, summary in summaries.items()]
        print_json(asdict(summaries[DEFAULT]) | ({"routers": each} if len(each) > 1 else {}))
        return
    for name, summary in summaries.items():
        _report(summary, f"{done}, router {name}" if len(summaries) > 1 else done, as_json)


def _report(summary: Summary, done: str, as_json: bool, **more: str) -> None:
    _note_jobs(summary.jobs_left_out)
    if as_json:
        print_json(more | asdict(summary))
    else:
        held = f"{summary.versions:,} versions, and {summary.domains:,} domains"
        say(f"{done}: {held} in version {summary.version}.")


def _note_jobs(count: int) -> None:
    if count:
        note(f"warning: {count:,} unfinished jobs are not in the backup.")

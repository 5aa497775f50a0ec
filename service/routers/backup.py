"""Backups of routers: one in a file, all in a file, or all in a folder.

A router's part of a file is its store's backup and its record. In a file of several, `default` is
at the top, as it is when alone, and each other one is under `routers/NAME/`.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from hotroute.model.state.content import FORMAT
from hotroute.service.errors import Conflict, Invalid, RouterNotFound
from hotroute.service.history import backup as archives
from hotroute.service.history.backup import Archive, Checked, Summary
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import NAME, PLAIN_DEFAULT, RouterRecord
from hotroute.service.store.catalog import DEFAULT

_RECORD = "router.json"
_IN_FILE = "routers.json"
_IN_FOLDER = "folder.json"
"""In `default.zip`, which is written last. Like `_IN_FILE`, it lists the routers."""
_NOTHING = Summary(0, 0, 0)


@dataclass(frozen=True)
class Restored:
    summary: Summary
    keys_left_out: int


@dataclass(frozen=True)
class _Part:
    record: RouterRecord | None
    versions: Checked | None


def backup_router(directory: Directory, name: str, path: Path) -> Summary:
    record = directory.get(name)
    with archives.new_archive(path) as archive:
        if not (summary := _write_part(directory, record, archive)).version:
            raise _nothing_to_back_up()
    return summary


def backup_to_file(directory: Directory, path: Path) -> dict[str, Summary]:
    """Every router. One that has no version is in it too, for its settings and keys."""
    if len(names := directory.names()) == 1:
        return {name: backup_router(directory, name, path) for name in names}
    while True:
        # If a router is erased while it is copied, the file would keep a part of it.
        with suppress(RouterNotFound), archives.new_archive(path) as archive:
            summaries = {
                name: _write_part(directory, record, archive, _prefix(name))
                for name in directory.names()
                for record in filter(None, directory.find([name]))
            }
            archive.writestr(_IN_FILE, _listing(list(summaries)))
            return summaries


def backup_to_folder(directory: Directory, folder: Path) -> Iterator[tuple[str, Summary]]:
    """Each to `NAME.zip`. Older files would bring erased routers back, so none may be there."""
    names = sorted(directory.names(), key=lambda name: not _prefix(name))  # `default` goes last.
    with directory.store_of(last := directory.get(names[-1])) as store:
        if len(names) == 1 and last == PLAIN_DEFAULT and not store.head().version:
            raise _nothing_to_back_up()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if any(folder.glob("*.zip")):
        raise Conflict(f"{folder} already holds backups. Name a new folder.")
    written: list[str] = []
    for name in names:
        with suppress(RouterNotFound):
            with archives.new_archive(folder / f"{name}.zip") as archive:
                summary = _write_part(directory, directory.get(name), archive)
                written.append(name)
                if name == names[-1]:
                    archive.writestr(_IN_FOLDER, _listing(written))
            yield name, summary


def routers_in_file(path: Path) -> list[str]:
    """Empty for the backup of one router."""
    with Archive(path) as archive:
        return _routers_in(archive)


def routers_in_folder(folder: Path) -> dict[str, Path]:
    found = {path.stem: path for path in sorted(folder.glob("*.zip")) if NAME.fullmatch(path.stem)}
    if not found:
        raise Invalid(f"{folder} is not a folder that `backup --all-routers` wrote.")
    listed = None
    if DEFAULT in found:
        with Archive(found[DEFAULT]) as archive:
            listed = _read_listing(archive, _IN_FOLDER)
    # Release 0.2.0 wrote no list. Killed while it wrote a file, it left that file's draft.
    has_draft = listed is None and any(folder.glob(".hotroute-*"))
    missing = sorted({DEFAULT, *(listed or ())} - found.keys())
    if missing or has_draft:
        lacks = f"{missing[0]}.zip" if missing else "a file"
        raise Invalid(
            f"{folder} is not a complete backup: it lacks {lacks}, perhaps because the backup was "
            "stopped part-way. Nothing was restored. Use another one, or restore each of its "
            "files with --router.",
            code="bad_backup",
        )
    return found


def restore_router(
    directory: Directory, name: str, path: Path, *, keys: bool = False, source: str = DEFAULT
) -> Restored:
    """Fill a router that has no version, and create it if need be. Its own settings win.

    Keys come back only on request, since some may have been revoked after the backup. `source`
    chooses from a file of several routers.
    """
    with Archive(path) as archive:
        part = _check_part(archive, _prefix(source))
        if keys and (stored := part.record) and stored.keys and stored.name != name:
            message = f"The keys in {path} are for the router {stored.name}, and open no other."
            raise Invalid(message)
        return _restore_part(directory, name, part, keys)


def restore_file(directory: Directory, path: Path, *, keys: bool = False) -> dict[str, Restored]:
    """Every router of a file of several. Nothing is written unless all of them can be.

    One that already has the file's newest version is passed over, so that a restore that was
    stopped can be run again.
    """
    with Archive(path) as archive:
        parts = {name: _check_part(archive, _prefix(name)) for name in _routers_in(archive)}
        done = {name for name, part in parts.items() if _is_restored(directory, name, part)}
        if done == parts.keys() and not keys:
            raise Conflict(f"The store already has all that {path} holds, and was left as it is.")
        return {
            name: _restore_part(directory, name, part, keys, has_versions=name in done)
            for name, part in parts.items()
        }


def _prefix(name: str) -> str:
    """A router's place in a file of several."""
    return "" if name == DEFAULT else f"routers/{name}/"


def _nothing_to_back_up() -> Conflict:
    return Conflict("The store has no version to back up. Check --data-dir or --redis-url.")


def _listing(names: list[str]) -> str:
    return json.dumps({"format": FORMAT, "routers": names})


def _read_listing(archive: Archive, member: str) -> list[str] | None:
    if member not in archive.members:
        return None
    with archives.reading(archive.path):
        names = list(archive.read_json(member)["routers"])
        if DEFAULT not in names or not all(map(NAME.fullmatch, names)):
            raise BadZipFile
    return names


def _routers_in(archive: Archive) -> list[str]:
    names = _read_listing(archive, _IN_FILE) or []
    held = {member.split("/")[1] for member in archive.members if member.startswith("routers/")}
    with archives.reading(archive.path):
        if held - {""} != set(names) - {DEFAULT}:
            raise BadZipFile
    return names


def _write_part(
    directory: Directory, record: RouterRecord, archive: ZipFile, prefix: str = ""
) -> Summary:
    with directory.store_of(record) as store:
        summary = archives.write_store(store, archive, prefix)
    if record != PLAIN_DEFAULT or not summary.version:
        archive.writestr(prefix + _RECORD, record.model_dump_json())
    return summary


def _check_part(archive: Archive, prefix: str) -> _Part:
    record = None
    if prefix + _RECORD in archive.members:
        with archives.reading(archive.path):
            record = RouterRecord.read(json.dumps(archive.read_json(prefix + _RECORD)))
    has_versions = prefix + archives.INDEX in archive.members or archive.log_lengths[prefix]
    return _Part(record, archives.check(archive, prefix) if has_versions or not record else None)


def _is_restored(directory: Directory, name: str, part: _Part) -> bool:
    """Raises if the router holds something else."""
    (record,) = directory.find([name])
    if not (record and part.versions):
        return bool(record)
    with directory.store_of(record) as store:
        if store.head().digest == part.versions.entries[-1].digest:
            return True
        if not archives.is_empty(store):
            raise Conflict(
                f"The router {name} already has versions or waiting jobs, so nothing was restored. "
                "Restore into a new --data-dir or an empty Redis database, or one --router alone."
            )
    return False


def _restore_part(
    directory: Directory, name: str, part: _Part, keys: bool, *, has_versions: bool = False
) -> Restored:
    directory.create(name, {})
    if part.versions and not has_versions:
        with directory.store_of(directory.get(name)) as store:
            archives.fill(store, part.versions)
    left_out = 0
    if stored := part.record:
        merged = directory.change(name, lambda own: _merged(own, stored, keys))
        left_out = sum(key not in merged.keys for key in stored.keys if stored.name == name)
    return Restored(part.versions.summary if part.versions else _NOTHING, left_out)


def _merged(own: RouterRecord, stored: RouterRecord, keys: bool) -> RouterRecord:
    returning = [key for key in stored.keys if keys and key not in own.keys]
    return own.but(settings=stored.settings | own.settings, keys=[*own.keys, *returning])

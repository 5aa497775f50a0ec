"""Every retained version in one zip file, which either store reads."""

import hashlib
import json
import re
import time
import uuid
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, Self
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel

from hotroute.model.runtime.files import replacing
from hotroute.model.state.content import FORMAT
from hotroute.service.errors import Conflict, Invalid, StoreCorrupt, StoreError, StoreUnreachable
from hotroute.service.history.log import History
from hotroute.service.history.manifest import damaged, read_checkpoint, read_record, replay
from hotroute.service.store.base import LogEntry, Store, Transaction, newer_format

INDEX = "hotroute.json"
HOLD_SECONDS = 120.0
BATCH = 32
_LARGEST_INDEX = 64 << 20  # About 400,000 versions.
_LOG_MEMBER = re.compile(r"(.*/|)log/[^/]*\.json")


class _IndexLine(BaseModel):
    version: int
    digest: str
    checkpoint: str


class _Index(BaseModel):
    format: int
    log: list[_IndexLine]


@dataclass(frozen=True)
class Summary:
    version: int
    versions: int
    domains: int
    jobs_left_out: int = 0
    """Jobs that were unfinished when the backup began. No job is copied."""


class Archive:
    """A backup that is open for reading. Each store in it has a prefix, which may be empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            self.zip = ZipFile(path)
        self.members = set(self.zip.namelist())
        logs = (_LOG_MEMBER.fullmatch(member) for member in self.zip.namelist())
        self.log_lengths = Counter(found[1] for found in logs if found)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.zip.close()

    def read_json(self, member: str) -> Any:
        """Call this within `reading`."""
        with self._open(member) as stream:
            fields = json.loads(stream.read(_LARGEST_INDEX))
        if fields["format"] > FORMAT:
            raise newer_format(f"The backup {self.path}", fields["format"])
        return fields

    def verified(self, member: str, digest: str) -> str:
        """Check it in pieces, so that a damaged member that unpacks to gigabytes is never held."""
        with self._open(member) as stream:
            found = hashlib.file_digest(stream, "sha256")  # type: ignore[call-overload]
        if found.hexdigest() != digest:
            raise BadZipFile
        return member

    def blob(self, prefix: str, name: str) -> bytes:
        return self.zip.read(self.verified(f"{prefix}blobs/{name}", name))

    def _open(self, member: str) -> IO[bytes]:
        """zipfile bounds what one read unpacks only for these two methods."""
        if self.zip.getinfo(member).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile
        return self.zip.open(member)


@dataclass(frozen=True)
class Checked:
    """One store of a backup, all of whose members have been read and found whole."""

    archive: Archive
    prefix: str
    entries: list[LogEntry]
    blobs: set[str]
    summary: Summary


def write_store(store: Store, archive: ZipFile, prefix: str = "") -> Summary:
    """Copy the store as it is now, while it is in use."""
    with clean_up_held(store) as renew:
        unfinished = sum(map(len, store.queue().lanes.values()))
        head = store.head()
        if head.version == 0:
            raise nothing_to_back_up()
        entries = History(store).all_entries(head.first, head.version)
        names, domains = _check_log(entries, lambda name: store.get_blobs([name])[0])
        log = [_IndexLine.model_validate(vars(entry)) for entry in entries]
        archive.writestr(prefix + INDEX, _Index(format=FORMAT, log=log).model_dump_json())
        for entry in entries:
            archive.writestr(f"{prefix}log/{entry.version}.json", entry.record)
        for batch in batches(names):
            renew()
            for name, blob in zip(batch, store.get_blobs(batch), strict=True):
                archive.writestr(f"{prefix}blobs/{name}", blob)
    return Summary(head.version, len(entries), domains, unfinished)


def nothing_to_back_up() -> Conflict:
    return Conflict("The store has no version to back up. Check --data-dir or --redis-url.")


def check(archive: Archive, prefix: str = "") -> Checked:
    read = partial(archive.blob, prefix)
    with reading(archive.path):
        entries = _read_log(archive, prefix)
        names, domains = _check_log(entries, read)
        for name in names:
            archive.verified(f"{prefix}blobs/{name}", name)
        _check_checkpoints(entries, read)
    summary = Summary(entries[-1].version, len(entries), domains)
    return Checked(archive, prefix, entries, names, summary)


def fill(store: Store, checked: Checked) -> Summary:
    revision, needs = require_empty(store), sorted(checked.blobs)
    with clean_up_held(store) as renew:
        for batch in batches(needs):
            renew()
            store.put_blobs(checked.archive.blob(checked.prefix, name) for name in batch)
        whole = Transaction(revision, if_digest="", needs=needs, entries=checked.entries)
        if not store.apply(whole):
            raise _not_empty()
    return checked.summary


def _check_log(entries: list[LogEntry], read: Callable[[str], bytes]) -> tuple[set[str], int]:
    """Prove that the entries lead to the last version. Gives their blobs and its domain count."""
    first = entries[0]
    start = read_checkpoint(read(first.checkpoint), first.version)
    if start.digest != first.digest:
        raise damaged(first.version)
    read_record(first)
    names = start.content.blobs() | {entry.checkpoint for entry in entries if entry.checkpoint}
    for entry in entries[1:]:
        names |= read_record(entry).delta.blobs()
    return names, len(replay(start, entries[1:]).content.domains)


def _check_checkpoints(entries: list[LogEntry], read: Callable[[str], bytes]) -> None:
    for entry in (entry for entry in entries if entry.checkpoint):
        whole = read_checkpoint(read(entry.checkpoint), entry.version)
        if (whole.version, whole.digest) != (entry.version, entry.digest):
            raise BadZipFile


def _read_log(archive: Archive, prefix: str) -> list[LogEntry]:
    lines = _Index.model_validate(archive.read_json(prefix + INDEX)).log
    if len(lines) != archive.log_lengths[prefix]:
        raise BadZipFile
    members = (archive.verified(f"{prefix}log/{line.version}.json", line.digest) for line in lines)
    texts = map(archive.zip.read, members)
    return [LogEntry(record=t.decode(), **vars(line)) for t, line in zip(texts, lines, strict=True)]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    except (
        BadZipFile,
        EOFError,
        LookupError,
        OverflowError,
        RuntimeError,
        StoreCorrupt,
        TypeError,
        ValueError,
        zlib.error,
    ):
        raise Invalid(
            f"{path} is not a hotroute backup, or is damaged. Nothing was restored: "
            "try another copy.",
            code="bad_backup",
        ) from None


@contextmanager
def new_archive(path: Path) -> Iterator[ZipFile]:
    try:
        # It holds every example, so only its owner may read it.
        with (
            replacing(path, 0o600) as file,
            ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            yield archive
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.") from None


@contextmanager
def clean_up_held(store: Store) -> Iterator[Callable[[], None]]:
    """The hold runs out by itself if this process dies.

    A store that cannot be written to is read without one. A blob that goes meanwhile is an error.
    """
    name = uuid.uuid4().hex
    renewed = float("-inf")

    def renew() -> None:
        nonlocal renewed
        if time.monotonic() - renewed > HOLD_SECONDS / 4:
            renewed = time.monotonic()
            with suppress(StoreUnreachable):
                store.hold(name, HOLD_SECONDS)

    renew()
    try:
        yield renew
    finally:
        with suppress(StoreError):
            store.hold(name, 0)


def require_empty(store: Store) -> int:
    queue = store.queue()
    if store.head().version or any(queue.lanes.values()):
        raise _not_empty()
    return queue.revision


def _not_empty() -> Conflict:
    return Conflict(
        "The store already has versions or waiting jobs, and was left as it is. "
        "Restore into a new --router, a new --data-dir or an empty Redis database."
    )


def batches(names: Iterable[str]) -> list[list[str]]:
    ordered = sorted(names)
    return [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]

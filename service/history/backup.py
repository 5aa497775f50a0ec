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
from typing import IO, Any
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


class Archive(ZipFile):
    """A backup that is open for reading. Each store in it has a prefix, which may be empty."""

    def __init__(self, path: Path) -> None:
        with reading(path):
            super().__init__(path)
        self.path, self.members = path, set(self.namelist())
        logs = map(_LOG_MEMBER.fullmatch, self.namelist())
        self.log_lengths = Counter(found[1] for found in logs if found)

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
        return self.read(self.verified(f"{prefix}blobs/{name}", name))

    def _open(self, member: str) -> IO[bytes]:
        """zipfile bounds what one read unpacks only for these two methods."""
        if self.getinfo(member).compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise BadZipFile
        return self.open(member)


@dataclass(frozen=True)
class Checked:
    """One store of a backup, all of whose members have been read and found whole."""

    archive: Archive
    prefix: str
    entries: list[LogEntry]
    blobs: set[str]
    summary: Summary


def write_store(store: Store, archive: ZipFile, prefix: str = "") -> Summary:
    """Copy the store as it is now, while it is in use. With no version, nothing is written."""
    unfinished = sum(map(len, store.queue().lanes.values()))
    if not store.head().version:
        return Summary(0, 0, 0, unfinished)
    with clean_up_held(store) as batches:
        head = store.head()
        entries = History(store).all_entries(head.first, head.version)
        names, domains = _check_log(entries, lambda name: store.get_blobs([name])[0])
        log = [_IndexLine.model_validate(vars(entry)) for entry in entries]
        archive.writestr(prefix + INDEX, _Index(format=FORMAT, log=log).model_dump_json())
        for entry in entries:
            archive.writestr(f"{prefix}log/{entry.version}.json", entry.record)
        for batch in batches(names):
            for name, blob in zip(batch, store.get_blobs(batch), strict=True):
                archive.writestr(f"{prefix}blobs/{name}", blob)
    return Summary(head.version, len(entries), domains, unfinished)


def check(archive: Archive, prefix: str = "") -> Checked:
    read = partial(archive.blob, prefix)
    with reading(archive.path):
        entries = _read_log(archive, prefix)
        names, domains = _check_log(entries, read)
        for name in names:
            archive.verified(f"{prefix}blobs/{name}", name)
        for entry in (entry for entry in entries if entry.checkpoint):
            whole = read_checkpoint(read(entry.checkpoint), entry.version)
            if (whole.version, whole.digest) != (entry.version, entry.digest):
                raise BadZipFile
    summary = Summary(entries[-1].version, len(entries), domains)
    return Checked(archive, prefix, entries, names, summary)


def fill(store: Store, checked: Checked) -> Summary:
    revision, needs = store.queue().revision, sorted(checked.blobs)
    if not is_empty(store):
        raise _not_empty()
    with clean_up_held(store) as batches:
        for batch in batches(needs):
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


def _read_log(archive: Archive, prefix: str) -> list[LogEntry]:
    lines = _Index.model_validate(archive.read_json(prefix + INDEX)).log
    if len(lines) != archive.log_lengths[prefix]:
        raise BadZipFile
    members = (archive.verified(f"{prefix}log/{line.version}.json", line.digest) for line in lines)
    texts = map(archive.read, members)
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
def clean_up_held(store: Store) -> Iterator[Callable[[Iterable[str]], Iterator[list[str]]]]:
    """Gives a function that puts hashes in batches, and renews the hold between them.

    The hold runs out by itself if this process dies. A store that cannot be written to is read
    without one. A blob that goes meanwhile is an error.
    """
    name = uuid.uuid4().hex

    def renew() -> float:
        with suppress(StoreUnreachable):
            store.hold(name, HOLD_SECONDS)
        return time.monotonic() + HOLD_SECONDS / 4

    def batches(hashes: Iterable[str]) -> Iterator[list[str]]:
        ordered, due = sorted(hashes), first_due
        for start in range(0, len(ordered), BATCH):
            if time.monotonic() > due:
                due = renew()
            yield ordered[start : start + BATCH]

    first_due = renew()
    try:
        yield batches
    finally:
        with suppress(StoreError):
            store.hold(name, 0)


def is_empty(store: Store) -> bool:
    return not (store.head().version or any(store.queue().lanes.values()))


def _not_empty() -> Conflict:
    return Conflict(
        "The store already has versions or waiting jobs, and was left as it is. "
        "Restore into a new --router, a new --data-dir or an empty Redis database."
    )

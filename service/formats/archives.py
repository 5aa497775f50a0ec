"""Zip files. Members are read in memory, so their names never reach the file system."""

import io
import zipfile
import zlib
from functools import partial
from pathlib import PurePosixPath

from hotroute.service.formats.budget import MEMBERS, UNPACKED
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.sources import Source

_DIRECTORY_ENTRY = b"PK\x01\x02"
_LONGEST_NAME = 1024
_DAMAGE = (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OverflowError)


def members(source: Source) -> list[Source]:
    archive, sources = _open(source), []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        inner = PurePosixPath(member.filename.replace("\\", "/"))
        if inner.name and not member.is_dir():
            name = f"{source.name}/{inner}"
            load = partial(_unpack, archive, member, name)
            sources.append(Source(name, inner, load, source.budget))
    return sources


def _open(source: Source) -> zipfile.ZipFile:
    data = source.load()
    # zipfile reads the whole directory before it can be counted.
    source.budget.spend(MEMBERS, data.count(_DIRECTORY_ENTRY), source.name)
    cause = f"this is not a whole {source.suffix} file; save or export it again"
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE:
        raise FileError(source.name, cause) from None
    listed = archive.infolist()
    source.budget.spend(UNPACKED, sum(member.file_size for member in listed), source.name)
    # Members that overlap would have the same bytes unpacked again and again.
    if sum(member.compress_size for member in listed) > len(data):
        raise FileError(source.name, cause)
    if any(len(member.filename) > _LONGEST_NAME for member in listed):
        raise FileError(source.name, f"a path in it has over {_LONGEST_NAME:,} characters")
    # zipfile enforces a member's declared size while unpacking only for these two methods.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in listed):
        raise FileError(source.name, "it uses an unusual compression; pack it as an ordinary zip")
    return archive


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    try:
        with archive.open(member) as stream:
            # `read()` without a size would unpack all before it checks the declared size.
            return stream.read(member.file_size + 1)
    except _DAMAGE:
        raise FileError(name, "it is damaged or has a password; export it again") from None

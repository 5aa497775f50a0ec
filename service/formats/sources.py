"""The bytes to read: files, folders and archives, within limits."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from hotroute.service.errors import Invalid

MIB = 1 << 20
MAX_FILE_BYTES = 256 * MIB
MAX_UNPACKED_BYTES = 128 * MIB
MAX_MEMBERS = 50_000


class FileError(Invalid):
    """A file cannot be read. The message starts with the location."""

    def __init__(self, where: object, cause: str) -> None:
        super().__init__(f"{where}: {cause}")


@dataclass(frozen=True)
class Source:
    name: str
    """The name to show in messages."""
    path: PurePosixPath
    """Within its folder or archive."""
    load: Callable[[], bytes]

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"

    def text(self) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(self.load()), "utf-8-sig").read()
        except UnicodeDecodeError as error:
            where = self.line(error.object.count(b"\n", 0, error.start) + 1)
            raise FileError(where, "this is not UTF-8 text; save the file as UTF-8") from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        for number, line in enumerate(self.text().split("\n"), 1):
            if line.strip():
                yield number, line.strip()


def from_file(path: Path) -> Source:
    return Source(str(path), PurePosixPath(path.name), partial(_load, path))


def from_folder(folder: Path) -> list[Source]:
    sources = []
    for path in sorted(folder.rglob("*")):
        inner = PurePosixPath(path.relative_to(folder).as_posix())
        if not _is_hidden(inner) and path.is_file():
            sources.append(Source(str(path), inner, partial(_load, path)))
    return _without_common_root(sources)


def from_archive(source: Source) -> list[Source]:
    """Members are read in memory, so their names never reach the file system."""
    archive = open_archive(source)
    sources = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        inner = PurePosixPath(member.filename.replace("\\", "/"))
        if inner.name and not member.is_dir() and not _is_hidden(inner):
            name = f"{source.name}/{inner}"
            sources.append(Source(name, inner, partial(_unpack, archive, member, name)))
    return _without_common_root(sources)


def open_archive(source: Source) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(source.load()))
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        cause = f"this is not a whole {source.suffix} file; save or export it again"
        raise FileError(source.name, cause) from None
    members = archive.infolist()
    if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_UNPACKED_BYTES:
        limits = f"{MAX_MEMBERS:,} files or {MAX_UNPACKED_BYTES // MIB} MiB"
        raise FileError(source.name, f"it unpacks to more than {limits}; split it")
    # zipfile enforces a member's declared size while unpacking only for these two methods.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise FileError(source.name, "it uses an unusual compression; pack it as an ordinary zip")
    return archive


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> bytes:
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError):
        raise FileError(name, "it is damaged or has a password; export it again") from None


def _load(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(path, f"it is larger than {MAX_FILE_BYTES // MIB} MiB; split it")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot read it: {error.strerror}") from None


def _is_hidden(path: PurePosixPath) -> bool:
    """Dot files, Office's lock files and the resource forks that macOS packs."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def _without_common_root(sources: list[Source]) -> list[Source]:
    while len({s.path.parts[0] for s in sources}) == 1 and len(sources[0].path.parts) > 1:
        sources = [Source(s.name, PurePosixPath(*s.path.parts[1:]), s.load) for s in sources]
    return sources

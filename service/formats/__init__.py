"""Reads users' files into domains, through one reader a format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from hotroute.model.schema.domain import Domain
from hotroute.model.schema.limits import Limits
from hotroute.service.formats.assembly import ImportResult, assemble
from hotroute.service.formats.dispatch import KNOWN, read_file, read_folder
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import Findings, Skipped
from hotroute.service.formats.options import ReadOptions
from hotroute.service.formats.sources import Source, from_file, from_folder
from hotroute.service.formats.spellings import respell
from hotroute.service.formats.splits import choosing, held_out, holding, split_called

__all__ = [
    "FileError",
    "ImportResult",
    "ReadOptions",
    "Skipped",
    "read_files",
    "read_test_split",
    "read_upload",
]


def read_files(paths: Iterable[str | Path], options: ReadOptions | None = None) -> ImportResult:
    """Reads files and folders as one set: examples with the same label make one domain."""
    return _finish("the files", _read_paths(paths, options or ReadOptions()))


def read_test_split(paths: Iterable[str | Path], options: ReadOptions) -> list[Domain]:
    """What `read_files` leaves out of them as a test split, or failing that for validation."""
    found = _read_paths(paths, options)
    found.drafts, found.definitions = found.test_drafts, found.test_definitions
    return _finish("the test split", found).domains


def _read_paths(paths: Iterable[str | Path], options: ReadOptions) -> Findings:
    found = Findings(options, Limits())
    for path in dict.fromkeys(map(Path, paths)):
        before = _counts(found)
        with _nesting_explained(path), choosing(found):
            if path.is_dir():
                with holding(found, held_out(split_called(path.name), str(path))):
                    read_folder(from_folder(path, found.budget), found)
            elif path.exists():
                read_file(from_file(path, found.budget), found)
            else:
                raise FileError(path, "there is no such file or folder")
        # A failed export leaves an empty file, and --prune would then delete its domains.
        if _counts(found) == before:
            raise _no_examples(str(path), found)
    respell(found)
    return found


def read_upload(
    filename: str, data: bytes, options: ReadOptions | None = None, limits: Limits | None = None
) -> ImportResult:
    """`filename` only tells the format and names the file in messages."""
    found = Findings(options or ReadOptions(), limits or Limits())
    path = PurePosixPath(PurePosixPath(filename).name)
    with _nesting_explained(filename), choosing(found):
        read_file(Source(filename, path, lambda: data, found.budget), found)
    respell(found)
    return _finish(filename, found)


@contextmanager
def _nesting_explained(name: object) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise FileError(name, "its values are nested too deeply; flatten them") from None


def _counts(found: Findings) -> tuple[int, ...]:
    return len(found.drafts), len(found.definitions), len(found.glossary), len(found.names)


def _finish(name: str, found: Findings) -> ImportResult:
    with _nesting_explained(name):
        result = assemble(found)
    if not result.domains:
        raise _no_examples(name, found)
    return result


def _no_examples(name: str, found: Findings) -> FileError:
    skipped = "".join(f"; skipped {s.reason}: {s.count}" for s in found.skipped.values())
    cause = f"found no examples or descriptions{skipped}"
    if list(found.skipped) == ["other files in the folder"]:
        cause += (
            f". Each has an unknown format, or is a project's own. The known formats are {KNOWN}"
        )
    return FileError(name, cause)

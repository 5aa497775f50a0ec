"""The bytes to read: files and folders."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath

from hotroute.service.formats.budget import LINES, LONGEST_TEXT, MIB, Budget, too_long
from hotroute.service.formats.errors import FileError

MAX_FILE_BYTES = 256 * MIB


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    """The name to show in messages."""
    path: PurePosixPath
    """Within its folder or archive."""
    load: Callable[[], bytes]
    budget: Budget = field(default_factory=Budget)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"

    def text(self) -> str:
        """Every line ends in `\\n`, whichever system wrote it."""
        try:
            return io.TextIOWrapper(io.BytesIO(self.load()), "utf-8-sig").read()
        except UnicodeDecodeError as error:
            where = self.line(error.object.count(b"\n", 0, error.start) + 1)
            raise FileError(where, "this is not UTF-8 text; save the file as UTF-8") from None

    def all_lines(self) -> list[str]:
        """The lines without their ends, of a file in which any line may be an example."""
        text = self.text()
        self.budget.spend(LINES, text.count("\n"), self.name)
        lines = text.split("\n")
        for number, line in enumerate(lines, 1):
            if len(line) > LONGEST_TEXT:
                raise too_long(self.line(number))
        return lines

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, with their numbers."""
        return ((n, line) for n, line in enumerate(map(str.strip, self.all_lines()), 1) if line)


def from_file(path: Path, budget: Budget | None = None) -> Source:
    return Source(str(path), PurePosixPath(path.name), partial(_load, path), budget or Budget())


def from_folder(folder: Path, budget: Budget) -> list[Source]:
    sources = []
    for path in sorted(folder.rglob("*")):
        inner = PurePosixPath(path.relative_to(folder).as_posix())
        if not is_hidden(inner) and path.is_file():
            sources.append(Source(str(path), inner, partial(_load, path), budget))
    return without_common_root(sources)


def _load(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise FileError(path, f"it is larger than {MAX_FILE_BYTES // MIB} MiB; split it")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, f"cannot read it: {error.strerror}") from None


def json_files(sources: Iterable[Source], *patterns: str) -> list[Source]:
    """Those whose paths end as one of these does."""
    return [s for s in sources if s.suffix == ".json" and any(map(s.path.match, patterns))]


def is_hidden(path: PurePosixPath) -> bool:
    """Dot files, Office's lock files and the resource forks that macOS packs."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def without_common_root(sources: list[Source]) -> list[Source]:
    """An agent's `intents` folder stays, since its reader knows the export by it."""
    levels = zip(*(source.path.parts[:-1] for source in sources), strict=False)
    common = [names[0].lower() for names in takewhile(lambda names: len(set(names)) == 1, levels)]
    is_agent = "intents" in common and all(source.suffix == ".json" for source in sources)
    depth = common.index("intents") if is_agent else len(common)
    return [replace(s, path=PurePosixPath(*s.path.parts[depth:])) for s in sources]

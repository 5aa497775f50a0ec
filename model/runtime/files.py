"""Writing a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, mode: int | None = None) -> Iterator[BinaryIO]:
    """Without a `mode`, a file that is replaced keeps its own. A link stays a link."""
    target = path.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".hotroute-", dir=target.parent) as folder:
            draft = Path(folder) / "draft"
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if mode or target.exists():
                draft.chmod(mode or target.stat().st_mode)
            draft.replace(target)
    except OSError as error:  # It would name the draft, which the caller does not know.
        raise OSError(error.errno, error.strerror, str(path)) from None

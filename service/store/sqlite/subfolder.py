"""The SQLite file of a router other than `default`: `routers/ID/hotroute.db` in the data folder."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hotroute.service.errors import RouterNotFound, StoreError
from hotroute.service.store.sqlite.file import SCHEMA, SqliteFile


class SubfolderFile(SqliteFile):
    """Only `create` makes its folder, so nothing that comes after an erasure can bring it back."""

    schema = SCHEMA

    def __init__(self, data_dir: Path, router_id: str, before_use: Callable[[], None]) -> None:
        self._folder = data_dir / "routers" / router_id
        self._sealed = self._folder.with_suffix(".erased")
        super().__init__(self._folder, before_use, reserve_in=data_dir)

    def create(self) -> None:
        with self._translating():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.query("SELECT 1")

    def seal(self) -> None:
        self.close()
        with self._translating(), suppress(FileNotFoundError):
            self._folder.rename(self._sealed)

    def erase(self) -> None:
        self.seal()
        with self._translating(), suppress(FileNotFoundError):
            shutil.rmtree(self._sealed)

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with super().connection() as db:
                yield db
        except StoreError:
            if not self._folder.exists():
                raise RouterNotFound from None
            raise

    def _make_folder(self) -> None:
        pass

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._translate(error) from error

import sqlite3
from contextlib import closing

import pytest

from hotroute.service.errors import NewerFormat, StoreCorrupt, StoreUnreachable
from hotroute.service.store import open_store
from hotroute.service.store.sqlite_file import RESERVE_BYTES, SqliteFile
from tests.stores import write


def run_sql(folder, statement):
    with closing(sqlite3.connect(folder / "hotroute.db", isolation_level=None)) as db:
        db.execute(statement)


def assert_refused_untouched(folder, error):
    before = (folder / "hotroute.db").read_bytes()
    with open_store(None, folder) as store:
        for call in (store.head, lambda: store.put_blobs([b"more"])):
            with pytest.raises(error):
                call()
    assert (folder / "hotroute.db").read_bytes() == before


def test_a_newer_format_is_refused_untouched(tmp_path):
    with open_store(None, tmp_path) as store:
        write(store, weather="rain")
    run_sql(tmp_path, "PRAGMA user_version = 2")
    assert_refused_untouched(tmp_path, NewerFormat)


def test_another_programs_database_is_refused_untouched(tmp_path):
    run_sql(tmp_path, "CREATE TABLE recipes (name)")
    assert_refused_untouched(tmp_path, StoreCorrupt)


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "hotroute.db").write_text("not a database\n" * 100)
    assert_refused_untouched(tmp_path, StoreCorrupt)


def test_erasing_a_large_blob_never_needs_more_room_than_the_reserve(tmp_path, monkeypatch):
    shrink, log_sizes = SqliteFile.shrink, []

    def measured(self):
        log_sizes.append((tmp_path / "hotroute.db-wal").stat().st_size)
        shrink(self)

    with open_store(None, tmp_path) as store:
        hashes = store.put_blobs([b"x" * RESERVE_BYTES])
        store._file.shrink()
        monkeypatch.setattr(SqliteFile, "shrink", measured)
        assert store.sweep(hashes, store.queue().now) == 1
    assert max(log_sizes) < RESERVE_BYTES / 4
    assert (tmp_path / "hotroute.db").stat().st_size < RESERVE_BYTES / 4


def test_a_data_dir_that_is_a_file_is_named_in_the_error(tmp_path):
    (tmp_path / "file").touch()
    with open_store(None, tmp_path / "file") as store, pytest.raises(StoreUnreachable) as caught:
        store.head()
    assert "--data-dir" in caught.value.message

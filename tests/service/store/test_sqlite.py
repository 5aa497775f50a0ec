import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hotroute.service.errors import NewerFormat, StoreCorrupt, StoreMismatch, StoreUnreachable
from hotroute.service.store import open_store
from hotroute.service.store.sqlite.file import RESERVE_BYTES, SqliteFile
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
    run_sql(tmp_path, "PRAGMA user_version = 99")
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


def replace_with_copy(path):
    shutil.copy(path, path.with_name("copy"))
    path.with_name("copy").replace(path)


HARM = {
    "deleted": os.unlink,
    "replaced": replace_with_copy,
    "emptied": lambda path: os.truncate(path, 0),
    "less 100 bytes": lambda path: os.truncate(path, path.stat().st_size - 100),
    "less 3 pages": lambda path: os.truncate(path, path.stat().st_size - 3 * 4096),
}


@pytest.mark.parametrize("harm", HARM)
@pytest.mark.parametrize("name", ["hotroute.db", "hotroute.db-wal", "hotroute.db-shm"])
def test_no_write_is_acknowledged_once_a_file_is_deleted_or_cut(tmp_path, name, harm):
    with open_store(None, tmp_path) as store:
        store.put_blobs([b"x" * 100_000], use_reserve=True)
        store._file.shrink()
        store.put_blobs([b"only in the log" * 1000], use_reserve=True)
        HARM[harm](tmp_path / name)
        for call in (lambda: store.put_blobs([b"more"]), store.head, store.streams.status):
            with pytest.raises(StoreMismatch, match=name):
                call()


def test_clean_up_in_another_process_is_not_taken_for_a_cut_file(tmp_path):
    def churn(number):
        with open_store(None, tmp_path) as other:
            for turn in range(10):
                hashes = other.put_blobs([bytes([number, turn]) * 200_000], use_reserve=True)
                other.sweep(hashes, other.queue().now)

    with open_store(None, tmp_path) as store, ThreadPoolExecutor(2) as pool:
        known = write(store, weather="rain")
        store.wait(0)
        list(pool.map(churn, range(2)))
        assert store.head().digest == known.digest


@pytest.mark.parametrize(("kept", "cause"), [(slice(0), "0 bytes"), (slice(-100), "cut short")])
def test_a_file_that_is_empty_or_cut_at_the_start_is_named_in_a_warning(tmp_path, kept, cause):
    path = tmp_path / "hotroute.db"
    for _ in ("new", "opened again"):
        with open_store(None, tmp_path) as store:
            store.put_blobs([b"x" * 100_000], use_reserve=True)
            assert store.warnings() == []
    path.write_bytes(path.read_bytes()[kept])
    with open_store(None, tmp_path) as store, open_store(None, tmp_path) as its_worker:
        its_worker.head()
        (warning,) = store.warnings()
    assert str(path) in warning and cause in warning


def test_others_cannot_read_a_store_in_a_folder_that_they_can_enter(tmp_path):
    def modes():
        with open_store(None, tmp_path) as store:
            store.put_blobs([b"an example"])
            return {file.stat().st_mode & 0o777 for file in tmp_path.glob("hotroute.db*")}

    assert modes() == {0o600}
    (tmp_path / "hotroute.db").chmod(0o644)  # As earlier releases left it.
    assert modes() == {0o640}

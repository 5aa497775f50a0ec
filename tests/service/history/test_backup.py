import random
from contextlib import suppress
from zipfile import ZipFile

import pytest

from hotroute.service.errors import Conflict, Invalid, NewerFormat, StoreCorrupt
from hotroute.service.history.backup import Summary
from hotroute.service.history.log import History
from hotroute.service.jobs.queue import Jobs
from hotroute.service.routers.backup import backup_router
from hotroute.service.routers.directory import Directory
from hotroute.service.store import open_store
from hotroute.service.worker.cleanup import Retention, clean_up
from tests.stores import backup, put, restore, texts_of, write


@pytest.fixture
def other(tmp_path):
    with open_store(None, tmp_path / "other") as store:
        yield store


@pytest.fixture
def saved(other, tmp_path):
    write(other, weather="rain")
    write(other, taxi="ride")
    backup(other, tmp_path / "saved.zip")
    return tmp_path / "saved.zip"


def rewrite(path, edit):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, edit(data))


def assert_empty(store):
    assert store.head().version == 0
    assert store.blobs_before(store.queue().now + 1) == []


def test_every_retained_version_survives_a_trip_through_the_other_store(store, other, tmp_path):
    manifests = [write(other, weather=str(number)) for number in range(5)]
    clean_up(other, Retention(versions=3, grace_seconds=0))
    Jobs(other).submit(put(taxi="ride"), manifests[-1])
    assert backup(other, tmp_path / "a") == Summary(5, 3, 1, jobs_left_out=1)
    assert (tmp_path / "a").stat().st_mode & 0o077 == 0
    assert restore(tmp_path / "a", store) == Summary(5, 3, 1)
    backup(store, tmp_path / "b")
    with open_store(None, tmp_path / "third") as third:
        restore(tmp_path / "b", third)
        for copy in (store, third):
            assert History(copy).latest(manifests[-1]) is manifests[-1]
            for manifest in manifests[2:]:
                assert History(copy).at(manifest.version) == manifest
                assert texts_of(copy, manifest) == texts_of(other, manifest)
            assert write(copy, taxi="ride").version == 6


def test_writes_and_clean_up_during_a_backup_take_nothing_from_it(backend, other, tmp_path):
    store, rival = backend.open(), backend.open()
    write(store, weather="rain")
    get_blobs = store.get_blobs

    def interleaved(hashes):
        write(rival, weather=f"after version {rival.head().version}")
        clean_up(rival, Retention(versions=1, grace_seconds=0))
        return get_blobs(hashes)

    store.get_blobs = interleaved
    backup(store, tmp_path / "live.zip")
    restore(tmp_path / "live.zip", other)
    assert texts_of(other) == {"weather": "rain"}
    assert clean_up(rival, Retention(versions=1, grace_seconds=0)).versions > 0


def test_a_store_with_versions_is_not_overwritten(store, saved):
    known = write(store, alarm="wake")
    with pytest.raises(Conflict):
        restore(saved, store)
    assert History(store).latest(known) is known


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        (b"rain", b"ruin", Invalid),
        (b"taxi", b"tax1", Invalid),
        (b'"log":[', b'"log":[],"other":[', Invalid),
        (b'{"format":5,"log"', b'{"format":99,"log"', NewerFormat),
    ],
)
def test_an_altered_or_newer_file_is_refused_before_any_write(store, saved, old, new, error):
    rewrite(saved, lambda data: data.replace(old, new))
    with pytest.raises(error):
        restore(saved, store)
    assert_empty(store)


def test_a_file_cut_or_flipped_anywhere_is_refused_or_restored_exactly(saved, other, tmp_path):
    rng, whole = random.Random(0), saved.read_bytes()
    with open_store(None, tmp_path / "target") as target:
        for size in range(0, len(whole), 97):
            saved.write_bytes(whole[:size])
            with pytest.raises(Invalid):
                restore(saved, target)
        assert_empty(target)
        for _ in range(300):
            flipped = bytearray(whole)
            flipped[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
            saved.write_bytes(flipped)
            with suppress(Invalid, Conflict):
                restore(saved, target)
        assert texts_of(target) == texts_of(other)


def test_a_failed_backup_leaves_the_last_good_file(saved, other):
    good = saved.read_bytes()
    name = History(other).latest().content.domains["taxi"]["definition"]
    other._write_blobs({name: b"rotten"}, False)
    with pytest.raises(StoreCorrupt):
        backup(other, saved)
    assert saved.read_bytes() == good
    assert sorted(path.name for path in saved.parent.iterdir()) == ["other", "saved.zip"]


def test_wrong_paths_and_an_empty_store_are_explained(store, saved, other, tmp_path):
    with pytest.raises(Conflict, match="no version"):
        backup_router(Directory(store), "default", saved)
    with pytest.raises(Invalid, match="cannot be read"):
        restore(tmp_path / "absent", store)
    with pytest.raises(Invalid, match="cannot be written"):
        backup(other, tmp_path / "absent" / "file")

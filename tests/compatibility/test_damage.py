"""Damaged `Router` files, blobs and backups."""

import json

import pytest

from hotroute.service.errors import Invalid
from hotroute.service.history.backup import INDEX
from hotroute.service.store import open_store
from tests.file_writers import zipped
from tests.fuzzing import members_of
from tests.fuzzing_codec import FILES, fuzz_backup, fuzz_blobs, fuzz_router_file
from tests.stores import restore


def test_a_damaged_router_file_is_refused_or_is_the_same_router(tmp_path, encoders_open_once):
    assert fuzz_router_file(tmp_path, range(40))["refused"] > 20


def test_a_damaged_blob_is_refused_or_well_formed():
    assert fuzz_blobs(range(300))["refused"] > 100


def test_a_damaged_backup_is_refused_or_restored_whole(tmp_path):
    assert fuzz_backup(tmp_path, range(20))["refused"] > 10


@pytest.mark.parametrize(
    "edit", [list.pop, lambda log: log[-1].update(checkpoint=log[0]["checkpoint"])]
)
def test_a_backup_whose_index_leads_to_an_older_version_is_refused(tmp_path, edit):
    members = members_of((FILES / "backup.zip").read_bytes())
    index = json.loads(members[INDEX])
    edit(index["log"])
    (path := tmp_path / "backup.zip").write_bytes(zipped(members | {INDEX: json.dumps(index)}))
    with open_store(None, tmp_path) as store, pytest.raises(Invalid, match="damaged"):
        restore(path, store)

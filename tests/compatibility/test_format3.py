"""A `Router` file and a backup of format 3, which has slot types. Never write them again."""

import tarfile
from pathlib import Path

import pytest

from hotroute.model import Router
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.schema.query import Query
from hotroute.model.state.codec import Codec
from hotroute.service.history.log import History
from hotroute.service.store import open_store
from tests.service.stepping import ENCODERS
from tests.stores import backup, restore

ASKED = {"utterance": "cancel my order QP-48213 to NYC from Friday", "now": "2022-03-15T09:00Z"}
SLOTS = [("order", None), ("city", "New York"), ("when", "2022-03-11")]


def unpacked(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp(name)
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return unpacked("format3", tmp_path_factory)


def values(answer):
    return [(slot.name, slot.resolved or slot.canonical) for slot in answer.slots]


def test_the_router_file_keeps_its_types_also_when_saved_again(files, tmp_path):
    router = Router.load(files / "router.zip")
    assert values(router.classify(**ASKED)) == SLOTS
    router.save(tmp_path / "saved")
    assert values(Router.load(tmp_path / "saved").classify(**ASKED)) == SLOTS


def test_the_backup_keeps_its_types_also_when_backed_up_again(files, tmp_path):
    path = files / "backup.zip"
    for name in ("first", "second"):
        with open_store(None, tmp_path / name) as store:
            restore(path, store)
            state = Codec(store.get_blobs, ENCODERS).decode(History(store).at(3).content)
            assert values(answer_all(state, [Query(**ASKED)])[0].answer) == SLOTS
            backup(store, path := tmp_path / f"{name}.zip")

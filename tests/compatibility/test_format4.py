"""A `Router` file and a backup of format 4, which has a first stage. Never write them again.

Their cuts were fitted with a looser tolerance than the product's, so that they could be small.
"""

import pytest

from hotroute.model import Router
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.state.codec import Codec
from hotroute.service.history.log import History
from hotroute.service.store import open_store
from tests.compatibility.test_format3 import unpacked
from tests.model.building import a_query
from tests.service.stepping import ENCODERS
from tests.stores import backup, restore

ASKED = "show me the pizza now"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return unpacked("format4", tmp_path_factory)


def test_the_router_file_exits_early_also_when_saved_again(files, tmp_path):
    Router.load(files / "router.zip").save(tmp_path / "saved")
    for path in (files / "router.zip", tmp_path / "saved"):
        answer = Router.load(path).classify(ASKED)
        assert (answer.domain, answer.stage) == ("pizza", "fast")
        assert answer.confidence == pytest.approx(0.9595, abs=0.002)


def test_the_backup_exits_early_also_when_backed_up_again(files, tmp_path):
    path = files / "backup.zip"
    for name in ("first", "second"):
        with open_store(None, tmp_path / name) as store:
            restore(path, store)
            state = Codec(store.get_blobs, ENCODERS).decode(History(store).at(4).content)
            backup(store, path := tmp_path / f"{name}.zip")
        (result,) = answer_all(state, [a_query(ASKED)], early_exit=True)
        assert (result.answer.domain, result.answer.stage) == ("pizza", "fast")

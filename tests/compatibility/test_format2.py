"""A `Router` file and a backup of format 2. Never write format2/ again.

Their model-labelled domains have corrections, refusals, a labelled sample, and a large domain with
amendments. The recorded answers include messy texts, so a changed rule for cleaning shows here.
"""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from hotroute.model import Router
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.state.codec import Codec
from hotroute.service.history.log import History
from hotroute.service.store import open_store
from tests.model.building import a_query
from tests.service.stepping import ENCODERS
from tests.stores import restore
from tests.utterances import LAUNDRY

FILES = Path(__file__).parent / "format2"
RECORDED = json.loads((FILES / "recorded.json").read_text())


def assert_as_recorded(answer, then):
    assert (answer.domain, [slot.value for slot in answer.slots]) == (then["domain"], then["slots"])
    if answer.domain:  # Processors differ in how they round to int8.
        first = {key: asdict(answer.candidates[0])[key] for key in then["first"]}
        assert first == pytest.approx(then["first"], abs=0.1)


def test_the_router_file_gives_its_answers_and_goes_on_learning():
    router, recorded = Router.load(FILES / "router.zip"), RECORDED["router"]
    assert router.definitions() == recorded["domains"] and len(router._state.model.sample) == 5
    for text, then in recorded["answers"].items():
        assert_as_recorded(router.classify(text), then)
    router.feedback(LAUNDRY[0], "parcels", learn=True)
    assert router.classify(LAUNDRY[0]).domain == "parcels"


def test_the_backup_gives_its_examples_and_answers(tmp_path):
    with open_store(None, tmp_path) as store:
        restore(FILES / "backup.zip", store)
        state = Codec(store.get_blobs, ENCODERS).decode(History(store).latest().content)
        read = {name: json.loads(each.read_bytes()) for name, each in state.domains.items()}
    assert {name: each["examples"] for name, each in read.items()} == RECORDED["backup"]["examples"]
    for text, then in RECORDED["backup"]["answers"].items():
        assert_as_recorded(answer_all(state, [a_query(text)])[0].answer, then)

"""A router that the first release saved. Never write its files again."""

import json
from pathlib import Path

import pytest

from hotroute.model import Router
from tests.model.library.examples import PIZZA, THREE

FILES = Path(__file__).parent / "format1"


def test_a_first_release_router_gives_its_answers_and_goes_on_learning():
    router = Router.load(FILES / "router.zip")
    router.add("pizza", PIZZA)
    for text, then in json.loads((FILES / "answers.json").read_text()).items():
        now = router.classify(text)
        assert (now.domain, [slot.value for slot in now.slots]) == (then["domain"], then["slots"])
        # Processors differ in how they round to int8.
        assert now.candidates[0].score == pytest.approx(then["score"], abs=0.05)
    assert {d["name"]: d["examples"] for d in router.definitions()[:3]} == THREE
    assert router.classify("bring me a pizza").domain == "pizza"

"""A model that the first release trained. Never write its files again."""

import json
from pathlib import Path

import pytest

from hotroute.service.store import open_store
from tests.processes import Service
from tests.stores import restore
from tests.utterances import LAUNDRY, RIDES

FILES = Path(__file__).parent / "format1"


def test_a_first_release_model_gives_its_answers_and_goes_on_learning(tmp_path):
    with open_store(None, tmp_path) as store:
        restore(FILES / "model.zip", store)
    with Service(data_dir=tmp_path, no_auto_rebuild=True) as service:
        service.add("laundry", LAUNDRY)
        for text, then in json.loads((FILES / "answers.json").read_text()).items():
            now = service.classify(text)
            assert all(slot.pop("confidence") > 0 for slot in now["slots"])  # They had none then.
            assert [now[k] for k in ("domain", "slots")] == [then[k] for k in ("domain", "slots")]
            scores = {candidate["domain"]: candidate["score"] for candidate in now["candidates"]}
            for old in then["candidates"]:  # Processors differ in how they round to int8.
                assert scores[old["domain"]] == pytest.approx(old["score"], abs=0.05)
        rides = service.get("/domains/rides", version=1)
        assert (rides["examples"][:-1], rides["metadata"]) == (RIDES, {"team": 7})
        assert service.classify("is my wash done")["domain"] == "laundry"

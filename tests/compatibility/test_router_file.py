"""A file that the `Router` of release 0.1.0 saved. Never write release1/router.* again.

Its model-labelled domains hold what that `Router` accepted and the service refuses: names with
empty segments or invisible characters, such intents and slots, metadata that is a list, a text or
20 kB long, blank and long enabled domains, and any JSON value as an example's `source`.
router.json has the release's `definitions()` and answers.
"""

import json
from pathlib import Path

import pytest

from hotroute.model import Router
from tests.utterances import LAUNDRY

FILES = Path(__file__).parent / "release1"
RECORDED = json.loads((FILES / "router.json").read_text())


def assert_as_recorded(router):
    count = len(RECORDED["definitions"])
    assert router.definitions()[:count] == RECORDED["definitions"]
    for text, then in RECORDED["answers"].items():
        now = router.classify(text)
        assert now.domain == then["domain"]
        assert (now.intent and now.intent.name) == (then["intent"] and then["intent"]["name"])
        assert [(s.name, s.value) for s in now.slots] == [
            (s["name"], s["value"]) for s in then["slots"]
        ]
        # Processors differ in how they round to int8.
        assert now.candidates[0].score == pytest.approx(then["candidates"][0]["score"], abs=0.05)


def test_a_router_file_with_values_that_the_service_refuses_still_loads():
    router = Router.load(FILES / "router.zip")
    assert router.domains == [domain["name"] for domain in RECORDED["definitions"]]
    assert_as_recorded(router)
    assert router.classify("wake me at five", ["a//b"], restrict=True).candidates[0].enabled


def test_such_a_router_can_be_changed_and_saved_again(tmp_path):
    router = Router.load(FILES / "router.zip")
    router.add("laundry", LAUNDRY)
    router.save(tmp_path / "again")
    again = Router.load(tmp_path / "again")
    assert_as_recorded(again)
    assert again.classify("is my washing done").domain == "laundry"
    again.remove("a//b")
    assert "a//b" not in again.domains
    invisible = next(name for name in again.domains if not name.isprintable())
    again.rename(invisible, "visible")
    assert "visible" in again.domains

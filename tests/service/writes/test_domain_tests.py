"""A domain's tests stop the writes that would break them, and only warn of a person's overrule."""

import pytest

from hotroute.model import FailedTestsError, Router
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import Fit, Policy, Teach
from hotroute.model.deferring.records import Lesson
from hotroute.model.schema.domain import Domain
from hotroute.model.state.state import State
from tests.routers import new_router
from tests.service.stepping import ENCODERS
from tests.utterances import LAUNDRY, PLANTS, RIDES

TEST = "get me a taxi to the airport"
AIRPORT = [TEST, "a shuttle to the airport", "airport transfer please", "a lift to the terminal"]


@pytest.fixture
def shop(keyed):
    router = new_router(keyed, "shop", ["rides", "laundry"])
    router.write("PATCH", "/domains/rides", {"tests": [TEST]})
    return router


def assert_rejected(job):
    assert (job["status"], job["error"]["code"]) == ("rejected", "tests_failed")
    assert TEST in job["error"]["message"]
    assert [(t["domain"], t["utterance"]) for t in job["report"]["failed_tests"]] == [
        ("rides", TEST)
    ]


def test_a_write_that_would_break_a_test_is_rejected_even_with_force(shop, keyed):
    new_router(keyed, "staging", ["rides", "laundry"]).add("airport", AIRPORT, force=True)
    versions, airport = shop.get("/versions"), {"name": "airport", "examples": AIRPORT}
    for method, path, body in [
        ("POST", "/domains", airport),
        ("POST", "/domains", airport | {"availability": "never"}),
        ("POST", "/domains/batch", {"domains": [airport], "merge": "update"}),
        ("PATCH", "/domains/laundry", {"add_examples": AIRPORT}),
    ]:
        for dry_run in (True, False):
            assert_rejected(
                shop.write(method, path, body | {"force": True, "dry_run": dry_run}, 409)
            )
    assert_rejected(keyed.write("POST", "/routers/staging/copy", {"to": "shop"}, 409))
    assert shop.get("/versions") == versions and shop.classify(TEST)["domain"] == "rides"
    moved = [airport | {"tests": [TEST]}, {"name": "rides", "examples": RIDES, "tests": []}]
    job = shop.add_all(moved, merge="update", force=True)
    assert any("also an example" in warning for warning in job["report"]["warnings"])


def test_a_new_test_must_pass_at_the_routers_own_refusal_rate(shop):
    job = shop.write("PATCH", "/domains/laundry", {"tests": ["call me a cab"]}, 409)
    assert job["report"]["failed_tests"][0]["answered"] == "rides"
    doubtful, found = ["I need to get across town", "is my shirt clean", "what is love"], set()
    for rate in (0, 0.5):
        shop.put(refusal_rate=rate)
        for text in doubtful:
            answer = shop.classify(text)
            name, passes = answer["candidates"][0]["domain"], answer["domain"] is not None
            body = {"tests": [text], "dry_run": True}
            shop.write("PATCH", f"/domains/{name}", body, 200 if passes else 409)
            found.add((text, passes))
    assert len(found) > len(doubtful)


def test_a_correction_a_restore_and_a_delete_go_ahead_with_a_warning(shop, keyed):
    def warnings(job):
        return " ".join(job["report"]["warnings"])

    told = {"utterance": TEST, "domain": "laundry", "learn": True}
    corrected = shop.write("POST", "/feedback", told)["job"]
    assert "This breaks 1 test" in warnings(corrected)
    assert "1 test failed before too" in warnings(shop.add("plants", PLANTS))
    assert "failed before" in warnings(keyed.write("POST", "/routers/shop/copy", {"to": "clone"}))
    assert "failed_tests" not in shop.write("POST", "/versions/2/restore")["report"]
    back = shop.write("POST", f"/versions/{corrected['model_version']}/restore")
    assert "This breaks 1 test" in warnings(back)
    assert "This removes 1 test" in warnings(shop.write("DELETE", "/domains/rides"))


def test_tests_are_never_trained_on_and_go_where_their_domain_goes(shop, keyed):
    def scores():
        return shop.classify(TEST)["candidates"]

    before = scores()
    job = shop.write("PATCH", "/domains/rides", {"tests": [TEST, "I need a cab home"]})
    assert job["report"]["changes"][0]["fields"] == ["tests"] and scores() == before
    shop.add_all([{"name": "rides", "examples": [*RIDES, "a lift please"]}], merge="update")
    shop.add_all(
        [{"name": "rides", "description": "Rides", "tests": ["find a taxi"]}], merge="append"
    )
    shop.add("plants", PLANTS, tests=["does my fern need water"], availability="enabled_only")
    shop.add(
        "no", ["tell me a joke", "say something funny"], availability="never", tests=["a joke"]
    )
    shop.write("POST", "/rebuild")
    new_router(keyed, "staging", ["rides", "laundry"])
    keyed.write("POST", "/routers/staging/copy", {"to": "shop"})
    shop.write("PATCH", "/domains/rides", {"name": "cabs"})
    shop.write("POST", "/domains/cabs/merge", {"into": "laundry"})
    merged = shop.get("/domains/laundry")
    assert merged["tests"] == [TEST, "I need a cab home", "find a taxi"]
    assert TEST not in merged["examples"]
    assert "your own examples" in str(shop.http.delete("/traffic?containing=cab home").json())


def test_a_language_model_cannot_teach_a_test_or_break_one():
    own = [
        Domain(name="rides", examples=RIDES, tests=[TEST]),
        Domain(name="laundry", examples=LAUNDRY),
    ]
    policy = Policy(auto_rebuild=False)
    state, _ = apply(State(), Fit(policy, [*own, Domain(name="plants", examples=PLANTS)]), ENCODERS)
    wrong = [(f"{TEST} {end}", "laundry") for end in ("now", "please", "today", "quickly", "again")]

    def teach(*answers):
        lessons = [Lesson(number, 0, *answer) for number, answer in enumerate(answers)]
        return apply(state, Teach(policy, lessons), ENCODERS)

    assert teach((TEST, "rides"))[0] is state
    new, report = teach(*wrong)
    assert new is state and report.rejection.code == "tests_failed"
    new, report = teach(*wrong, ("my cactus is thirsty", "plants"))
    assert [domain.llm_count for domain in new.domains.values()] == [0, 0, 1]
    assert "leaves out 5 answers" in report.warnings[0]


def test_a_router_in_process_raises_for_an_add_and_for_a_rebuild(tmp_path):
    router = Router(device="cpu").fit({"laundry": LAUNDRY, "plants": PLANTS})
    router.add("rides", RIDES, tests=[TEST])
    router.save(tmp_path / "file")
    loaded = Router.load(tmp_path / "file")
    with pytest.raises(FailedTestsError, match="goes to 'airport'"):
        loaded.add("airport", AIRPORT, force=True)
    assert loaded.definitions() == router.definitions()
    # A rebuild scores the same examples differently, so some text near the cut is then refused.
    texts = [
        f"{a} {b}"
        for a in ["go", "need", "find", "book", "drive", "take"]
        for b in ["home", "town", "it", "me", "there", "work", "us"]
    ]
    before = router.classify_batch(texts)
    router.rebuild()
    pairs = zip(texts, before, router.classify_batch(texts), strict=True)
    text, name = next((t, a.domain) for t, a, b in pairs if a.domain not in (None, b.domain))
    loaded.update([d | {"tests": [text]} for d in loaded.definitions() if d["name"] == name])
    with pytest.raises(FailedTestsError, match=text):
        loaded.rebuild()
    assert loaded.classify(text).domain == name

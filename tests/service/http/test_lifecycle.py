import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from tests.processes import demo_domains
from tests.utterances import LAUNDRY, PLANTS, RIDES

WEATHER = demo_domains()[1]["examples"]


def version(service):
    return service.get("/versions", limit=1)["versions"][0]["version"]


def scores(service, text):
    return {c["domain"]: c["score"] for c in service.classify(text, top_k=100)["candidates"]}


def test_a_post_gives_a_job_whose_domain_is_then_routable(demo):
    reply = demo.http.post("/domains", json={"name": "rides", "examples": RIDES})
    assert reply.status_code == 202
    job = demo.get(reply.headers["Location"], wait=300)
    assert (job["kind"], job["domains"], job["progress"]) == ("add", ["rides"], 1)
    assert job["report"]["domains"] == [{"name": "rides", "accuracy": 1, "accuracy_samples": 2}]
    answer = demo.classify("I need a taxi")
    assert (answer["domain"], answer["model_version"]) == ("rides", job["model_version"])
    assert demo.get("/jobs", domain="rides", status="succeeded")["jobs"][0] == job


def test_an_add_leaves_every_old_score_as_it_was(demo):
    before = scores(demo, "when does my flight land")
    demo.add("rides", RIDES)
    assert scores(demo, "when does my flight land").items() > before.items()


def test_a_domain_is_given_back_as_it_was_sent(demo):
    spoken = {"utterance": " Car to Oslo ", "enabled_domains": ["rides", "gone"]}
    sent = {"description": "Rides", "examples": ["007", spoken], "metadata": {"a": [None, 1.5]}}
    demo.add(name="rides", **sent)
    assert demo.get("/domains/rides").items() >= (sent | {"example_count": 2}).items()
    page = demo.get("/domains", limit=2, offset=6)
    assert ([d["name"] for d in page["domains"]], page["total"]) == (["recipes", "rides"], 13)


@pytest.mark.parametrize("name", ["faq/hours", "batch", 'a "b"\\ {c}%20?#', "タクシー 🚕", "null"])
def test_any_printable_name_works_in_paths_and_metrics(demo, name):
    path = f"/domains/{quote(name)}"
    demo.write("PUT", path, {"examples": RIDES})
    assert demo.classify(RIDES[0])["domain"] == demo.get(path)["name"] == name
    assert demo.metric("hotroute_predictions_total")[name] == 1
    demo.write("DELETE", path)
    assert demo.http.get(path).status_code == demo.http.delete(path).status_code == 404
    assert name not in demo.metric("hotroute_predictions_total")
    assert name not in demo.metric("hotroute_domain_accuracy")


def test_a_description_alone_is_enough_and_has_no_accuracy(demo):
    demo.add("houseplants", [], description="Watering and caring for plants")
    assert demo.classify("how often do I water a cactus")["domain"] == "houseplants"
    assert demo.get("/domains/houseplants")["accuracy"] is None
    assert "houseplants" not in demo.metric("hotroute_domain_accuracy")


def test_a_repeat_gives_the_same_job_until_its_domain_is_gone(demo):
    first = demo.add("rides", RIDES)
    assert demo.add("rides", RIDES) == first
    for extra in ({}, {"dry_run": True}):
        assert demo.add("rides", LAUNDRY, 409, **extra)["error"]["code"] == "domain_exists"
    demo.write("DELETE", "/domains/rides")
    assert demo.add("rides", RIDES)["id"] != first["id"]


def test_a_write_that_changes_nothing_makes_no_version(demo):
    made = demo.add("rides", RIDES)["model_version"]
    demo.write("PUT", "/domains/rides", {"examples": RIDES, "metadata": {}, "description": ""})
    demo.write("PATCH", "/domains/rides", {"add_examples": RIDES[:1]})
    demo.write("POST", f"/versions/{made}/restore")
    assert version(demo) == made


def test_a_patch_changes_only_what_it_names(demo):
    made = demo.add("rides", RIDES, description="Taxis", metadata={"team": 1})["model_version"]
    before = scores(demo, RIDES[0])
    demo.write("PATCH", "/domains/rides", {"metadata": {"team": 2}})
    assert scores(demo, RIDES[0]) == before
    demo.write("PATCH", "/domains/rides", {"add_examples": ["taxi!"], "remove_examples": RIDES[2:]})
    expected = {"description": "Taxis", "metadata": {"team": 2}, "examples": [*RIDES[:2], "taxi!"]}
    assert demo.get("/domains/rides").items() >= expected.items()
    assert demo.get("/domains/rides", version=made)["examples"] == RIDES
    emptying = {"remove_examples": expected["examples"], "description": None}
    assert "no examples" in demo.write("PATCH", "/domains/rides", emptying, 409)["error"]["message"]


def test_a_batch_is_one_version_and_all_or_nothing(demo):
    before = version(demo)
    laundry, copy = {"name": "laundry", "examples": LAUNDRY}, {"name": "sky", "examples": WEATHER}
    batch = {"domains": [laundry, copy], "delete": ["news"]}
    assert demo.write("POST", "/domains/batch", batch, 409)["status"] == "rejected"
    assert version(demo) == before
    music = {"name": "music", "examples": PLANTS}
    assert (
        demo.write("POST", "/domains/batch", {"domains": [music]}, 409)["error"]["field"] == "name"
    )
    allowed = copy | {"overlaps": ["weather"]}
    job = demo.add_all([laundry, music, allowed], replace=True, delete=["news"])
    assert job["model_version"] == before + 1
    served = {d["name"]: d["example_count"] for d in demo.get("/domains")["domains"]}
    assert (served["laundry"], served["music"], "news" in served) == (5, 5, False)


def test_the_gate_holds_a_copy_and_says_how_to_go_on(demo):
    before = version(demo)
    job = demo.add("sky", WEATHER, 409)
    (loss,) = job["report"]["regressions"]
    assert (job["status"], loss["domain"]) == ("rejected", "weather")
    assert loss["after"] < loss["before"] and set(loss["examples"]) <= set(WEATHER)
    assert '"overlaps": ["weather"]' in job["error"]["message"]
    assert (
        demo.write("PATCH", "/domains/news", {"add_examples": WEATHER}, 409)["status"] == "rejected"
    )
    for way in ({"overlaps": ["weather"]}, {"force": True}, {"availability": "enabled_only"}):
        report = demo.add("sky", WEATHER, dry_run=True, **way)["report"]
        assert "weather" in report["warnings"][0]
    assert version(demo) == before


def test_a_restore_gives_back_that_versions_answers(demo):
    texts = [RIDES[0], LAUNDRY[0], WEATHER[0]]
    made = demo.add("rides", RIDES)["model_version"]
    answers = [demo.classify(text) for text in texts]
    demo.add_all([{"name": "laundry", "examples": LAUNDRY}], delete=["rides", "weather"])
    demo.write("POST", "/rebuild")
    now = demo.write("POST", f"/versions/{made}/restore")["model_version"]
    assert now == made + 3
    assert [demo.classify(text) for text in texts] == [a | {"model_version": now} for a in answers]
    kinds = [each["change"]["kind"] for each in demo.get("/versions", limit=4)["versions"]]
    assert kinds == ["restore", "rebuild", "batch", "add"]


def test_a_store_emptied_of_domains_refuses_everything_and_learns_again(demo):
    demo.add_all([], delete=[domain["name"] for domain in demo_domains()])
    assert demo.classify(RIDES[0])["status"] == "out_of_scope"
    assert demo.write("POST", "/rebuild", expect=409)["error"]["code"] == "no_domains"
    demo.add("rides", RIDES[:1])
    assert demo.classify("get me a ride")["domain"] == "rides"


def test_a_registration_during_a_rebuild_is_not_lost(demo):
    rebuild = demo.http.post("/rebuild").json()
    demo.add("rides", RIDES)
    demo.get(f"/jobs/{rebuild['id']}", wait=300)
    assert demo.classify("I need a taxi")["domain"] == "rides"


def test_fifty_registrations_at_once_all_land_while_every_request_is_answered(demo):
    done, seen = threading.Event(), []

    def classify():
        while not done.wait(0.01):
            answer = demo.classify(WEATHER[0])
            seen.append(answer["model_version"])
            assert answer["domain"] == "weather"

    def add(number):
        return demo.add(f"room {number}", [f"unlock door {number}"], force=True)["model_version"]

    before = version(demo)
    with ThreadPoolExecutor(51) as pool:
        load = pool.submit(classify)
        try:
            versions = sorted(pool.map(add, range(50)))
        finally:
            done.set()
        load.result()
    assert versions == list(range(before + 1, before + 51))
    assert seen == sorted(seen) and len(set(seen)) > 1
    assert demo.get("/domains")["total"] == 62

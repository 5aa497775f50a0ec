"""The log and the review through HTTP, on two replicas of one Redis."""

from datetime import UTC, datetime, timedelta

import pytest
import redis

from hotroute.service.client import Client, Refused
from hotroute.service.history.manifest import EMPTY
from hotroute.service.http.access import Target
from hotroute.service.jobs.queue import Jobs
from hotroute.service.traffic.reviews import request_review
from hotroute.service.traffic.traffic_log import TrafficLog
from hotroute.service.worker import review as job
from tests.processes import demo_domains
from tests.service.stepping import Service as Stepping
from tests.service.traffic.conftest import ADMIN, USER
from tests.service.traffic.test_log import everything, hear, recorder_on
from tests.stores import eventually
from tests.utterances import GIFT_CARDS, variations

WEATHER = variations(["will it rain in", "how cold is it in"], ["Oslo", "Lima", "Cork", "Bern"])
TRUTH = dict.fromkeys(WEATHER, "weather") | dict.fromkeys(GIFT_CARDS)


@pytest.fixture
def client(logged):
    with Client(logged.url, ADMIN) as client:
        yield client


def dump(service):
    """Every string in its Redis."""
    with redis.Redis.from_url(service.settings["redis_url"]) as link:
        keys = [key for key in link.scan_iter() if link.type(key) == b"hash"]
        return b"".join(value for key in keys for value in link.hvals(key))


def label(client, texts, **flags):
    reply = client.feedback_batch([{"utterance": t, "domain": TRUTH[t]} for t in texts], **flags)
    return reply.results, reply.job and client.wait(reply.job)


def test_no_utterance_reaches_the_store_with_the_log_off_or_log_false(demo, logged, client):
    demo.classify("zebra one")
    demo.write("POST", "/feedback/batch", {"items": [{"utterance": "zebra two", "domain": None}]})
    for path, body in (("/traffic", {"items": [{"utterance": "zebra three"}]}), ("/review", None)):
        assert "--traffic-days" in demo.http.post(path, json=body).json()["error"]["message"]
    assert demo.get("/traffic")["items"] == [] and demo.get("/review")["traffic_days"] == 0
    client.classify("zebra four", log=False)
    client.classify("zebra six", expect={"domain": "music", "slot": "band"})  # A bare reply.
    client.classify_batch([{"utterance": "zebra five", "log": False}, "okapi one"])
    logged.http.post("/model/parse", json={"text": "okapi two"})
    eventually(lambda: b"okapi two" in dump(demo))
    assert b"zebra" not in dump(demo) and b"okapi one" in dump(demo)
    eventually(lambda: demo.metric("hotroute_traffic_kept") == 2)
    off = demo.get("/review")
    assert (off["kept"], off["traffic_days_of"]) == (2, "service")


def test_the_api_key_reads_no_traffic_and_labels_nothing(logged, client):
    client.add_traffic(GIFT_CARDS)
    client.start_review()
    with Client(logged.url, USER) as user:
        for call in (user.traffic, user.review, user.accuracy, user.erase_traffic):
            with pytest.raises(Refused, match="admin key"):
                call()
        before = client.review().items
        assert label(user, GIFT_CARDS)[1] is None
    assert client.review().items == before and client.accuracy().samples == 0


def test_traffic_is_listed_newest_first_with_filters(logged, client):
    client.classify("play jazz for jo@example.org", ["music"], restrict=True)
    assert client.add_traffic(["qwxz jjkl", *WEATHER]) == 9
    *newer, oldest = messages = client.traffic(limit=None)
    assert [each.utterance for each in newer] == [*WEATHER[::-1], "qwxz jjkl"]
    assert (oldest.utterance, oldest.domain) == ("play jazz for [email]", "music")
    assert (oldest.enabled_domains, oldest.restrict) == (["music"], True)
    assert client.traffic(status="out_of_scope") == [newer[-1]]
    assert client.traffic(domain="weather", limit=3) == messages[:3]
    assert client.traffic(since=datetime.now(UTC) + timedelta(minutes=1)) == []
    assert client.traffic(since="2020-01-01") == messages
    page = logged.get("/traffic", limit=4, offset=4)
    client.classify("a newer one moves no page")
    rest = logged.get("/traffic", before=page["next"])
    texts = [each["utterance"] for each in page["items"] + rest["items"]]
    assert texts == [each.utterance for each in messages[4:]] and rest["next"] is None


@pytest.mark.parametrize("query", ["containing=", "containing=%20", "contains=gift"])
def test_a_mistaken_erasure_erases_nothing(logged, client, query):
    client.add_traffic(GIFT_CARDS)
    assert logged.http.delete(f"/traffic?{query}").status_code == 422
    assert len(client.traffic()) == len(GIFT_CARDS)


def test_an_upload_past_the_limit_or_with_a_bad_item_logs_nothing(client):
    for items, cause in ((["a"] * 10_001, "MAX_TRAFFIC_ITEMS"), (["a", " "], r"items\[1\]")):
        with pytest.raises(Refused, match=cause):
            client.add_traffic(items)
    assert client.traffic() == []


def test_only_the_random_share_counts_and_each_label_leaves_the_review(demo, client):
    empty = client.review()
    assert (empty.items, empty.groups, empty.created_at, empty.job) == ([], [], None, None)
    client.add_traffic(TRUTH)
    ended = client.start_review()
    review = client.review()
    assert review.job == ended and review.messages == len(TRUTH)
    drawn = [item for item in review.items if item.reason == "sample"][:3]
    chosen = next(item.utterance for item in review.items if item.reason != "sample")
    results, fitting = label(client, [item.utterance for item in drawn] * 2)
    assert fitting.status == "succeeded"  # They fit the confidence, though nothing was learnt.
    accuracy = client.accuracy()
    assert accuracy.samples == 3 and accuracy.interval[0] < accuracy.interval[1]
    assert accuracy.accuracy == pytest.approx(sum(r.correct for r in results) / 6, abs=1e-4)
    assert label(client, [chosen, drawn[0].utterance])[1] is None
    assert client.accuracy() == accuracy and accuracy.history[0].samples == 3
    eventually(lambda: demo.metric("hotroute_traffic_accuracy") == accuracy.accuracy)
    by_domain = demo.metric("hotroute_traffic_domain_accuracy_samples")
    assert by_domain == {each.name: each.samples for each in accuracy.domains}
    done = {chosen, *(item.utterance for item in drawn)}
    for _ in range(2):
        assert not done & {item.utterance for item in client.review().items}
        client.start_review()
    label(client, [chosen], sample=True)
    assert client.accuracy().samples == 4


def test_a_group_that_became_a_domain_leaves_the_review(client):
    client.add_traffic(TRUTH)
    client.start_review()
    (group,) = client.review().groups
    client.add_domain("gift_cards", group.utterances)
    after = client.review()
    assert after.groups == [] and {item.utterance for item in after.items} <= set(WEATHER)


def test_erased_text_is_nowhere_in_the_store(demo, client):
    client.add_traffic([*GIFT_CARDS, "a gift card for Zelda"])
    client.start_review()
    assert b"Zelda" in dump(demo)
    assert client.erase_traffic(containing="zelda") == 1
    assert b"zelda" not in dump(demo).lower() and client.review().groups
    assert client.erase_traffic() == len(GIFT_CARDS) and client.review().created_at is None


@pytest.mark.usefixtures("encoders_open_once")
def test_erasing_everything_leaves_no_sample_in_the_request_of_its_job(demo, client):
    told = {"utterance": "will it rain on Zelda", "domain": "weather"}
    client.wait(client.feedback_batch([told], sample=True).job)
    assert b"Zelda" in dump(demo)
    client.erase_traffic()
    assert b"Zelda" not in dump(demo)


def test_a_review_that_read_erased_text_is_thrown_away_and_runs_again(tmp_path, monkeypatch):
    with Stepping.on(tmp_path) as service:
        service.write(*demo_domains()[:2])
        recorder, read = recorder_on(service.store), job.review_log
        hear(recorder, "zelda was here", "play jazz")

        def overtaken(*arguments):
            monkeypatch.undo()
            found = read(*arguments)
            recorder.erase("zelda")
            return found

        monkeypatch.setattr(job, "review_log", overtaken)
        traffic, jobs = TrafficLog(service.store), Jobs(service.store)
        queued = request_review(jobs, traffic, 0.025, EMPTY)
        assert request_review(jobs, traffic, 0.025, EMPTY).id == queued.id
        service.step("background")
        assert traffic.reviews.newest() is None
        service.settle()
        assert jobs.get(queued.id).report["messages"] == 1
        assert b"zelda" not in everything(service.store)


def test_classifying_goes_on_while_the_store_takes_no_writes(logged, client):
    with redis.Redis.from_url(logged.settings["redis_url"]) as link:
        link.config_set("maxmemory", 1)
        try:
            dropped = logged.metric("hotroute_traffic_dropped_total")
            assert client.classify("play jazz").domain == "music"
            eventually(lambda: logged.metric("hotroute_traffic_dropped_total") == dropped + 1)
            reply = logged.http.post("/traffic", json={"items": [{"utterance": "hello"}]})
            assert reply.json()["error"]["code"] == "store_full"
        finally:
            link.config_set("maxmemory", 0)


def test_every_example_of_the_api_page_works(logged):
    """Some of them need the log."""
    paths, sent = logged.get("/openapi.json")["paths"], 0
    first = logged.get("/readyz")["model_version"]
    logged.write("POST", "/routers/default/copy", {"to": "shop"})
    for path, operations in paths.items():
        for method, operation in () if Target.of(path).prefixed else operations.items():
            for content in operation.get("requestBody", {}).get("content", {}).values():
                example = content["example"]
                url = path.format(name="parking", router="shop", version=first)
                if isinstance(example, str):
                    reply = logged.http.post(url, params={"filename": "a.csv"}, content=example)
                else:
                    waits = "wait" in [each["name"] for each in operation.get("parameters", ())]
                    reply = logged.http.request(method, url + "?wait=300" * waits, json=example)
                assert reply.status_code == 200, (path, reply.text)
                sent += 1
    for name in ("shop", "shop-live"):
        logged.write("DELETE", f"/routers/{name}")
    assert sent >= 10

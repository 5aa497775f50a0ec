"""Jobs stay queued here, so what holds of an unfinished job can be seen without a race."""

import json
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from hotroute.service.http.access import Target
from tests.processes import Service
from tests.stores import copy_store, eventually
from tests.utterances import LAUNDRY, RIDES

LIMITS = {
    "max_queued_jobs": 3,
    "max_waiting_requests": 4,
    "max_domains": 14,
    "max_examples": 25,
    "max_body_bytes_in_flight": 100_000,
}


@pytest.fixture(scope="module")
def replica(shared_service, tmp_path_factory):
    folder = tmp_path_factory.mktemp("copy")
    copy_store(shared_service.settings["redis_url"], folder)
    with Service("--no-worker", data_dir=folder, **LIMITS) as service:
        yield service


@pytest.fixture
def idle(replica):
    yield replica
    cancel_all(replica)


def cancel_all(service):
    for job in service.get("/jobs", status="queued")["jobs"]:
        service.http.delete(f"/jobs/{job['id']}")


def post(service, name, examples=RIDES, **parameters):
    return service.http.post(
        "/domains", json={"name": name, "examples": examples}, params=parameters
    )


def test_a_queued_name_is_taken_until_its_job_is_cancelled(idle):
    job = post(idle, "rides").json()
    again = post(idle, "rides", wait=0.05)
    assert (again.status_code, again.json()) == (202, job)
    assert job["id"] in post(idle, "rides", LAUNDRY).json()["error"]["message"]
    assert idle.http.patch("/domains/rides", json={"description": "Taxis"}).status_code == 202
    assert idle.http.delete(f"/jobs/{job['id']}").json()["error"]["code"] == "cancelled"
    assert idle.http.get(f"/jobs/{job['id']}?wait=1").status_code == 409
    assert post(idle, "rides", LAUNDRY).status_code == 202


def test_a_full_queue_refuses_with_a_time_to_retry(idle):
    replies = [post(idle, name) for name in "abcd"]
    assert [reply.status_code for reply in replies] == [202, 202, 202, 429]
    assert replies[-1].headers["Retry-After"] == "1"
    eventually(lambda: idle.metric("hotroute_queue_depth")["ordered"] == 3)


def test_counts_past_a_limit_are_refused_before_they_are_queued(idle):
    domains = [{"name": name, "examples": RIDES} for name in "abc"]
    reply = idle.http.post("/domains/batch", json={"domains": domains})
    assert reply.status_code == 422 and "15 domains" in reply.text
    reply = idle.http.post("/domains/batch", json={"domains": domains, "delete": ["news"]})
    assert reply.status_code == 202
    reply = idle.http.patch("/domains/music", json={"add_examples": RIDES})
    assert reply.status_code == 422 and "30 examples" in reply.text
    again = [{"utterance": e, "intent": "play"} for e in idle.get("/domains/music")["examples"]]
    assert idle.http.patch("/domains/music", json={"add_examples": again}).status_code == 202


def test_waits_are_bounded_spare_classifying_and_end_with_their_callers(idle):
    job = post(idle, "rides").json()
    with ExitStack() as stack:
        for _ in range(4):
            link = stack.enter_context(
                socket.create_connection(("127.0.0.1", idle.settings["port"]))
            )
            head = f"GET /jobs/{job['id']}?wait=600 HTTP/1.1\r\nHost: localhost\r\n"
            link.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b" 100 " in link.recv(4096)
        assert idle.http.get(f"/jobs/{job['id']}").status_code == 429
        assert idle.classify("play some jazz")["domain"] == "music" and idle.ready()
    eventually(lambda: idle.http.get("/jobs").status_code == 200)


def test_overload_is_refused_and_what_is_taken_is_answered(idle):
    body = {"items": [{"utterance": "play some jazz"}] * 100}
    with ThreadPoolExecutor(24) as pool:
        replies = list(pool.map(lambda _: idle.http.post("/classify/batch", json=body), range(24)))
    assert {reply.status_code for reply in replies} == {200, 429}
    assert all(len(r.json()["results"]) == 100 for r in replies if r.status_code == 200)


def test_large_bodies_share_a_bounded_memory(idle):
    large = {"utterance": "jazz", "enabled_domains": ["x" * 60_000]}
    head = b"POST /domains HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n"
    address = ("127.0.0.1", idle.settings["port"])
    with socket.create_connection(address) as one, socket.create_connection(address) as other:
        for link in (one, other):
            link.sendall(head + b" " * 60_000)
        # Whichever is read second is refused, which shows that the first is being held.
        (refused,), _, _ = select.select([one, other], [], [], 30)
        assert b" 429 " in refused.recv(4096)
        assert idle.http.post("/classify", json=large).status_code == 429
        assert idle.classify("play some jazz")["domain"] == "music"
    eventually(lambda: idle.http.post("/classify", json=large).status_code == 200)


@pytest.mark.parametrize("mode", GenerationMode)
def test_schemathesis_finds_no_server_error(idle, mode):
    operations = [
        each.ok()
        for each in schemathesis.openapi.from_url(f"{idle.url}/openapi.json").get_all_operations()
        if not Target.of(each.ok().path).prefixed  # Those are the same routes again.
    ]
    assert len(operations) >= 19
    for operation in operations:

        @settings(
            max_examples=12,
            phases=[Phase.generate],
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode))
        def call(case):
            with suppress(TypeError, KeyError, ValueError):
                if 0 < float(case.query["wait"]) <= 600:
                    case.query["wait"] = 0
            if "min_version" in str(case.body):
                return  # Its 503 is right, and takes seconds.
            if case.path.startswith("/routers") and "encoder" in str(case.body):
                return  # It would look for a model of that name.
            reply = case.call(timeout=10)
            assert reply.status_code < 500, reply.text
            cancel_all(idle)

        with suppress(Unsatisfiable):  # An operation with no input has no wrong one.
            call()


def test_a_large_write_is_the_same_job_and_meets_the_same_rules_as_a_small_one(idle):
    def send(method, path, body, padding):
        return idle.http.request(method, path, content=json.dumps(body).encode() + b" " * padding)

    for sent in (
        ("POST", "/domains/batch", {"domains": [{"name": "a", "examples": RIDES}]}),
        ("PATCH", "/domains/music", {"add_examples": RIDES}),
        ("PUT", "/domains/b", {"examples": [""]}),
    ):
        small, large = send(*sent, 0), send(*sent, 2 << 20)
        assert (large.status_code, large.json()) == (small.status_code, small.json())

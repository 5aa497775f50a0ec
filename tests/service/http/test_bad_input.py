import json
import socket

import pytest


def asking(**fields):
    return "POST", "/classify", {"utterance": "hi", **fields}


def adding(**fields):
    return "POST", "/domains", {"name": "new", "examples": ["hi"], **fields}


def marking(*spans):
    slots = [{"name": "place", "start": start, "end": end} for start, end in spans]
    return adding(examples=["hi", {"utterance": "car to Oslo", "slots": slots}])


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


NEW = adding()[2]
PADDING = b" " * 300_000  # A large body is parsed in a thread.
INTENTS = [{"utterance": "hi", "intent": str(number)} for number in range(1001)]
CASES = [
    (("POST", "/classify", b"{"), 422, None, "not valid JSON"),
    (("POST", "/classify", b""), 422, "utterance", "missing"),
    (("POST", "/classify", b'{"utterance": "\xff"}'), 422, None, "UTF-8"),
    (("POST", "/classify", b'{"utterance": "\\ud800"}'), 422, None, "not valid JSON"),
    (("POST", "/classify", b'{"utterance": "hi", "top_k": NaN}'), 422, None, "not valid JSON"),
    (("POST", "/classify", b"[" * 100_000), 422, None, "recursion"),
    (("POST", "/classify", b"[" * 100_000 + PADDING), 422, None, "recursion"),
    (("POST", "/classify", b'{"top_k": NaN}' + PADDING), 422, None, "not valid JSON"),
    (("POST", "/classify", b'{"utterance": "\xff"}' + PADDING), 422, None, "UTF-8"),
    (("POST", "/classify", b'{"utterance": "\\ud800"}' + PADDING), 422, None, "not valid JSON"),
    (("POST", "/classify", b'{"\\ud800": 1}' + PADDING), 422, None, "not valid JSON"),
    (("POST", "/classify", b"[" + b"[]," * 1_300_000 + b"1]"), 413, None, "MAX_CLASSIFY_FIELDS"),
    (("POST", "/model/parse", {"text": "/a" + json.dumps({"b": [1] * 257})}), 422, "text", "256"),
    (("POST", "/domains", b"[" + b"0," * 3_000_000), 413, None, "HOTROUTE_MAX_REGISTER_VALUES"),
    (asking(**dict.fromkeys(map(str, range(150_000)))), 422, "0", "not a field"),
    (marking(*[(0, 1)] * 32_769), 422, "examples[1].slots", "32,768"),
    (("POST", "/classify", ["hi"]), 422, None, "JSON object"),
    (("POST", "/classify", {"text": "hi"}), 422, "text", "not a field"),
    (asking(utterance=" \n"), 422, "utterance", "blank"),
    (asking(utterance=7), 422, "utterance", "string"),
    (asking(utterance="a" * 32_769), 422, "utterance", "32,768"),
    (asking(utterance="a" * (4 << 20)), 413, None, "HOTROUTE_MAX_CLASSIFY_BYTES"),
    (asking(**{"k" * 5000: 1}), 422, "k" * 60, "not a field"),
    (asking(top_k=0), 422, "top_k", "1"),
    (asking(top_k=101), 422, "top_k", "100"),
    (asking(top_k=True), 422, "top_k", "integer"),
    (asking(restrict="yes"), 422, "restrict", "boolean"),
    (asking(min_version=-1), 422, "min_version", "0"),
    (asking(enabled_domains="music"), 422, "enabled_domains", "list"),
    (asking(enabled_domains=["a", None]), 422, "enabled_domains[1]", "string"),
    (asking(enabled_domains=["a"] * 10_001), 422, "enabled_domains", "10,000"),
    (("POST", "/classify/batch", {"items": [{}] * 1001}), 422, "items", "1,000"),
    (
        ("POST", "/classify/batch", {"items": [asking()[2], {}]}),
        422,
        "items[1].utterance",
        "missing",
    ),
    (adding(name=" "), 422, "name", "blank"),
    (adding(name="a" * 129), 422, "name", "128"),
    (adding(name="a\nb"), 422, "name", "U+000A"),
    (adding(name="a/../b"), 422, "name", "segment"),
    (adding(name="a/"), 422, "name", "segment"),
    (adding(examples=[]), 422, None, "no examples"),
    (adding(examples=["hi", ""]), 422, "examples[1]", "blank"),
    (adding(examples=[7]), 422, "examples[0]", "must be text"),
    (adding(examples=[{"text": "hi"}]), 422, "examples[0].text", "not a field"),
    (adding(examples=["a"] * 50_001), 422, "examples", "50,000"),
    (adding(examples=INTENTS), 422, "examples", "1,000"),
    (adding(availability="private"), 422, "availability", "enabled_only"),
    (adding(metadata=[]), 422, "metadata", "JSON object"),
    (adding(metadata={"a": "b" * 16_384}), 422, "metadata", "16,384"),
    (adding(metadata=nested(40)), 422, "metadata", "nested"),
    (
        ("POST", "/domains", b'{"name":"a","examples":["b"],"metadata":{"c":1e999}}'),
        422,
        "metadata",
        "infinity",
    ),
    (marking((7, 12)), 422, "examples[1]", "car to Oslo"),
    (marking((4, 9), (7, 11)), 422, "examples[1]", "overlap"),
    (adding(name="music"), 409, "name", "already exists"),
    (("POST", "/domains?wait=601", NEW), 422, "wait", "600"),
    (("POST", "/domains?wait=nan", NEW), 422, "wait", "should be"),
    (("POST", "/domains?force=true", NEW), 422, "force", "no query parameter"),
    (("POST", "/domains/batch", {}), 422, None, "no domain"),
    (("POST", "/domains/batch", {"domains": [NEW, NEW | {"name": " new"}]}), 422, None, "twice"),
    (("POST", "/domains/batch", {"domains": [NEW], "delete": ["new"]}), 422, None, "twice"),
    (("PUT", "/domains/other", NEW), 422, "name", "URL"),
    (("PUT", "/domains/a%00b", {"examples": ["hi"]}), 422, "name", "U+0000"),
    (("PATCH", "/domains/music", {"examples": ["hi"]}), 422, "examples", "not a field"),
    (("PATCH", "/domains/nothing", {}), 404, None, "nothing"),
    (("DELETE", "/domains/nothing", None), 404, None, "nothing"),
    (("GET", f"/domains/{'a' * 5000}", None), 404, None, "no domain"),
    (("GET", "/domains/music?version=999999", None), 404, None, "no version"),
    (("GET", "/domains?limit=-1", None), 422, "limit", "0"),
    (("GET", "/jobs?status=done", None), 422, "status", "succeeded"),
    (("GET", "/jobs/nothing", None), 404, None, "no job"),
    (("DELETE", "/jobs/%00", None), 404, None, "no job"),
    (("POST", "/versions/999999/restore", None), 404, None, "no version"),
    (("POST", "/versions/last/restore", None), 422, "version", "integer"),
    (("POST", "/rebuild", {"recipe": "best"}), 422, "recipe", "paper"),
    (("POST", "/feedback", {"utterance": "hi"}), 422, "domain", "missing"),
    (("POST", "/feedback", {"utterance": "hi", "domain": "nothing"}), 422, "domain", "nothing"),
    (("GET", "/classify", None), 405, None, "/docs"),
    (("GET", "/nothing", None), 404, None, "/docs"),
]


@pytest.mark.parametrize(("sent", "status", "field", "cause"), CASES, ids=range(len(CASES)))
def test_bad_input_is_refused_with_its_cause(shared_service, sent, status, field, cause):
    method, path, body = sent
    jobs = shared_service.get("/jobs", limit=1)
    content = body if isinstance(body, bytes | None) else json.dumps(body)
    reply = shared_service.http.request(method, path, content=content)
    error = reply.json()["error"]
    assert (reply.status_code, error.get("field")) == (status, field)
    assert cause in error["message"] and len(error["message"]) < 300
    assert shared_service.get("/jobs", limit=1) == jobs


def test_a_body_of_unknown_length_is_cut_off_at_the_limit(shared_service):
    reply = shared_service.http.post("/classify", content=(b" " * 65_536 for _ in range(65)))
    assert reply.status_code == 413


def test_a_declared_length_past_the_limit_is_refused_before_the_body_comes(shared_service):
    with socket.create_connection(("127.0.0.1", shared_service.settings["port"]), 60) as link:
        link.sendall(
            b"POST /domains HTTP/1.1\r\nHost: localhost\r\nContent-Length: 67108865\r\n\r\n"
        )
        assert link.recv(100).startswith(b"HTTP/1.1 413")


def test_dropped_connections_harm_no_other_request(shared_service):
    body = json.dumps({"items": [{"utterance": "play some jazz"}] * 100}).encode()
    head = b"POST /classify/batch HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n"
    for sent in (body[:10], body):
        with socket.create_connection(("127.0.0.1", shared_service.settings["port"])) as link:
            link.sendall(head % len(body) + sent)
    assert shared_service.classify("play some jazz")["domain"] == "music"
    assert "unexpected error" not in shared_service.output()

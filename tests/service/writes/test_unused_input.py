"""No route accepts a body, a query parameter or an `If-Match` that it ignores."""

import re

import pytest

from tests.routers import new_router


@pytest.fixture
def operations(keyed):
    """Every operation in the OpenAPI document, with a path and a query that would do."""
    new_router(keyed, "shop", ["rides"], traffic_days=1)
    values = {"router": "shop", "name": "rides", "version": "1", "id": "1"}
    keyed.http.put("/routers/default", json={"traffic_days": 1}).raise_for_status()
    yield [
        (method, re.sub(r"{(\w+)}", lambda m: values[m[1]], path), operation)
        for path, methods in keyed.get("/openapi.json")["paths"].items()
        for method, operation in methods.items()
    ]
    keyed.http.put("/routers/default", json={"traffic_days": None}).raise_for_status()


def example_of(operation):
    content = operation.get("requestBody", {}).get("content", {})
    return content.get("application/json", {}).get("example")


def test_no_route_accepts_input_that_it_ignores(keyed, operations):
    def state():
        return keyed.get("/versions"), keyed.get("/routers/shop/versions"), keyed.get("/jobs")

    before = state()
    assert len(operations) > 60
    for method, path, operation in operations:
        declared = {p["name"]: p for p in operation.get("parameters", ()) if p["in"] != "path"}
        query = [(name, "a.csv") for name, p in declared.items() if p.get("required")]
        body = example_of(operation)
        tries = [({"params": [*query, ("unheard_of", "1")], "json": body}, "unheard_of")]
        if "requestBody" not in operation:
            tries += [({"json": {"dry_run": True}}, "no body")]
            tries += [({"content": b" " * 100 + b'{"containing": "x"}'}, "no body")]
        elif body is not None and not path.endswith("/mcp"):  # The MCP SDK reads that one.
            tries += [({"json": body | {"unheard_of": 1}}, "unheard_of")]
        if "dry_run" not in declared:
            tries += [({"params": [*query, ("dry_run", "true")], "json": body}, "dry_run")]
        if "if-match" not in declared and method != "get" and not path.endswith("/classify"):
            tries += [({"params": query, "json": body, "headers": {"If-Match": "*"}}, "If-Match")]
        for name in (n for n, p in declared.items() if p["in"] == "query"):
            if declared[name]["schema"].get("type") != "array":
                tries += [({"params": [*query, (name, "1"), (name, "1")], "json": body}, "twice")]
        for request, cause in tries:
            reply = keyed.http.request(method, path, **request)
            assert reply.status_code == 422 and cause in reply.text, (method, path, request)
    assert state() == before


def test_every_write_that_makes_a_job_takes_a_dry_run_and_if_match(operations):
    for method, path, operation in operations:
        if method != "get" and "202" in operation["responses"] and not path.endswith("/review"):
            assert {"dry_run", "if-match"} <= {p["name"] for p in operation["parameters"]}, path


def test_a_body_for_erasing_traffic_erases_nothing(keyed):
    shop = new_router(keyed, "shop", ["rides"], traffic_days=1)
    shop.http.post(
        "/traffic", json={"items": [{"utterance": "I am Jane Doe"}, {"utterance": "hi"}]}
    )
    reply = shop.http.request("DELETE", "/traffic", json={"containing": "Jane Doe"})
    assert reply.status_code == 422 and "containing" in reply.text
    assert shop.get("/traffic")["kept"] == 2


@pytest.mark.parametrize("how", [{"json": {"dry_run": True}}, {"params": {"dry_run": True}}])
def test_a_dry_run_of_erasing_a_router_reports_all_and_erases_nothing(keyed, how):
    shop = new_router(keyed, "shop", ["rides"])
    preview = keyed.http.request("DELETE", "/routers/shop", **how).json()
    (row,) = preview["report"]["changes"]
    assert row["removed"] == shop.get("/domains/rides")["examples"]
    assert keyed.write("DELETE", "/routers/shop")["report"] == preview["report"]

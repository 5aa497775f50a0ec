"""An agent's tools, in a router of their own. Their texts are model-labelled."""

import asyncio
import json
import re
import sys
from pathlib import Path

import httpx2
import mcp
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcp.client.streamable_http import streamable_http_client

from hotroute.service.client import Client, ClientError
from hotroute.service.client.tools import model_name
from tests.routers import ADMIN, new_router

SERVER = Path(__file__).parents[2] / "tool_server.py"
SCHEMA = {"type": "object", "properties": {"title": {"type": "string", "maxLength": 80}}}
ISSUE = {
    "name": "create",
    "description": "Open a bug report in a repository",
    "inputSchema": SCHEMA,
    "annotations": {"destructiveHint": False},
}
MERGE = {"name": "merge", "description": "Merge a pull request", "inputSchema": {"type": "object"}}
EVENT = {"name": "create", "description": "Put a meeting in the calendar", "inputSchema": SCHEMA}
TOOLS = {"github/create": ISSUE, "github/merge": MERGE, "calendar/create": EVENT}
BUG = "file a bug about the crash"


@pytest.fixture
def agent(keyed):
    router = new_router(keyed, "agent")
    router.add_all(
        [
            {"name": name, "description": tool["description"], "metadata": {"tool": tool}}
            for name, tool in TOOLS.items()
        ]
    )
    return router


def test_include_follows_versions_and_a_rename_keeps_every_score(agent):
    def best(**fields):
        return agent.classify(BUG, **fields)["candidates"][0]

    assert set(best(include=["description"])) - set(best()) == {"description"}
    assert best(include=["metadata"])["metadata"] == {"tool": ISSUE}
    agent.write(
        "POST", "/feedback", {"utterance": "a fault", "domain": "github/create", "learn": True}
    )
    before = agent.classify(BUG)["candidates"]
    taken = agent.http.patch("/domains/github/create", json={"name": "github/merge"})
    assert taken.status_code == 409
    agent.write("PATCH", "/domains/github/create", {"name": "bugs/new"})
    assert agent.classify(BUG)["candidates"] == [before[0] | {"domain": "bugs/new"}, *before[1:]]
    assert agent.get("/domains/bugs/new")["examples"][0]["utterance"] == "a fault"
    assert agent.http.get("/domains/github/create").status_code == 404
    agent.write("PATCH", "/domains/bugs/new", {"name": "bugs", "metadata": {"owner": "qa"}})
    assert best(include=["metadata"])["metadata"] == {"owner": "qa"}


def test_the_sdks_client_lists_and_calls_find_tools_with_a_routers_key(keyed, agent):
    headers = {"Authorization": f"Bearer {agent.new_key('api')['key']}"}

    async def use(url, mode):
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120) as http,
            mcp.Client(streamable_http_client(url, http_client=http), mode=mode) as client,
        ):
            assert [tool.name for tool in (await client.list_tools()).tools] == ["find_tools"]
            refused = await client.call_tool("find_tools", {"query": " "})
            assert refused.is_error and "query is blank" in refused.content[0].text
            return await client.call_tool("find_tools", {"query": BUG, "top_k": 2})

    for mode in ("auto", "legacy"):
        result = asyncio.run(use(f"{agent.url}/mcp", mode))
        first, _ = result.structured_content["tools"]
        assert (first["name"], first["inputSchema"]) == ("github/create", SCHEMA)
        assert first["annotations"] == ISSUE["annotations"]
        assert "hotroute mcp" in result.structured_content["how_to_call"]
        assert json.loads(result.content[0].text) == result.structured_content
    limited = asyncio.run(use(f"{agent.url}/mcp?enabled_domains=calendar/*&restrict=true", "auto"))
    assert [tool["name"] for tool in limited.structured_content["tools"]] == ["calendar/create"]
    assert keyed.http.post("/mcp", headers=headers).status_code == 403


def test_the_client_gives_each_sdks_shape_and_teaches_what_was_used(keyed, agent):
    with Client(keyed.url, ADMIN, router="agent") as client:
        named = {"name": "github__create", "description": ISSUE["description"]}
        assert client.find_tools(BUG, shape="anthropic")[0] == named | {"input_schema": SCHEMA}
        tools = client.find_tools(BUG, ["github/*"], restrict=True)
        assert tools[0] == {"type": "function", "function": named | {"parameters": SCHEMA}}
        assert len(json.loads(json.dumps(tools))) == 2
        with pytest.raises(ClientError, match="not among these tools"):
            client.tool_used(tools, "calendar__create")
        client.wait(client.tool_used(tools, "github__merge").job)
        assert client.find_tools(BUG, ["github/*"], restrict=True).answer.domain == "github/merge"


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.sets(st.text("a_/é -", min_size=1, max_size=5) | st.text("ab", min_size=63, max_size=70)))
def test_every_domain_gets_a_name_of_its_own_that_the_sdks_take(domains):
    names = set(map(model_name, domains))
    assert len(names) == len(domains) and all(re.fullmatch(r"[\w-]{1,64}", n, re.A) for n in names)


def test_stdio_servers_are_imported_changed_and_synced_again(
    keyed, hotroute, monkeypatch, tmp_path
):
    def sync(**servers):
        config = {}
        for name, tools in servers.items():
            (tmp_path / name).write_text(json.dumps(tools))
            arguments = [str(SERVER), str(tmp_path / name)] if tools else ["-c", "exit('no token')"]
            config[name] = {"command": sys.executable, "args": arguments, "env": {"TOKEN": "${T}"}}
        (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": config}))
        return hotroute("import", "--mcp", tmp_path / "mcp.json", "--prune", "--router", "agent")

    def names():
        return {domain["name"] for domain in agent.get("/domains")["domains"]}

    for name, value in (
        ("HOTROUTE_URL", keyed.url),
        ("HOTROUTE_ADMIN_KEY", ADMIN),
        ("T", "from the shell"),
    ):
        monkeypatch.setenv(name, value)
    agent = new_router(keyed, "agent", ["laundry"])
    assert sync(github=[ISSUE, MERGE], calendar=[EVENT]).code == 0
    assert names() == {*TOOLS, "laundry"}
    agent.write(
        "POST", "/feedback", {"utterance": "a fault", "domain": "github/create", "learn": True}
    )
    agent.write("PATCH", "/domains/github/create", {"metadata": {"tool": ISSUE, "owner": "qa"}})
    changed = ISSUE | {"description": "Report a problem in a repository"}
    run = sync(github=[changed], calendar=None)
    assert run.code == 1 and "'calendar' failed" in run.err and "no token" in run.err
    assert names() == {"github/create", "calendar/create", "laundry"}
    synced = agent.get("/domains/github/create")
    assert synced["metadata"] == {"tool": changed, "owner": "qa"}
    assert [example["utterance"] for example in synced["examples"]] == ["a fault"]


def test_a_server_over_http_is_imported_and_a_bad_entry_is_named(keyed, hotroute, tmp_path):
    servers = {
        "own": {"url": f"{keyed.url}/mcp", "headers": {"Authorization": f"Bearer {ADMIN}"}},
        "blank": {},
        "missing": {"command": str(tmp_path / "nothing")},
        "locked": {"url": f"{keyed.url}/mcp?key=s3cret-in-url"},
        "off": {"command": "false", "disabled": True},
    }
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
    run = hotroute("import", "--mcp", tmp_path / "mcp.json", "--dry-run", "--json")
    assert [domain["name"] for domain in json.loads(run.out)["domains"]] == ["own/find_tools"]
    assert run.code == 1 and re.findall(r"'(\w+)' failed", run.err) == [
        "blank",
        "missing",
        "locked",
    ]
    assert "HTTP 401 Unauthorized" in run.err and "s3cret" not in run.err

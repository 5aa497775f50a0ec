"""One `hotroute mcp`, in front of a real stdio server. The tools' texts are model-labelled."""

import json
import os
import sys
from pathlib import Path

import anyio
import mcp
import pytest
from mcp.client.stdio import stdio_client
from mcp.shared.exceptions import MCPError

from hotroute.service.agent.finders import FileFinder, ServiceFinder
from hotroute.service.client import Client

SERVER = Path(__file__).parents[2] / "tool_server.py"
SECRET = "from the shell"
BUG = "file a bug about the crash for ann@example.com"
CONTENT = [
    {"type": "text", "text": "no"},
    {"type": "image", "data": "aGk=", "mimeType": "image/png"},
    {"type": "audio", "data": "aGk=", "mimeType": "audio/wav"},
    {"type": "resource_link", "uri": "file:///a", "name": "a"},
    {"type": "resource", "resource": {"uri": "file:///b", "blob": "aGk="}},
]


def tool(name, description, **hints):
    schema = {"type": "object"}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


TOOLS = [
    tool("create_issue", "Open a bug report in a repository", destructiveHint=False),
    tool("add_label", f"Put a label on an issue, as {SECRET}"),
    tool("delete_repo", "Delete a repository", destructiveHint=True),
    tool("close_issue", "Close an issue", destructiveHint=True),
    tool("close_account", "Close the account", destructiveHint=True),
]


async def until(condition):
    while not await condition():
        await anyio.sleep(0.05)


class Host:
    def __init__(self, client, folder):
        self.client, self.folder = client, folder

    async def find(self, query):
        result = await self.client.call_tool("find_tools", {"query": query})
        assert not result.is_error, result.content
        return result.structured_content

    async def call(self, name, on_progress=None, **arguments):
        asked = {"name": name, "arguments": arguments}
        return await self.client.call_tool("call_tool", asked, progress_callback=on_progress)

    async def refusal(self, name, **arguments):
        result = await self.call(name, **arguments)
        assert result.is_error
        return result.content[0].text


async def finds_and_calls(host):
    assert [t.name for t in (await host.client.list_tools()).tools] == ["find_tools", "call_tool"]
    found = await host.find(BUG)
    assert found["tools"][0] == TOOLS[0] | {"name": "git/create_issue"}
    assert list(found["unavailable_servers"]) == ["missing"]
    ran = (await host.call("git/create_issue", title="Crash")).structured_content
    assert (ran["tool"], ran["arguments"]) == ("create_issue", {"title": "Crash"})
    await host.call("git/add_label")


async def guards_destructive_tools(host):
    found = await host.find("delete the repository")
    assert {t["name"] for t in found["tools"]} == {
        "git/create_issue", "git/add_label", "git/close_issue"
    }  # fmt: skip
    assert [t["name"] for t in found["not_callable"]] == ["git/delete_repo"]
    assert '"allow"' in await host.refusal("git/delete_repo")
    assert "denies" in await host.refusal("git/close_account")
    assert "Did you mean git/create_issue" in await host.refusal("git/create_isue")


async def passes_results_errors_progress_and_cancellation(host):
    sent = {"content": CONTENT, "structuredContent": {"a": None}, "isError": True}
    got = await host.call("git/close_issue", result=sent)
    assert got.model_dump(mode="json", by_alias=True, exclude_none=True).items() >= sent.items()
    with pytest.raises(MCPError, match="<hidden> is over its quota") as raised:
        await host.call("git/close_issue", do="raise")
    assert (raised.value.code, raised.value.data) == (-32050, {"retry": 3})
    seen = []
    with anyio.CancelScope() as scope:

        async def on_progress(*progress):
            seen.append(progress)
            scope.cancel()

        await host.call("git/close_issue", on_progress, do="wait")
    assert seen == [(1, 2, "half")]
    await until(anyio.Path(host.folder / "tools.json.cancelled").exists)


async def follows_changed_tools(host):
    changed = [*TOOLS[:2], tool("merge", "Merge a pull request")]
    (host.folder / "new.json").write_text(json.dumps(changed))
    (host.folder / "new.json").replace(host.folder / "tools.json")  # The server may be reading it.
    await host.call("git/close_issue", do="announce", result={"content": [], "isError": True})

    async def is_offered():
        return (await host.find("merge my pull request"))["tools"][0]["name"] == "git/merge"

    await until(is_offered)
    assert "no tool named" in await host.refusal("git/close_issue")


async def restarts_a_server_that_died(host):
    assert "crashed with <hidden>" in await host.refusal("git/merge", do="exit")
    return (await host.call("git/merge")).structured_content["pid"]


def test_the_sdks_client_finds_and_calls_a_real_servers_tools(tmp_path, monkeypatch):
    config, log = tmp_path / "mcp.json", tmp_path / "log"
    own = {"command": sys.executable, "args": ["-m", "hotroute.service.cli", "mcp", str(config)]}
    git = {"command": sys.executable, "args": [str(SERVER), "${workspaceFolder}/tools.json"]}
    git |= {"env": {"TOKEN": "${env:T}"}, "allow": ["close_*"], "deny": ["*_account"]}
    servers = {"git": git, "hotroute": own, "missing": {"command": str(tmp_path / "nothing")}}
    config.write_text(json.dumps({"mcpServers": servers}))
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    gateway = mcp.StdioServerParameters(**own, env={**os.environ, "T": SECRET})
    other_host = FileFinder(config)

    async def use():
        with anyio.fail_after(240), log.open("w") as errors:
            async with mcp.Client(stdio_client(gateway, errors), mode="legacy") as client:
                host = Host(client, tmp_path)
                await finds_and_calls(host)
                await guards_destructive_tools(host)
                await passes_results_errors_progress_and_cancellation(host)
                await follows_changed_tools(host)
                return await restarts_a_server_that_died(host)

    pid = anyio.run(use)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    with other_host._newest() as router:
        stored = {each["name"]: each for each in router.definitions()}
    for name in ("git/create_issue", "git/add_label"):
        (learnt,) = stored[name]["examples"]
        assert learnt["utterance"].startswith("file a bug") and "ann@" not in learnt["utterance"]
    assert not stored["git/close_issue"].get("examples")
    assert SECRET not in json.dumps(stored) + log.read_text()


def test_a_service_is_given_the_tools_and_finds_only_among_them(demo):
    domains = [{"name": f"git/{t['name']}", "description": t["description"]} for t in TOOLS[:2]]
    names = [each["name"] for each in domains]
    with Client(demo.url) as client:
        finder = ServiceFinder(client)
        finder.update(domains)
        assert finder.best(BUG, names, 5)[0] == names

"""LangChain and the OpenAI Agents SDK each find and call a tool through `hotroute mcp`.

The model is a script, so this shows that they work together, and nothing about accuracy. They need
an environment of their own, since LangChain's adapter needs an older MCP SDK than hotroute does:

    python -m venv /tmp/peers
    /tmp/peers/bin/pip install langchain langchain-mcp-adapters openai-agents
    /tmp/peers/bin/python benchmarks/peers/agent_frameworks.py .venv/bin/python
"""

import asyncio
import json
import os
import re
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

SERVER = Path(__file__).resolve().parents[2] / "tests" / "tool_server.py"
REQUEST = "file a bug about the crash"
TOOLS = {
    "merge": "Merge a pull request",
    "create_issue": "Open a bug report in a repository",
    "list_branches": "List the branches of a repository",
}


def next_call(results):
    """The scripted model: it searches, calls the first tool that was found, and stops."""
    if not results:
        return "find_tools", {"query": REQUEST}
    if len(results) == 1:
        name = re.search(r"git/\w+", results[0])[0]
        return "call_tool", {"name": name, "arguments": {"title": "Crash"}}
    return None


async def with_langchain(gateway):
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult
    from langchain_mcp_adapters.client import MultiServerMCPClient
    from langchain_mcp_adapters.tools import load_mcp_tools

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *_, **__):
            results = [each.text for each in messages if each.type == "tool"]
            if call := next_call(results):
                reply = AIMessage(
                    "", tool_calls=[{"id": call[0], "name": call[0], "args": call[1]}]
                )
            else:
                reply = AIMessage(results[-1])
            return ChatResult(generations=[ChatGeneration(message=reply)])

    client = MultiServerMCPClient({"hotroute": {"transport": "stdio", **gateway}})
    async with client.session("hotroute") as session:
        agent = create_agent(Scripted(), await load_mcp_tools(session))
        return (await agent.ainvoke({"messages": REQUEST}))["messages"][-1].text


async def with_openai_agents(gateway):
    from agents import Agent, Model, ModelResponse, Runner, Usage, set_tracing_disabled
    from agents.mcp import MCPServerStdio
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage

    class Scripted(Model):
        async def get_response(self, system_instructions, input, *_, **__):
            results = [json.dumps(each["output"]) for each in input if "output" in each]
            if call := next_call(results):
                name, arguments = call[0], json.dumps(call[1])
                reply = ResponseFunctionToolCall(
                    type="function_call", call_id=name, name=name, arguments=arguments
                )
            else:
                text = {"type": "output_text", "text": results[-1], "annotations": []}
                reply = ResponseOutputMessage(
                    type="message", id="end", role="assistant", status="completed", content=[text]
                )
            return ModelResponse(output=[reply], usage=Usage(), response_id=None)

        def stream_response(self, *_, **__):
            raise NotImplementedError("This run does not stream.")

    set_tracing_disabled(True)  # It would send traces to OpenAI.
    async with MCPServerStdio(gateway, client_session_timeout_seconds=60) as server:
        agent = Agent(name="agent", model=Scripted(), mcp_servers=[server])
        return (await Runner.run(agent, REQUEST)).final_output


def main(python):
    with tempfile.TemporaryDirectory() as folder:
        tools, config = Path(folder, "tools.json"), Path(folder, "mcp.json")
        schema = {"type": "object", "properties": {"title": {"type": "string"}}}
        listed = [{"name": n, "description": d, "inputSchema": schema} for n, d in TOOLS.items()]
        tools.write_text(json.dumps(listed))
        git = {"command": python, "args": [str(SERVER), str(tools)]}
        config.write_text(json.dumps({"servers": {"git": git | {"env": {"TOKEN": "${TOKEN}"}}}}))
        gateway = {
            "command": python,
            "args": ["-m", "hotroute.service.cli", "mcp", str(config)],
            "env": {**os.environ, "XDG_DATA_HOME": folder, "TOKEN": "from the shell"},
        }
        runs = {"langchain-mcp-adapters": with_langchain, "openai-agents": with_openai_agents}
        for package, run in runs.items():
            answer = asyncio.run(run(gateway))
            print(f"{package} {version(package)}, mcp {version('mcp')}: {answer}")
            assert "ran create_issue" in answer


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).absolute()))

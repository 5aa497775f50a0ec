"""The manual's commands are run as they stand, on a port of their own."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.processes import environment, program
from tests.redis_server import free_port

PROJECT = Path(__file__).parents[1]
PAGES = [PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(PROJECT.glob("docs/**/*.md"))]
IN_OWN_VENV = Path(sys.prefix).resolve() == (PROJECT / ".venv").resolve()
RUN = str(PROJECT / "scripts/run") if IN_OWN_VENV else "hotroute serve --demo"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.M | re.S)


def follow(commands, folder):
    """Each block's output. A block that serves is left running until the next that serves."""
    port, outputs = free_port(), []
    env = environment(port=port, url=f"127.0.0.1:{port}", data_dir=folder / "demo")
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    options = {"cwd": folder, "env": env, "text": True, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        for block in commands:
            shell = ["bash", "-euo", "pipefail", "-c"]
            block = block.replace(":8000", f":{port}").replace("scripts/run", RUN)
            if block.startswith((RUN, "hotroute serve")):
                stack.close()
                server = stack.enter_context(subprocess.Popen([*shell, f"exec {block}"], **options))
                stack.callback(server.send_signal, signal.SIGTERM)
                outputs.append(next(line for line in server.stdout if line.startswith("Serving")))
            else:
                outputs.append(subprocess.run([*shell, block], check=True, **options).stdout)
    return outputs


def test_the_readme_serves_classifies_and_learns(tmp_path):
    start, *rest = blocks("README.md", "sh")
    serving, classified, learnt = follow([start.splitlines()[0], *rest], tmp_path)
    assert "12 domains" in serving and classified.startswith('{"domain":"weather"')
    assert '"status":"succeeded"' in learnt and '{"domain":"pizza"' in learnt
    assert 'hotroute_domain_accuracy{domain="pizza"}' in learnt


def test_the_tutorial_does_what_it_says(tmp_path):
    outputs = follow(blocks("docs/tutorial.md", "sh"), tmp_path)
    evaluated, _, classified, added, corrected, tools, watched, *loop = outputs
    assert "accuracy" in evaluated.lower() and (tmp_path / "report/report.html").exists()
    assert classified.startswith("delivery (") and "\nout_of_scope\n" in classified
    assert "invoice (" in added and "Version 2 is served again" in corrected
    assert "github/create_issue (" in tools
    assert 'domain="refund"' in watched and (tmp_path / "routes.zip").exists()
    _, reviewed, grouped, labelled, _, deferred = loop
    assert "gift" in reviewed and "\ngift_cards (" in grouped
    assert "Labelled 5 messages" in labelled and "The live accuracy is" in labelled
    assert "unknown" not in labelled
    figures = json.loads(deferred)
    assert figures["max_error"] == 0.05 and 100 <= figures["deferred"] <= figures["requests"]


def test_a_change_goes_from_a_pull_request_to_production_and_back(tmp_path, monkeypatch):
    program("git")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    *_, previewed, released, drifted, restored = follow(blocks("docs/releasing.md", "sh"), tmp_path)
    assert "Of 2 logged messages, 1 would" in previewed
    assert "to cancel:\n  please cancel my order" in previewed
    assert "3 of 3 passed" in released and (tmp_path / "bot/report.xml").exists()
    assert drifted.count("delivery: the courier never rang") == 1
    assert re.search(r"copy version \d+ of staging +admin +\w+ Add cancel", restored)
    assert re.search(r"restore version 2 +admin +cancel takes too much", restored)


def test_the_examples_of_python_work(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/python.md", "python")[0], {})
    exec(blocks("docs/python.md", "python")[1], {})
    assert capsys.readouterr().out == "pizza\nmusic llm 0.0\n"


def test_the_tutorials_agent_gets_tools_and_teaches_the_one_that_it_used(demo):
    def create(model, messages, tools):
        """It stands for the language model, and calls the last tool."""
        function = SimpleNamespace(name=tools[-1]["function"]["name"], arguments="{}")
        message = SimpleNamespace(tool_calls=[SimpleNamespace(function=function)])
        return SimpleNamespace(choices=[SimpleNamespace(message=message)])

    tools = {"github/create_issue": "Open a bug report", "github/merge": "Merge a pull request"}
    demo.add_all([{"name": name, "description": text} for name, text in tools.items()])
    llm = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))
    exec(
        blocks("docs/tutorial.md", "python")[0].replace("http://127.0.0.1:8000", demo.url),
        own := {},
    )
    assert list(own["act"](llm, "any", "file a bug")) == [("github/merge", {})]
    demo.get(f"/jobs/{demo.get('/jobs', domain='github/merge')['jobs'][0]['id']}", wait=300)
    assert demo.get("/domains/github/merge")["examples"][0]["utterance"] == "file a bug"


def test_the_clients_example_works(demo, capsys):
    exec(blocks("docs/cli.md", "python")[0].replace("http://127.0.0.1:8000", demo.url), {})
    assert capsys.readouterr().out.startswith("pizza ")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))
def test_no_link_is_broken(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-").lower() for t in titles]

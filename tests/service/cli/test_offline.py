import socket
import subprocess
import sys

import pytest

HEAVY = {"torch", "fastapi", "onnxruntime", "numpy", "redis", "openpyxl"}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("text,label\nhi \x1b[2J\x9b there,[bold]greet[/x] :smile:\nlost,\n", "utf-8")
    return path


@pytest.fixture
def closed_url():
    """A port that is ours, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://user:secret@127.0.0.1:{held.getsockname()[1]}"


def test_help_and_client_commands_import_nothing_heavy(table):
    for args in (["--help"], ["import", str(table), "--dry-run"]):
        command = [sys.executable, "-X", "importtime", "-m", "hotroute.service.cli", *args]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
        assert "typer" in imported
        assert not HEAVY & imported


def test_a_dry_run_needs_no_service_and_keeps_notes_out_of_its_json(hotroute, table, closed_url):
    run = hotroute("import", table, "--dry-run", "--json", "--url", closed_url)
    domain = {"name": "[bold]greet[/x] :smile:", "examples": ["hi \x1b[2J\x9b there"]}
    assert run.json() == {"domains": [domain]}
    assert "\x9b" not in run.out
    assert "skipped rows without a label (1)" in run.err


def test_users_text_is_neither_markup_nor_an_escape(hotroute, table, tmp_path):
    assert "[bold]greet[/x] :smile:" in hotroute("import", table, "--dry-run").out
    run = hotroute("import", tmp_path / "\x1b[2J.csv")
    assert "\x1b" not in run.err
    assert r"\x1b[2J.csv" in run.err


def test_a_bad_file_is_one_line_and_exit_code_2(hotroute, tmp_path):
    (tmp_path / "a.json").write_text("{")
    run = hotroute("import", tmp_path / "a.json")
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert "a.json, line 1" in run.err


def test_no_service_is_exit_code_3_and_shows_no_password(hotroute, closed_url):
    run = hotroute("domains", "--url", closed_url)
    assert run.code == 3
    assert "hotroute serve" in run.err
    assert "secret" not in run.err


def test_prune_without_a_prefix_cannot_delete_everything(hotroute, table, closed_url):
    run = hotroute("import", table, "--prune", "--url", closed_url)
    assert run.code == 2
    assert "--prefix" in run.err


def test_a_bad_setting_is_named_without_a_traceback(hotroute, tmp_path, monkeypatch):
    monkeypatch.setenv("HOTROUTE_PORT", "many")
    run = hotroute("backup", tmp_path / "b.zip", "--data-dir", tmp_path)
    assert run.code == 2
    assert "HOTROUTE_PORT" in run.err

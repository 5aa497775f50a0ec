"""Hosts' files of MCP servers."""

import json

import pytest

from hotroute.service.agent.config import ANCESTORS, read_config
from hotroute.service.errors import Invalid


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setenv("K", "s3cret-value")
    monkeypatch.delenv("UNSET", raising=False)

    def read(servers, folder=".vscode", **more):
        (path := tmp_path / folder / "mcp.json").parent.mkdir(exist_ok=True)
        text = servers if isinstance(servers, str) else json.dumps({"servers": servers, **more})
        path.write_text(text, encoding="utf-8-sig")
        return read_config(path)

    return read


def test_variables_are_replaced_as_hosts_do_and_a_password_is_not(read, tmp_path, monkeypatch):
    monkeypatch.setenv("HOTROUTE_INPUT_API_KEY", "typed")
    wanted = {
        "${K}": "s3cret-value",
        "a ${env:K}": "a s3cret-value",
        "$K": "s3cret-value",
        "${K:-d}": "s3cret-value",
        "${UNSET:-http://d}": "http://d",
        "${input:api-key}": "typed",
        "${input:region}": "eu",
        "${workspaceFolder}/a": f"{tmp_path}/a",
        "pa$K": "pa$K",
    }
    servers = {"a": {"command": "x", "args": list(wanted)}}
    server = read(servers, inputs=[{"id": "region", "default": "eu"}]).servers["a"]
    assert server.command[1:] == list(wanted.values()) and server.cwd == str(tmp_path)
    gemini = read({"a": {"command": "x", "args": ["Bearer $K"]}}, ".gemini")
    assert gemini.servers["a"].command[1] == "Bearer s3cret-value"


@pytest.mark.parametrize(
    ("entry", "named"),
    [
        ({"env": {"A": "${env:UNSET}"}}, "UNSET is not set"),
        ({"env": {"A": "${input:k}"}}, "HOTROUTE_INPUT_K"),
        ({"args": ["${config:a.b}"]}, "${config:a.b}"),
        ({"envFile": "absent.env"}, "absent.env"),
        ({"deny": "delete_*"}, "deny"),
        ({"headers": {"Authorization": "${K}\nmore"}}, "Authorization"),
    ],
)
def test_an_entry_that_cannot_be_read_is_named_and_not_started(read, entry, named):
    config = read({"bad": {"command": "x", **entry}, "good": {"command": "x"}})
    assert list(config.servers) == ["good"]
    assert named in config.failures["bad"] and "s3cret" not in config.failures["bad"]


def test_comments_and_other_hosts_keys_are_read(read, tmp_path):
    (tmp_path / ".env").write_text('A=file\nB=file\nexport C="pa${K}"\nD=file\n')
    config = read("""{ // Mine.
      "mcpServers": {
        "web": {"httpUrl": "https://example.com/mcp", /* soon */ },
        "local": {"command": "x", "envFile": ".env", "env": {"B": 1, "D": null, "E": true}},
        "off": {"command": "${UNSET}", "enabled": false},
        "self": {"command": "uvx", "args": ["hotroute", "mcp", "mcp.json"]},
      },
    }""")
    assert config.servers["web"].url == "https://example.com/mcp"
    env = config.servers["local"].env
    assert env == {"A": "file", "B": "1", "C": "pa${K}", "E": "true", ANCESTORS: env[ANCESTORS]}
    assert list(config.skipped) == ["off", "self"] and not config.failures


def test_a_wrapper_script_cannot_make_the_gateway_start_itself(read, monkeypatch):
    servers = {"a": {"command": "./gateway.sh"}}
    monkeypatch.setenv(ANCESTORS, read(servers).servers["a"].env[ANCESTORS])
    with pytest.raises(Invalid, match="again"):
        read(servers)


def test_only_a_star_is_special_in_a_list_and_hosts_own_lists_deny(read):
    entry = {"command": "x", "deny": ["a/drop_*", "x.y"], "excludeTools": ["wipe"]}
    servers = read({"a": entry, "b": {"command": "x", "includeTools": ["get"]}}).servers
    tools = ["drop_table", "no_drop_table", "x.y", "xzy", "wipe", "get"]
    assert list(filter(servers["a"].denies, tools)) == ["drop_table", "x.y", "wipe"]
    assert list(filter(servers["b"].denies, tools)) == tools[:-1]


def test_secrets_leave_errors_and_definitions_but_settings_stay_in_definitions(read):
    args = ["--api-key", "flag-secret", "postgres://me:url-secret@db/x"]
    entry = {"command": "x", "args": args, "env": {"TOKEN": "${K}", "MODE": "production"}}
    secrets = read({"a": entry}).servers["a"].secrets
    text = "flag-secret url-secret s3cret-value production"
    assert secrets.out_of_error(text).split() == ["<hidden>"] * 4
    assert secrets.out_of_data({"a": [text]}) == {"a": ["<hidden> " * 3 + "production"]}

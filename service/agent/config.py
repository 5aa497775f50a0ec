"""Reading an MCP host's file of servers, for `import --mcp` and `hotroute mcp`."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import json5
from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from hotroute.model.errors import InputError
from hotroute.model.schema.fields import input_error
from hotroute.service.agent.hiding import Secrets
from hotroute.service.errors import Invalid

ANCESTORS = "HOTROUTE_MCP_ANCESTORS"
"""A variable for each server that is started: the config files of the commands above it."""

_HOST_FOLDERS = (".vscode", ".cursor", ".gemini", ".roo")
_BRACED = r"\$\{(?:(?P<kind>[a-z]+):(?!-))?(?P<name>[\w./-]+)(?::-(?P<default>[^}]*))?\}"
_VARIABLE = re.compile(rf"{_BRACED}|\$(?P<bare>[A-Za-z_]\w*)")
_GATEWAY = re.compile(r"(^|[ /\\])hotroute(\.exe|\.service\.cli|@\S+)? mcp( |$)")


class ServerEntry(BaseModel):
    """One server of the file. The keys that only a host uses are ignored."""

    command: str | None = None
    args: list[str | int] = []
    env: dict[str, str | bool | int | float | None] = {}
    env_file: str | None = Field(default=None, alias="envFile")
    cwd: str | None = None
    url: str | None = Field(
        default=None, validation_alias=AliasChoices("httpUrl", "url", "serverUrl")
    )
    headers: dict[str, str | int | None] = {}
    type: str = Field(default="", validation_alias=AliasChoices("type", "transport"))
    allow: list[str] = []
    deny: list[str] = []
    include_tools: list[str] = Field(default=["*"], alias="includeTools")
    exclude_tools: list[str] = Field(default=[], alias="excludeTools")
    disabled_tools: list[str] = Field(default=[], alias="disabledTools")

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        if not (self.command or self.url):
            raise ValueError('has no "command" and no "url"')
        return self


@dataclass(frozen=True)
class McpServer:
    """An entry with its variables replaced. It has a `command` or a `url`."""

    name: str
    command: list[str] = field(repr=False)
    env: dict[str, str] = field(repr=False)
    cwd: str | None
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    is_sse: bool
    allow: list[str]
    deny: list[str]
    only: list[str]
    secrets: Secrets = field(repr=False)

    def denies(self, tool: str) -> bool:
        return self._names(self.deny, tool) or not self._names(self.only, tool)

    def allows(self, tool: str) -> bool:
        return self._names(self.allow, tool)

    def _names(self, patterns: list[str], tool: str) -> bool:
        """A pattern may start with the server's name. Only `*` is special in it."""
        wanted = (".*".join(map(re.escape, pattern.split("*"))) for pattern in patterns)
        server = re.escape(self.name)
        forms = (each.removeprefix(f"{server}/") for each in wanted)
        return any(re.fullmatch(each.removeprefix(".*/"), tool, re.DOTALL) for each in forms)


@dataclass
class HostConfig:
    servers: dict[str, McpServer] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    """What is wrong with each entry that cannot be used."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Why each of the others is not to be started."""


def read_config(path: Path) -> HostConfig:
    """Raises `Invalid` if the file cannot be read. A bad entry does not stop the others."""
    if str(path.resolve()) in _ancestors():
        raise Invalid(f"{path}: one of this file's own servers ran hotroute on it again")
    document, config = _document(path), HostConfig()
    lists = (document.get("mcpServers"), document.get("servers"), _nested(document))
    if not (entries := {k: v for each in lists if isinstance(each, dict) for k, v in each.items()}):
        raise Invalid(f'{path}: it has no "mcpServers" object that names a server')
    for name, given in entries.items():
        if isinstance(given, dict):
            given = {key: value for key, value in given.items() if value is not None}
            if _is_off(given):
                config.skipped[name] = "is disabled"
                continue
        try:
            entry = ServerEntry.model_validate(given)
            if _GATEWAY.search(" ".join(map(str, [entry.command, *entry.args]))):
                config.skipped[name] = "is hotroute's own gateway"
            else:
                config.servers[name] = _server(name, entry, _Variables(path, document))
        except ValidationError as error:
            config.failures[name] = str(input_error(error.errors(), "Its entry"))
        except InputError as error:
            config.failures[name] = str(error)
    return config


def _document(path: Path) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data))
        try:
            document = json.loads(text)  # json5 takes seconds for a host's large settings file.
        except ValueError:
            document = json5.loads(text)
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except UnicodeError:
        raise Invalid(f"{path}: this is not UTF-8 text") from None
    except (ValueError, RecursionError) as error:
        cause = str(error).replace("<string>:", "line ")
        raise Invalid(f"{path}: this is not valid JSON ({cause})") from None
    return document if isinstance(document, dict) else {}


def _nested(document: dict[str, Any]) -> object:
    """VS Code's settings.json has them under `mcp`."""
    return document["mcp"].get("servers") if isinstance(document.get("mcp"), dict) else None


def _is_off(entry: dict[str, Any]) -> bool:
    disabled, enabled = (str(entry.get(key)).lower() for key in ("disabled", "enabled"))
    return disabled in ("true", "1") or enabled in ("false", "0")


def _ancestors() -> list[str]:
    return os.environ.get(ANCESTORS, "").splitlines()


class _Variables:
    """Replaces the variables in one entry's values, and remembers what it took from outside."""

    def __init__(self, path: Path, document: dict[str, Any]) -> None:
        self.path, folder = path, path.absolute().parent
        self.in_project = folder.name in _HOST_FOLDERS and folder.parent != Path.home()
        self.workspace = folder
        if folder.name in _HOST_FOLDERS:
            self.workspace = folder.parent if self.in_project else Path.cwd()
        self.taken: list[tuple[str, str]] = []
        self._is_gemini = folder.name == ".gemini"
        self._defaults = dict(_input_defaults(document.get("inputs")))
        self._known = {
            "workspaceFolder": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def expand(self, value: object) -> str:
        return _VARIABLE.sub(self._value, value) if isinstance(value, str) else json.dumps(value)

    def _value(self, match: re.Match[str]) -> str:
        kind, name, default = match["kind"], match["name"] or match["bare"], match["default"]
        if match["bare"]:  # Only Gemini CLI expands these. For the others, pa$K is a password.
            if not (self._is_gemini or match[0] == match.string) or name not in os.environ:
                return match[0]
        elif not kind and name in self._known:
            return self._known[name]
        elif kind == "input":
            default = self._defaults.get(name)
            name = "HOTROUTE_INPUT_" + re.sub(r"\W", "_", name).upper()
        elif kind not in (None, "env"):
            raise InputError(f"Only its host can replace ${{{kind}:{name}}}. Use ${{env:NAME}}.")
        value = os.environ.get(name)
        if not value and default is not None:
            return default
        if value is None:
            raise InputError(f"It uses {match[0]}, but the variable {name} is not set.")
        self.taken.append((name, value))
        return value


def _input_defaults(inputs: object) -> Iterator[tuple[str, str]]:
    for each in inputs if isinstance(inputs, list) else ():
        if isinstance(each, dict) and isinstance(each.get("default"), str):
            yield str(each.get("id")), each["default"]


def _server(name: str, entry: ServerEntry, variables: _Variables) -> McpServer:
    expand = variables.expand
    command = [expand(word) for word in (entry.command, *entry.args)] if entry.command else []
    url = "" if command else expand(entry.url)
    if not (command or url.lower().startswith(("http://", "https://"))):
        raise InputError("Its url does not start with http:// or https://.")
    given = _env_file(variables.workspace, expand(entry.env_file)) if entry.env_file else {}
    given |= {key: None if value is None else expand(value) for key, value in entry.env.items()}
    env = {key: value for key, value in given.items() if value is not None}
    headers = {k: expand(value).strip() for k, value in entry.headers.items() if value is not None}
    for key, value in headers.items():
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"Its header {key!r} holds a line break, or is not ASCII.")
    cwd = os.path.expanduser(expand(entry.cwd)) if entry.cwd else None  # noqa: PTH111
    flags = [(a, b) for a, b in pairwise(command) if a.startswith("-") and "=" not in a]
    flags += [(key, value) for key, _, value in (word.partition("=") for word in command)]
    values = [*env.items(), *headers.items(), *variables.taken]
    return McpServer(
        name=name,
        command=command,
        env=env | {ANCESTORS: "\n".join([*_ancestors(), str(variables.path.resolve())])},
        cwd=str(variables.workspace / (cwd or "")) if variables.in_project else cwd,
        url=url,
        headers=headers,
        is_sse=entry.type == "sse" or (not entry.type and url.split("?")[0].endswith("/sse")),
        allow=entry.allow,
        deny=[*entry.deny, *entry.exclude_tools, *entry.disabled_tools],
        only=entry.include_tools,
        secrets=Secrets(values, flags, url),
    )


def _env_file(workspace: Path, name: str) -> dict[str, str | None]:
    path = workspace / os.path.expanduser(name)  # noqa: PTH111 (Path raises for an unknown user.)
    try:
        with path.open(encoding="utf-8-sig") as lines:
            return dotenv_values(stream=lines, interpolate=False)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"Its envFile {path} cannot be read: {cause}.") from None

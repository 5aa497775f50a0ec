"""Lists the public interface as lines of text, so that two releases can be compared as sets."""

import dataclasses
import importlib
import inspect
import re

from prometheus_client.parser import text_string_to_metric_families
from pydantic import BaseModel
from typer.testing import CliRunner

from hotroute.model import Router
from hotroute.service import client, formats
from hotroute.service.cli import app
from hotroute.service.settings import Settings

_PROTOCOL_METHODS = ("__enter__", "__exit__", "__aenter__", "__aexit__")


def python():
    for module in map(importlib.import_module, ("hotroute.model", "hotroute.service.client")):
        for name in module.__all__:
            yield from _class(f"{module.__name__}.{name}", getattr(module, name))
    for name in ("Candidate", "Intent", "Slot", "Report", "Regression"):
        yield from _class(f"hotroute.service.client.replies.{name}", getattr(client.replies, name))
    yield from _signature("hotroute.service.formats.read_files", formats.read_files)
    yield from _signature("hotroute.service.formats.ReadOptions", formats.ReadOptions)
    yield from _class("hotroute.service.formats.FileError", formats.FileError)
    yield from _signature("hotroute.model.Router", Router)
    yield from _signature("hotroute.service.client.Client", client.Client)
    yield from _signature("hotroute.service.client.AsyncClient", client.AsyncClient)


def _class(name, cls):
    yield name
    if issubclass(cls, Exception):
        yield from (f"{name} is a {base.__name__}" for base in cls.__mro__[1:-2])
        return
    inherited = dir(BaseModel) if issubclass(cls, BaseModel) else ()
    if issubclass(cls, BaseModel):
        yield from (f"{name}.{field}" for field in cls.model_fields)
    elif dataclasses.is_dataclass(cls):
        yield f"{name} is a dataclass"
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(cls))
        return
    for member in dir(cls):
        if member in _PROTOCOL_METHODS or not (member.startswith("_") or member in inherited):
            yield f"{name}.{member}"
            if callable(method := getattr(cls, member)) and member not in _PROTOCOL_METHODS:
                yield from _signature(f"{name}.{member}", method)


def _signature(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    required = []
    for position, p in enumerate(parameters):
        if p.kind in (p.VAR_KEYWORD, p.VAR_POSITIONAL):
            yield f"{name} takes any {p.kind.description} argument"
            continue
        if p.kind != p.KEYWORD_ONLY:
            yield f"{name} takes {p.name} at position {position}"
        if p.kind != p.POSITIONAL_ONLY:
            yield f"{name} takes {p.name}={'...' if p.default is p.empty else repr(p.default)}"
        if p.default is p.empty:
            required.append(p.name)
    yield f"{name} requires only ({', '.join(required)})"


def commands():
    """Read from the help, since the objects that typer builds are not its public interface."""
    for command in ["", *(each.name or each.callback.__name__ for each in app.registered_commands)]:
        name = f"hotroute {command}".strip()
        shown = CliRunner().invoke(app, [*command.split(), "--help"], env={"COLUMNS": "300"})
        yield name
        for row in re.findall(r"^│\W*?(-.*)", re.sub(r"\x1b\[[\d;]*m", "", shown.output), re.M):
            choices = re.findall(r"\w+(?:\|\w+)+", row)
            for flag in re.match(r"(?:--?[\w-]+\s+)+", row)[0].split():
                yield f"{name} {flag}"
                yield from (f"{name} {flag} {one}" for each in choices for one in each.split("|"))


def settings():
    prefix = Settings.model_config["env_prefix"]
    return (f"{prefix}{name.upper()}" for name in Settings.model_fields)


def routes(service):
    document = service.get("/openapi.json")
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = f"{method.upper()} {path}"
            yield route
            yield from (f"{route} {p['in']} {p['name']}" for p in operation.get("parameters", ()))
            replies = {f"reply {s}": r for s, r in operation["responses"].items() if s < "300"}
            for part, body in {"body": operation.get("requestBody", {}), **replies}.items():
                for content in body.get("content", {}).values():
                    fields = _fields(content.get("schema", {}), document["components"]["schemas"])
                    yield from (f"{route} {part} {field}" for field in fields)


def _fields(schema, named):
    """Each field's dotted path, and each value of an enumeration."""
    if "$ref" in schema:
        schema = named[schema["$ref"].rpartition("/")[2]]
    yield from (f"={value}" for value in schema.get("enum", ()))
    nested = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items")]
    for inner in filter(None, nested):
        yield from _fields(inner, named)
    for name, inner in schema.get("properties", {}).items():
        yield f".{name}"
        yield from (f".{name}{rest}" for rest in _fields(inner, named))


def metrics(service):
    """The service must hold the demo's domains."""
    service.classify("will it rain tomorrow")
    told = {"utterance": "will it rain tomorrow", "domain": "weather"}
    service.http.post("/feedback", json=told).raise_for_status()
    for family in text_string_to_metric_families(service.http.get("/metrics").text):
        if family.name.startswith("hotroute_") and not family.name.endswith("_created"):
            yield f"{family.name} is a {family.type}"
            for sample in family.samples:
                yield from (f"{family.name} has the label {label}" for label in sample.labels)


def everything(service):
    return {*python(), *commands(), *settings(), *routes(service), *metrics(service)}

"""What an import has to change, given what the service holds."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hotroute.model.fields import normalise

Body = dict[str, Any]


@dataclass
class Changes:
    added: list[Body] = field(default_factory=list)
    updated: list[Body] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    unchanged: int = 0

    def rows(self) -> list[tuple[str, str]]:
        return [
            *((body["name"], "added") for body in self.added),
            *((body["name"], "updated") for body in self.updated),
            *((name, "deleted") for name in self.deleted),
        ]

    def summary(self) -> str:
        counts = (len(self.added), len(self.updated), len(self.deleted), self.unchanged)
        return "{:,} added, {:,} updated, {:,} deleted, {:,} unchanged".format(*counts)


def compare(wanted: list[Body], stored: Iterable[Body], deleted: list[str]) -> Changes:
    current = {body["name"]: body for body in stored}
    changes = Changes(deleted=deleted)
    for body in wanted:
        old = current.get(body["name"])
        if old is None:
            changes.added.append(body)
        elif _comparable(new := _merge(body, old)) != _comparable(old):
            changes.updated.append(new)
        else:
            changes.unchanged += 1
    return changes


def _merge(new: Body, old: Body) -> Body:
    """Keeps the fields that the file does not give, and the examples learnt from feedback."""
    examples = new.get("examples", [])
    given = {normalise(_as_object(example)["utterance"]) for example in examples}
    learnt = [
        example
        for example in map(_as_object, old["examples"])
        if example.get("source") == "feedback" and normalise(example["utterance"]) not in given
    ]
    stated = {key: value for key, value in new.items() if value is not None}
    return old | stated | {"examples": [*examples, *learnt]}


def _comparable(body: Body) -> Body:
    """A form for comparing. It ignores the examples' order, and whether defaults are written."""
    examples = (_as_object(example) for example in body["examples"])
    return body | {"examples": sorted(json.dumps(example, sort_keys=True) for example in examples)}


def _as_object(example: str | Body) -> Body:
    if isinstance(example, str):
        return {"utterance": example}
    fields = {key: value for key, value in example.items() if value}
    if example.get("slots") is not None:
        fields["slots"] = [{k: v for k, v in s.items() if v is not None} for s in example["slots"]]
    return fields

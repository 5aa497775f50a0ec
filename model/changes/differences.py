"""The whole difference between two states. Every report, preview and version diff shows this."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any, Literal, NamedTuple

from hotroute.model.runtime.mappings import not_shared
from hotroute.model.schema.domain import Domain
from hotroute.model.state.state import DomainState, State
from hotroute.model.text.normal import normalise

_DEFAULTS: dict[str, Any] = {"availability": "open", "description": ""}
"""The settings whose old and new values a difference gives."""
_SETTINGS = [name for name in Domain.model_fields if name not in ("name", "examples")]

Definition = Mapping[str, Any]


@dataclass(frozen=True)
class Difference:
    """What differs in one domain."""

    name: str
    change: Literal["added", "updated", "unchanged", "deleted"]
    fields: tuple[str, ...] = ()
    """Those of the domain, then those of the examples that stay."""
    examples_added: int = 0
    examples_removed: int = 0
    examples_changed: int = 0
    learnt_removed: int = 0
    """How many of the removed examples were learnt, from feedback or from a language model."""
    removed: tuple[str, ...] = ()
    was: Mapping[str, str] = field(default_factory=dict)
    now: Mapping[str, str] = field(default_factory=dict)
    moved_to: str | None = None
    """The domain that a deleted one was renamed to, or merged into."""


class _Example(NamedTuple):
    """An example that is equal to another if they differ only in how defaults are written."""

    utterance: str
    intent: str | None = None
    slots: frozenset[tuple[Any, ...]] | None = None
    enabled_domains: tuple[str, ...] = ()
    source: str | None = None
    restrict: bool = False

    @classmethod
    def of(cls, stored: str | Definition) -> "_Example":
        if isinstance(stored, str):
            return cls(stored)
        slots = stored.get("slots")
        spans = ((s["name"], s["start"], s["end"], s.get("canonical")) for s in slots or ())
        return cls(
            stored["utterance"],
            stored.get("intent"),
            None if slots is None else frozenset(spans),
            tuple(stored.get("enabled_domains", ())),
            str(stored["source"]) if stored.get("source") else None,
            stored.get("restrict", False),
        )


def differences(
    old: State, new: State, named: Iterable[str] = (), moved: Mapping[str, str] | None = None
) -> list[Difference]:
    """A row for each domain that differs. The `named` ones come first, and always have a row."""
    rows = {name: Difference(name, "unchanged") for name in named}
    deleted = filterfalse(new.domains.__contains__, old.domains)
    for name in (*not_shared(old.domains, new.domains), *deleted):
        if row := _of_domain(name, old.domains.get(name), new.domains.get(name)):
            rows[name] = row
    for source, target in (moved or {}).items():
        rows[source] = replace(rows[source], moved_to=target)
        if target not in old.domains:
            rows[target] = replace(rows[target], fields=("name", *rows[target].fields))
    return list(rows.values())


def _of_domain(
    name: str, before: DomainState | None, after: DomainState | None
) -> Difference | None:
    if before and after and before.definition == after.definition:
        if before.amendments == after.amendments:
            return None
        if added := _only_learnt_more(before, after):
            return Difference(name, "updated", ("examples",), added)
    types = not (before and after and before.slot_types == after.slot_types)
    was, now = _definition(before, types), _definition(after, types)
    row = _of_examples(name, was.get("examples", []), now.get("examples", []))
    settings = [key for key in _SETTINGS if _setting(was, key) != _setting(now, key)]
    row = replace(row, fields=(*settings, *row.fields))
    shown = [key for key in settings if key in _DEFAULTS]
    old, new = ({key: each.get(key) or _DEFAULTS[key] for key in shown} for each in (was, now))
    if not before:
        return replace(row, change="added", now=new)
    if not after:
        return replace(row, change="deleted", was=old)
    return replace(row, was=old, now=new) if row.fields else None


def _definition(domain: DomainState | None, types: bool) -> Definition:
    """Plain JSON, which is several times quicker to read than a validated `Domain`."""
    return json.loads(domain.read_bytes(types=types)) if domain else {}


def _only_learnt_more(before: DomainState, after: DomainState) -> int:
    """How many examples a large domain gained, if that is all. Its definition is then not read."""
    had, has = before.pending().examples, after.pending().examples
    new = [example for key, example in has.items() if key not in had]
    kept = all(key in has and has[key] == example for key, example in had.items())
    grew = after.example_count - before.example_count == len(new)
    return len(new) if kept and grew and all(new) else 0


def _setting(definition: Definition, key: str) -> str:
    value = definition.get(key) or _DEFAULTS.get(key)
    if key == "slot_types" and value:
        value = {slot: {k: v for k, v in kind.items() if v} for slot, kind in value.items()}
    return json.dumps(value, sort_keys=True)


def _of_examples(name: str, was: Sequence[Any], now: Sequence[Any]) -> Difference:
    """Compares two lists of examples. Case, spacing and final punctuation make no new example."""
    if not was:
        return Difference(name, "updated", ("examples",) if now else (), len(now))
    had, has = Counter(map(_Example.of, was)), Counter(map(_Example.of, now))
    arrived = defaultdict[str, deque[_Example]](deque)
    for example in (has - had).elements():
        arrived[normalise(example.utterance)].append(example)
    removed, pairs = [], []
    for example in (had - has).elements():
        if arrived and (alike := arrived.get(normalise(example.utterance))):
            pairs.append((example, alike.popleft()))
        else:
            removed.append(example)
    removed.sort(key=lambda example: example.source == "llm")
    added = sum(map(len, arrived.values()))
    marks = [k for i, k in enumerate(_Example._fields) if any(a[i] != b[i] for a, b in pairs)]
    reordered = was != now and not marks
    return Difference(
        name,
        "updated",
        ("examples", *marks) if added or removed or reordered else tuple(marks),
        examples_added=added,
        examples_removed=len(removed),
        examples_changed=len(pairs),
        learnt_removed=sum(example.source in ("feedback", "llm") for example in removed),
        removed=tuple(example.utterance for example in removed),
    )

"""An import: domains are merged with the stored ones, so that what feedback taught is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from hotroute.model.changes.kinds import Write
from hotroute.model.fields import excerpt, normalise
from hotroute.model.schema import Domain, Example, utterance_of
from hotroute.model.state import State

Examples = list[str | Example]
Key = tuple[str, frozenset[str]]


def merge_domains(
    state: State, write: Write, old: Mapping[str, Domain]
) -> tuple[list[Domain], list[str]]:
    """The domains as they are to be stored, and warnings. `old` holds those that exist."""
    taught, former = _TaughtElsewhere(state, write), {each.name: each for each in write.former}
    merged, left_out = [], []
    for given in write.put:
        before = old.get(given.name)
        if before is None and given.name not in former:
            merged.append(given.canonical())
            continue
        if before is None:
            returning = filter(is_learnt, former[given.name].examples)
            stored = [each for each in returning if not taught.since_delete(given.name, each)]
        else:
            stored = before.examples
        had = set(map(_key, stored))
        moved = {
            utterance_of(each): other
            for each in given.examples
            if _key(each) not in had and (other := taught.now(given.name, each))
        }
        arriving = [each for each in given.examples if utterance_of(each) not in moved]
        appends = write.merge == "append" or "examples" not in given.model_fields_set
        examples = _appended(stored, arriving) if appends else _updated(stored, arriving)
        fields = given_fields(given) | {"examples": examples}
        domain = (before or given).replaced(**fields).canonical()
        if domain.is_empty():
            domain, moved = domain.replaced(examples=given.examples), {}
        merged.append(before if before and _is_same(before, domain) else domain)
        left_out += [(text, given.name, other) for text, other in moved.items()]
    return merged, [_left_out_warning(left_out)] if left_out else []


def given_fields(domain: Domain) -> dict[str, Any]:
    """A null counts as not given."""
    names = (name for name in Domain.model_fields if name in domain.model_fields_set)
    return {name: value for name in names if (value := getattr(domain, name)) is not None}


def is_learnt(example: str | Example) -> bool:
    return isinstance(example, Example) and example.is_learnt()


class _TaughtElsewhere:
    """Finds the other domain to which feedback gave an utterance. Domains are read on first use."""

    def __init__(self, state: State, write: Write) -> None:
        self._state, self._write = state, write
        self._deleted = set(write.delete)
        self._delete_order = {domain.name: i for i, domain in enumerate(write.former)}

    def now(self, name: str, example: str | Example) -> str | None:
        """Among the domains that exist after this write."""
        others = self._others(self._live, name, example)
        return next((other for other in others if other not in self._deleted), None)

    def since_delete(self, name: str, example: str | Example) -> bool:
        """Among the live domains, and those that were deleted later than this one."""
        order = self._delete_order
        later = (order[other] > order[name] for other in self._others(self._former, name, example))
        return bool(self._others(self._live, name, example)) or any(later)

    def _others(
        self, learnt: Mapping[str, list[str]], name: str, example: str | Example
    ) -> list[str]:
        return [other for other in learnt.get(_key(example)[0], ()) if other != name]

    @cached_property
    def _live(self) -> Mapping[str, list[str]]:
        return _learnt_by_text(domain.read() for domain in self._state.domains.values())

    @cached_property
    def _former(self) -> Mapping[str, list[str]]:
        return _learnt_by_text(self._write.former)


def _learnt_by_text(domains: Iterable[Domain]) -> Mapping[str, list[str]]:
    found = defaultdict(list)
    for domain in domains:
        for example in filter(is_learnt, domain.examples):
            found[_key(example)[0]].append(domain.name)
    return found


def _updated(stored: Examples, given: Examples) -> Examples:
    """The given examples, then the other learnt ones."""
    learnt = {_key(each): each for each in stored if is_learnt(each)}
    keys = list(map(_key, given))
    examples = [
        _combined(learnt[key], each) if key in learnt else each
        for key, each in zip(keys, given, strict=True)
    ]
    present = set(keys)
    return examples + [each for each in stored if is_learnt(each) and _key(each) not in present]


def _appended(stored: Examples, given: Examples) -> Examples:
    """The stored examples, then the new ones."""
    arriving, had = {_key(each): each for each in given}, set(map(_key, stored))
    examples = [_combined(each, arriving.get(_key(each), "")) for each in stored]
    return examples + [each for key, each in arriving.items() if key not in had]


def _combined(stored: str | Example, given: str | Example) -> str | Example:
    """The stored example with the given intent and slots, except where feedback taught others."""
    if isinstance(given, str):
        return stored
    if is_learnt(given):
        return given
    example, fields = _expanded(stored), dict[str, object]()
    if given.intent is not None and not (is_learnt(stored) and example.intent is not None):
        fields["intent"] = given.intent
    if given.slots is not None and not (is_learnt(stored) and example.slots is not None):
        fields |= {"slots": given.slots, "utterance": given.utterance}
    return example.replaced(**fields) if fields else stored


def _is_same(before: Domain, after: Domain) -> bool:
    """It ignores the examples' order, and whether their defaults are written out."""
    if before.canonical().replaced(examples=[]) != after.replaced(examples=[]):
        return False
    return before.examples == after.examples or _spelled(before) == _spelled(after)


def _spelled(domain: Domain) -> Counter[str]:
    examples = domain.expanded()
    return Counter(each.model_dump_json(exclude_defaults=True, warnings=False) for each in examples)


def _key(example: str | Example) -> Key:
    """Examples with the same key are the same request."""
    enabled = () if isinstance(example, str) else example.enabled_domains
    return normalise(utterance_of(example)), frozenset(enabled)


def _expanded(example: str | Example) -> Example:
    return Example.model_construct(utterance=example) if isinstance(example, str) else example


def _left_out_warning(left_out: Sequence[tuple[str, str, str]]) -> str:
    text, name, other = map(excerpt, left_out[0])
    return (
        f"Examples that feedback taught to another domain are left out: {len(left_out):,}. One is "
        f"{text}, given for {name} and taught to {other}. To move it, teach it again."
    )

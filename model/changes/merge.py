"""Merging a given domain with a stored one. Whatever the given one leaves out is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from hotroute.model.changes.kinds import Write
from hotroute.model.errors import InputError
from hotroute.model.routing.table import reaches
from hotroute.model.schema.domain import (
    Domain,
    Example,
    Merge,
    as_example,
    is_from_llm,
    utterance_of,
)
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.slot_types import appended
from hotroute.model.state.state import State
from hotroute.model.text.keys import text_key

Examples = list[str | Example]
Lessons = Mapping[int, list[tuple[str, Example]]]
"""By `text_key`, the domains that learnt an utterance from feedback, each with its example."""


def merge_domains(
    state: State, write: Write, old: Mapping[str, Domain]
) -> tuple[list[Domain], list[str]]:
    """The domains as they are to be stored, and warnings. `old` holds those that exist."""
    former = _Former(write.former)
    lessons, deleted = _live_lessons(state, write, old, former.domains), set(write.delete)
    merged, left_out = [], []
    for given in write.put:
        before = old.get(given.name)
        if before is None and given.name not in former.domains:
            merged.append(given.canonical())
            continue
        domain = _with_settings(before, given, write.merge) if before else given.canonical()
        stored = before.examples if before else former.returning(domain, lessons)
        had = set(map(_text, stored))
        moved = {
            utterance_of(each): other
            for each in given.examples
            for other in _taught_elsewhere(lessons, domain, each)
            if _text(each) not in had and other not in deleted
        }
        arriving = [each for each in given.examples if utterance_of(each) not in moved]
        appends = write.merge == "append" or "examples" not in given.model_fields_set
        domain = domain.replaced(examples=_merged(stored, arriving, appends=appends))
        if domain.is_empty():
            domain, moved = domain.replaced(examples=given.examples), {}
        merged.append(before if before and _is_same(before, domain) else domain)
        left_out += [(text, given.name, other) for text, other in moved.items()]
    return merged, [_left_out_warning(left_out)] if left_out else []


def joined(target: Domain, source: Domain) -> tuple[Domain, list[str]]:
    """One domain with all that both hold, and warnings. The target's availability stays."""
    ours, theirs = target.slot_types or {}, source.slot_types or {}
    for slot in ours.keys() & theirs.keys():
        for key in ("type", "pattern", "prefer"):
            if len({getattr(ours[slot], key), getattr(theirs[slot], key)} - {None}) > 1:
                raise InputError(
                    f"The slot {excerpt(slot)} has one {key} in {excerpt(source.name)} and another "
                    f"in {excerpt(target.name)}. Make them the same, and merge again.",
                    code="conflict",
                )
    metadata, warnings = (source.metadata or {}) | (target.metadata or {}), []
    for key in (key for key, value in (source.metadata or {}).items() if metadata[key] != value):
        warnings.append(f"Both have {excerpt(key)} in their metadata. {excerpt(target.name)} wins.")
    if source.availability != target.availability:
        warnings.append(
            f"The examples of {excerpt(source.name)} were {source.availability}, and become "
            f"{target.availability}."
        )
    descriptions = filter(None, dict.fromkeys((target.description, source.description)))
    both = target.replaced(
        description="\n".join(descriptions),
        examples=_merged(target.examples, source.examples, appends=True),
        metadata=metadata,
        tests=[*(target.tests or ()), *(source.tests or ())],
        slot_types=appended(ours, theirs),
    )
    return both.canonical(), warnings


def _with_settings(stored: Domain, given: Domain, merge: Merge | None) -> Domain:
    """Metadata is merged by key, and slot types by slot. In an update, `{}` removes them all."""
    fields = given_fields(given)
    for key in ("metadata", "slot_types"):
        if fields.get(key) or merge == "append":
            fields[key] = (getattr(stored, key) or {}) | fields.get(key, {})
    if merge == "append":
        fields["slot_types"] = appended(stored.slot_types or {}, given.slot_types or {})
        fields["tests"] = [*(stored.tests or ()), *(given.tests or ())]
    return stored.replaced(**fields).canonical()


def given_fields(domain: Domain) -> dict[str, Any]:
    """A null counts as not given."""
    names = (name for name in Domain.model_fields if name in domain.model_fields_set)
    return {name: value for name in names if (value := getattr(domain, name)) is not None}


def is_learnt(example: str | Example) -> bool:
    return isinstance(example, Example) and example.is_learnt()


def _is_correction(example: str | Example) -> bool:
    return isinstance(example, Example) and example.is_correction()


def _live_lessons(
    state: State, write: Write, old: Mapping[str, Domain], former: Mapping[str, Domain]
) -> Lessons:
    """Only the domains that hold an utterance which would arrive are read."""
    arriving: list[str | Example] = []
    for given in write.put:
        if before := old.get(given.name):
            had = set(map(_text, before.examples))
            arriving += [each for each in given.examples if _text(each) not in had]
        elif gone := former.get(given.name):
            arriving += [*given.examples, *filter(_is_correction, gone.examples)]
    keys = {state.key(utterance_of(each)) for each in arriving}
    holders = sorted(set(chain(*state.holders(keys).values()))) if keys else []
    return _lessons(old.get(name) or state.domains[name].read() for name in holders)


def _lessons(domains: Iterable[Domain]) -> Lessons:
    found = defaultdict(list)
    for domain in domains:
        for example in filter(_is_correction, domain.examples):
            found[_text(example)].append((domain.name, as_example(example)))
    return found


def _taught_elsewhere(lessons: Lessons, domain: Domain, example: str | Example) -> list[str]:
    """The other domains that learnt it from a request which this domain could have taken."""
    name, availability = domain.name, domain.availability
    return [
        other
        for other, request in lessons.get(_text(example), ())
        if other != name and (availability == "never" or reaches(request, name, availability, ()))
    ]


class _Former:
    """The deleted domains that a worker found in the history."""

    def __init__(self, domains: Sequence[Domain]) -> None:
        self.domains = {domain.name: domain for domain in domains}
        self._order = {domain.name: place for place, domain in enumerate(domains)}
        self._lessons = _lessons(domains)

    def returning(self, domain: Domain, live: Lessons) -> Examples:
        """The corrections of a deleted domain, but for those that another has learnt since."""

        def still_its_own(example: str | Example) -> bool:
            others = _taught_elsewhere(self._lessons, domain, example)
            later = any(self._order[other] > self._order[domain.name] for other in others)
            return not (later or _taught_elsewhere(live, domain, example))

        return list(
            filter(still_its_own, filter(_is_correction, self.domains[domain.name].examples))
        )


def _merged(stored: Examples, given: Examples, *, appends: bool) -> Examples:
    """An append puts the stored examples first, and an update the given ones."""
    stored, given = _people_first(stored, given)
    learnt = {_text(each) for each in stored if is_learnt(each)}

    def key(example: str | Example) -> tuple[int, frozenset[str]]:
        """One learnt example stands for its text with any list of enabled domains."""
        text = _text(example)
        return text, frozenset(() if text in learnt else as_example(example).enabled_domains)

    given = _as_stored(stored, given) if not appends else given
    arriving = {key(each): each for each in given}
    kept = [each for each in stored if appends or is_learnt(each)]
    had = set(map(key, kept))
    kept = [_combined(each, arriving.get(key(each), "")) for each in kept]
    if appends:
        return kept + [each for own, each in arriving.items() if own not in had]
    return [each for each in given if key(each) not in had] + kept


def _people_first(stored: Examples, given: Examples) -> tuple[Examples, Examples]:
    """Of a person's example and a language model's with the same text, the person's stays."""
    if any(map(is_from_llm, stored)):
        labelled = {_text(each) for each in given if not is_from_llm(each)}
        stored = [each for each in stored if not (is_from_llm(each) and _text(each) in labelled)]
    if any(map(is_from_llm, given)):
        own = {_text(each): each for each in stored if not is_from_llm(each)}
        given = [own.get(_text(each), each) if is_from_llm(each) else each for each in given]
    return stored, given


def _as_stored(stored: Examples, given: Examples) -> Examples:
    """Each given example, with the stored intent, slots and list wherever it gives none."""
    marked = defaultdict[int, list[Example]](list)
    for each in stored:
        if isinstance(each, Example) and not each.is_learnt():
            marked[_text(each)].append(each)
    if not marked:
        return given
    plain = {_text(each) for each in stored if isinstance(each, str)}
    counts, found = Counter(map(_text, given)), list[str | Example]()
    for each in given:
        new, text = as_example(each), _text(each)
        alike = marked.get(text, [])
        if "enabled_domains" in new.model_fields_set or counts[text] > 1:
            alike = [e for e in alike if set(e.enabled_domains) == set(new.enabled_domains)]
            alike = sorted(alike, key=lambda e: e.utterance != new.utterance)[:1]
        elif text in plain:
            found += [each] if alike else []
        found += [_filled_from(old, new) for old in alike] or [each]
    return found


def _filled_from(stored: Example, given: Example) -> Example:
    fields = {key: value for key, value in given if key in given.model_fields_set}
    fields = {key: value for key, value in fields.items() if value is not None}
    if stored.slots and given.slots is None:  # Offsets hold for their own text only.
        del fields["utterance"]
    return stored.replaced(**fields)


def _combined(stored: str | Example, given: str | Example) -> str | Example:
    """The stored example with the given intent and slots, except where feedback taught others."""
    if isinstance(given, str):
        return stored
    if is_learnt(given):
        return given
    example, fields = as_example(stored), dict[str, object]()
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
    return Counter(each.compact_json() for each in domain.expanded())


def _text(example: str | Example) -> int:
    return text_key(utterance_of(example))


def _left_out_warning(left_out: Sequence[tuple[str, str, str]]) -> str:
    text, name, other = map(excerpt, left_out[0])
    return (
        f"Examples that feedback taught to another domain are left out: {len(left_out):,}. One is "
        f"{text}, given for {name} and taught to {other}. To move it, teach it again."
    )

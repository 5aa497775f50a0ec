"""Builds validated domains from what the readers found."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from pydantic import ValidationError

from hotroute.model.schema.domain import OUT_OF_SCOPE, Domain, words_of
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.limits import Limits
from hotroute.model.text.normal import normalise
from hotroute.service.formats.budget import EXAMPLES, SLOTS, TEXT
from hotroute.service.formats.errors import FileError
from hotroute.service.formats.findings import FALLBACKS, MAX_WARNINGS, Draft, Findings, Skipped
from hotroute.service.formats.nodes import Node
from hotroute.service.formats.phrases import PhrasePart, join, nfc
from hotroute.service.formats.slot_types import SlotTypes


@dataclass(frozen=True)
class ImportResult:
    domains: list[Domain]
    skipped: list[Skipped]
    warnings: list[str]
    has_test_split: bool = False
    """Whether a test or validation split was left out."""
    bare: frozenset[str] = frozenset()
    """The domains that came as a name alone. Their description is made of the name's words."""

    def bodies(self) -> list[dict[str, Any]]:
        """The domains as they are sent, with only the fields that the files gave."""
        made_up = {"description"}
        return [
            d.model_dump(
                mode="json", exclude_unset=True, exclude=made_up if d.name in self.bare else None
            )
            for d in self.domains
        ]


@dataclass
class _PendingDomain:
    where: Node | str
    fields: dict[str, Any] = field(default_factory=dict)
    examples: list[Any] = field(default_factory=list)
    places: list[Node | str] = field(default_factory=list)
    """Where each example came from."""
    lists_examples: bool = False
    """Whether a definition has a list of them, even an empty one. A tool's has none."""


def assemble(found: Findings) -> ImportResult:
    pending: dict[str, _PendingDomain] = {}
    if found.definitions:
        names = {str(node["name"].value) for node in found.definitions}
        found.check(found.definitions[-1], len(names), "domains", "max_domains")
    for node in found.definitions:
        _add_definition(pending, node, found)
    slot_types = SlotTypes(found)
    warnings = found.warnings[:MAX_WARNINGS] + _add_drafts(pending, slot_types, found)
    if found.options.slots:
        _add_slot_types(pending, slot_types, found)
    _add_answers(pending, found)
    bare = _add_names(pending, found)
    with_examples = {draft.label for draft in found.drafts}
    for label in dict.fromkeys(found.declared):
        if label not in with_examples:
            found.skip("intents without examples", label)
    domains = [_validate(name, domain, found.limits) for name, domain in pending.items()]
    warnings += islice(_spelling_warnings(pending), MAX_WARNINGS)
    has_split = bool(found.test_drafts or found.test_definitions)
    return ImportResult(domains, list(found.skipped.values()), warnings, has_split, bare)


def _add_answers(pending: dict[str, _PendingDomain], found: Findings) -> None:
    for label, answer in found.answers.items():
        if found.options.as_domain is not None:
            found.skip("answers, since an intent has no metadata", label)
        elif domain := pending.get(found.options.prefix + label):
            domain.fields.setdefault("metadata", {"answer": answer})


def _add_names(pending: dict[str, _PendingDomain], found: Findings) -> frozenset[str]:
    """Returns those of which no file gives more than the name."""
    bare = set()
    for label, where in found.names.items():
        if found.is_fallback(label):
            found.skip("fallbacks without examples", label)
        elif (name := found.options.prefix + label) not in pending:
            if not found.options.names_alone or found.options.as_domain is not None:
                raise FileError(
                    where,
                    f"{excerpt(label)} has only a name; add a column 'text' with examples. Names "
                    "alone need a language model: import with --write-examples, or give the router "
                    "--llm-url or --max-error",
                )
            pending[name] = _PendingDomain(where, {"description": words_of(label) or label})
            bare.add(name)
    return frozenset(bare)


def _domain_name(label: str, never: bool, found: Findings) -> str:
    parent = found.options.as_domain
    if parent is not None:
        label = f"{parent}/{label}" if never else parent
    return found.options.prefix + label


def _add_drafts(pending: dict[str, _PendingDomain], types: SlotTypes, found: Findings) -> list[str]:
    """Returns warnings."""
    unfilled: dict[str, None] = {}
    marked: set[str] = set()
    for part in (part for draft in found.drafts for part in draft.parts if part.entity):
        found.glossary.add_used(part.entity, part.text or "")
        marked.add(part.entity)
    found.glossary.list_lookups(marked)
    undecided: dict[str, list[dict[str, Any]]] = defaultdict(list)
    # All templates are filled first, so that too many are refused before the slower work.
    wordings = [_filled(draft, found) for draft in found.drafts]
    for draft, filled in zip(found.drafts, wordings, strict=True):
        label = OUT_OF_SCOPE if draft.label is None else nfc(draft.label).strip()
        never = found.is_fallback(label)
        name = _domain_name(label, never, found)
        blanks = [part for part in draft.parts if part.text is None]
        lacking = [part.slot for part in blanks if not found.glossary.has_values(part.entity)]
        unfilled.update(dict.fromkeys(lacking))
        for part in draft.parts if never and found.options.slots else ():
            if part.slot:
                found.skip("entity labels in a fallback's examples", part.slot)
        for example, parts in _examples(draft, filled or [draft.parts], label, found):
            for part in () if never else parts:
                if part.slot:
                    types.use(name, nfc(part.slot), part.entity)
            is_plain = draft.annotated is False or not found.options.slots
            if never or is_plain or (lacking and not example["slots"]):
                del example["slots"]
            elif draft.annotated is None:
                undecided[name].append(example)
            domain = pending.get(name) or pending.setdefault(name, _PendingDomain(draft.where))
            if never:
                domain.fields["availability"] = "never"
                example.pop("intent", None)
            domain.examples.append(example)
            domain.places.append(draft.where)
    # If no example of a domain marks a slot, its examples count as not annotated.
    for examples in undecided.values():
        if not any(example["slots"] for example in examples):
            for example in examples:
                del example["slots"]
    if not unfilled:
        return []
    names = ", ".join(map(excerpt, list(unfilled)[:20]))
    return [f"The files give no values for the slots {names}, so templates use the slot's name."]


def _filled(draft: Draft, found: Findings) -> list[list[PhrasePart]] | None:
    """A template's examples. None if it is no template."""
    if all(part.text is not None for part in draft.parts):
        return None
    filled = list(found.glossary.fill(draft.parts))
    found.count_filled(draft, filled)
    return filled


def _examples(
    draft: Draft, wordings: Iterable[Sequence[PhrasePart]], label: str, found: Findings
) -> Iterator[tuple[dict[str, Any], Sequence[PhrasePart]]]:
    """Each with its parts, in which list entities are marked."""
    intent = draft.intent or (label if found.options.as_domain is not None else "")
    plain = draft.annotated is False or not found.options.slots
    for parts in wordings:
        annotated = parts if plain else found.glossary.annotate(parts)
        utterance, slots = join(annotated)
        if slots:  # List entities add slots, and synonyms their canonical values.
            added = len(slots) - sum(1 for part in parts if part.slot)
            size = sum(len(slot["name"]) + len(slot.get("canonical", "")) for slot in slots)
            found.budget.spend(SLOTS, added, draft.where)
            found.budget.spend(TEXT, size, draft.where)
        if not utterance:
            found.skip("examples without text", draft.where)
            continue
        example: dict[str, Any] = {"utterance": utterance, "slots": slots}
        if intent:
            example["intent"] = intent
        if draft.enabled_domains:
            example["enabled_domains"] = [found.options.prefix + n for n in draft.enabled_domains]
        yield example, () if plain else annotated


def _add_slot_types(pending: dict[str, _PendingDomain], types: SlotTypes, found: Findings) -> None:
    """A type that a domain's own definition gives is kept."""
    taught = dict.fromkeys(s.label for s in found.drafts if not found.is_fallback(s.label))
    examples = {}
    for label in filter(None, taught):
        name = _domain_name(nfc(label).strip(), False, found)
        if name in pending and pending[name].fields.get("availability") != "never":
            examples[name] = pending[name].examples
            for slot, entity in found.glossary.slots.get(label, {}).items():
                types.use(name, nfc(slot), entity)
    for name, own in types.of_domains(examples).items():
        given = pending[name].fields.get("slot_types") or {}
        pending[name].fields["slot_types"] = own | given if isinstance(given, dict) else given


def _add_definition(pending: dict[str, _PendingDomain], node: Node, found: Findings) -> None:
    label = nfc(node["name"].text()).strip()
    fields = {key: child.value for key, child in node.entries() if key not in ("name", "examples")}
    if not found.options.slots:
        fields.pop("slot_types", None)
    never = fields.get("availability") == "never" or label in found.options.out_of_scope
    if label in FALLBACKS and "availability" not in fields:
        never = True
    domain = pending.setdefault(_domain_name(label, never, found), _PendingDomain(node))
    if fields.pop("tests", None) is not None:  # Like examples, they add up over several files.
        domain.fields.setdefault("tests", []).extend(node["tests"].texts())
    if isinstance(listed := node["examples"].value, list):
        domain.lists_examples = True
        count = len(listed) + (found.options.as_domain is None) * len(domain.examples)
        found.check(node, count, "examples of one domain", "max_examples")
        found.budget.spend(EXAMPLES, len(listed), node)
    examples = [(item, _defined_example(item, found)) for item in node["examples"]]
    if found.options.as_domain is not None and not never:
        if description := node["description"].optional_text().strip():
            examples.append((node["description"], {"utterance": description}))
        examples = [(item, {"intent": label} | example) for item, example in examples]
        for slot, kind in node["slot_types"].entries() if "slot_types" in fields else ():
            types = domain.fields.setdefault("slot_types", {})
            if types.setdefault(slot, kind.value) != kind.value:
                cause = f"the slot {excerpt(slot)} has another type in {domain.where}"
                raise FileError(kind, cause)
    else:
        if never:
            fields["availability"] = domain.fields["availability"] = "never"
        for key, value in fields.items():
            if domain.fields.setdefault(key, value) != value:
                cause = f"{excerpt(label)} has another {key} in {domain.where}; rename one of them"
                raise FileError(node, cause)
    domain.places += [item for item, _ in examples]
    domain.examples += [example for _, example in examples]


def _defined_example(item: Node, found: Findings) -> dict[str, Any]:
    if not isinstance(item.value, dict):
        found.budget.spend(TEXT, len(item.text()), item)
        return {"utterance": item.text()}
    example = dict(item.value)
    if isinstance(text := example.get("utterance"), str):
        found.budget.spend(TEXT, len(text), item)
    if not found.options.slots:
        example.pop("slots", None)
    if enabled := item["enabled_domains"].texts():
        found.budget.spend(TEXT, sum(len(found.options.prefix) + len(n) for n in enabled), item)
        example["enabled_domains"] = [found.options.prefix + name for name in enabled]
    return example


def _validate(name: str, domain: _PendingDomain, limits: Limits) -> Domain:
    examples = [e["utterance"] if e.keys() == {"utterance"} else e for e in domain.examples]
    body = {"name": name, **domain.fields}
    if examples or domain.lists_examples:  # An import takes an empty list as "remove them all".
        body["examples"] = examples
    try:
        # YAML's offsets are text, which a strict model would refuse.
        return Domain.model_validate(body, strict=False, context=limits)
    except ValidationError as error:
        problem = max(error.errors(), key=lambda problem: len(problem["loc"]))
        is_unknown = problem["type"] == "extra_forbidden"
        message = "there is no such field; check its spelling" if is_unknown else problem["msg"]
    steps = problem["loc"]
    index = steps[1] if len(steps) > 1 and steps[0] == "examples" else None
    where = domain.places[index] if isinstance(index, int) else domain.where
    keys = [step for step in steps if isinstance(step, str) and step.isidentifier()]
    subject = f"{excerpt('.'.join(keys))} of the domain" if keys else "the domain"
    raise FileError(where, f"{subject} {excerpt(name)}: {message.removeprefix('Value error, ')}")


def _spelling_warnings(pending: dict[str, _PendingDomain]) -> Iterator[str]:
    """Labels that differ only in letter case or punctuation are most often one label, mistyped."""
    yield from _similar_labels("domains", ((name, each.where) for name, each in pending.items()))
    for domain in pending.values():
        rows = list(zip(domain.examples, domain.places, strict=True))
        intents = ((e["intent"], where) for e, where in rows if e.get("intent"))
        slots = ((slot["name"], where) for e, where in rows for slot in e.get("slots") or ())
        yield from _similar_labels("intents", intents)
        yield from _similar_labels("slots", slots)


def _similar_labels(kind: str, labels: Iterable[tuple[str, Node | str]]) -> Iterator[str]:
    places: dict[str, Node | str] = {}
    for label, where in labels:
        places.setdefault(label, where)
    first: dict[str, str] = {}
    for label, where in places.items():
        if (other := first.setdefault(normalise(label), label)) != label:
            yield (
                f"{where}: {excerpt(label)} and {excerpt(other)} ({places[other]}) are two {kind}; "
                "spell them alike if they are one."
            )

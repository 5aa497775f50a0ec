"""From what the readers found to the domains that the API takes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from hotroute.model.fields import excerpt, normalise
from hotroute.model.limits import Limits
from hotroute.model.schema import Domain
from hotroute.service.formats.findings import Findings, Sample, Skipped
from hotroute.service.formats.nodes import Node, Steps
from hotroute.service.formats.phrases import join, nfc
from hotroute.service.formats.sources import FileError

OUT_OF_SCOPE = "out_of_scope"
FALLBACKS = frozenset({OUT_OF_SCOPE, "nlu_fallback", "None"})


@dataclass(frozen=True)
class ImportResult:
    domains: list[Domain]
    skipped: list[Skipped]
    warnings: list[str]

    def bodies(self) -> list[dict[str, Any]]:
        """The domains as they are sent, with only the fields that the files gave."""
        return [domain.model_dump(mode="json", exclude_unset=True) for domain in self.domains]


@dataclass
class _Draft:
    where: Node | str
    fields: dict[str, Any] = field(default_factory=dict)
    examples: list[Any] = field(default_factory=list)
    places: list[Node | str] = field(default_factory=list)
    """Where each example came from."""


def assemble(found: Findings, limits: Limits | None) -> ImportResult:
    drafts: dict[str, _Draft] = {}
    for node in found.definitions:
        _add_definition(drafts, node, found)
    warnings = _add_samples(drafts, found)
    taught = {sample.label for sample in found.samples}
    for label in dict.fromkeys(found.declared):
        if label not in taught:
            found.skip("intents without examples", label)
    domains = [_validate(name, draft, limits) for name, draft in drafts.items()]
    return ImportResult(domains, list(found.skipped.values()), warnings + _near_twins(drafts))


def _draft(drafts: dict[str, _Draft], label: str, never: bool, where: Node | str) -> _Draft:
    if label not in drafts:
        drafts[label] = _Draft(where)
    if never:
        drafts[label].fields["availability"] = "never"
    return drafts[label]


def _domain_name(label: str, never: bool, found: Findings) -> str:
    parent = found.options.as_domain
    if parent is not None:
        label = f"{parent}/{label}" if never else parent
    return found.options.prefix + label


def _add_samples(drafts: dict[str, _Draft], found: Findings) -> list[str]:
    """Gives the warnings."""
    fallbacks = FALLBACKS | found.fallbacks | set(found.options.out_of_scope)
    unfilled: dict[str, None] = {}
    for part in (part for sample in found.samples for part in sample.parts if part.entity):
        found.vocabulary.notice(part.entity, part.text or "")
    undecided: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for sample in found.samples:
        label = OUT_OF_SCOPE if sample.label is None else nfc(sample.label).strip()
        never = label in fallbacks
        name = _domain_name(label, never, found)
        blanks = [part for part in sample.parts if part.text is None]
        lacking = [part.slot for part in blanks if not found.vocabulary.has_values(part.entity)]
        unfilled.update(dict.fromkeys(lacking))
        for example in _examples(sample, label, found):
            if never or lacking or sample.annotated is False or not found.options.slots:
                del example["slots"]
            elif sample.annotated is None:
                undecided[name].append(example)
            if never:
                example.pop("intent", None)
            draft = _draft(drafts, name, never, sample.where)
            draft.examples.append(example)
            draft.places.append(sample.where)
    _settle_slots(list(undecided.values()), found)
    if not unfilled:
        return []
    names = ", ".join(map(excerpt, list(unfilled)[:20]))
    return [f"The files give no values for the slots {names}, so templates use the slot's name."]


def _examples(sample: Sample, label: str, found: Findings) -> Iterator[dict[str, Any]]:
    intent = sample.intent or (label if found.options.as_domain is not None else "")
    for parts in found.vocabulary.fill(sample.parts):
        utterance, slots = join(found.vocabulary.annotate(parts))
        if not utterance:
            found.skip("examples without text", sample.where)
            continue
        example: dict[str, Any] = {"utterance": utterance, "slots": slots}
        if intent:
            example["intent"] = intent
        if sample.enabled_domains:
            example["enabled_domains"] = [found.options.prefix + n for n in sample.enabled_domains]
        yield example


def _settle_slots(domains: list[list[dict[str, Any]]], found: Findings) -> None:
    """A domain whose examples mark no slot at all is not taught that it has none."""
    used: list[str] = []
    for examples in domains:
        values = [e["utterance"][s["start"] : s["end"]] for e in examples for s in e["slots"]]
        used += values
        if not values:
            for example in examples:
                del example["slots"]
    if found.options.slots:
        for synonym in found.vocabulary.synonyms_beyond(used):
            found.skip("synonyms that no example uses as a slot", synonym)


def _add_definition(drafts: dict[str, _Draft], node: Node, found: Findings) -> None:
    label = nfc(node["name"].text()).strip()
    fields = {key: child.value for key, child in node.entries() if key not in ("name", "examples")}
    never = fields.get("availability") == "never" or label in found.options.out_of_scope
    if label in FALLBACKS and "availability" not in fields:
        never = True
    draft = _draft(drafts, _domain_name(label, never, found), never, node)
    examples = [(item, _defined_example(item, found)) for item in node["examples"]]
    if found.options.as_domain is not None and not never:
        if description := node["description"].optional_text().strip():
            examples.append((node["description"], {"utterance": description}))
        examples = [(item, {"intent": label} | example) for item, example in examples]
    else:
        if never:
            fields["availability"] = "never"
        for key, value in fields.items():
            if draft.fields.setdefault(key, value) != value:
                cause = f"{excerpt(label)} has another {key} in {draft.where}; rename one of them"
                raise FileError(node, cause)
    draft.places += [item for item, _ in examples]
    draft.examples += [example for _, example in examples]


def _defined_example(item: Node, found: Findings) -> dict[str, Any]:
    if not isinstance(item.value, dict):
        return {"utterance": item.text()}
    example = dict(item.value)
    if not found.options.slots:
        example.pop("slots", None)
    if enabled := item["enabled_domains"].texts():
        example["enabled_domains"] = [found.options.prefix + name for name in enabled]
    return example


def _validate(name: str, draft: _Draft, limits: Limits | None) -> Domain:
    examples = [e["utterance"] if e.keys() == {"utterance"} else e for e in draft.examples]
    body = {"name": name, **draft.fields, "examples": examples}
    try:
        # YAML's offsets are text, which a strict model would refuse.
        return Domain.model_validate(body, strict=False, context=limits)
    except ValidationError as error:
        problem = max(error.errors(), key=lambda problem: len(problem["loc"]))
        raise _explain(name, draft, problem["loc"], problem["msg"]) from None


def _explain(name: str, draft: _Draft, steps: Steps, message: str) -> FileError:
    index = steps[1] if len(steps) > 1 and steps[0] == "examples" else None
    where = draft.places[index] if isinstance(index, int) else draft.where
    keys = [step for step in steps if isinstance(step, str) and step.isidentifier()]
    subject = f"{excerpt('.'.join(keys))} of the domain" if keys else "the domain"
    return FileError(where, f"{subject} {excerpt(name)}: {message.removeprefix('Value error, ')}")


def _near_twins(drafts: dict[str, _Draft]) -> list[str]:
    """Labels that differ only in letter case or punctuation are most often one label, mistyped."""
    warnings = _twins("domains", ((name, draft.where) for name, draft in drafts.items()))
    for draft in drafts.values():
        rows = list(zip(draft.examples, draft.places, strict=True))
        warnings += _twins("intents", ((e["intent"], at) for e, at in rows if e.get("intent")))
        warnings += _twins(
            "slots", ((s["name"], at) for e, at in rows for s in e.get("slots") or ())
        )
    return warnings[:20]


def _twins(kind: str, labels: Iterable[tuple[str, Node | str]]) -> list[str]:
    places: dict[str, Node | str] = {}
    for label, where in labels:
        places.setdefault(label, where)
    first: dict[str, str] = {}
    return [
        f"{where}: {excerpt(label)} and {excerpt(other)} ({places[other]}) are two {kind}; "
        "spell them alike if they are one."
        for label, where in places.items()
        if (other := first.setdefault(normalise(label), label)) != label
    ]

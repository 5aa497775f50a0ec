"""What a write asks for, worked out against the state on which it runs. It needs no training."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from pydantic_core import to_json

from hotroute.model.changes.kinds import Patch, Policy, Write
from hotroute.model.changes.merge import merge_domains
from hotroute.model.errors import InputError
from hotroute.model.experts.examples import check_labels
from hotroute.model.schema.domain import OUT_OF_SCOPE, Domain, Example, is_from_llm, utterance_of
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.limits import Limits
from hotroute.model.schema.slot_types import value_count
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.state import State
from hotroute.model.text.keys import masked_key, text_key
from hotroute.model.text.patterns import check_together


@dataclass
class Plan:
    delete: list[str] = field(default_factory=list)
    define: list[Domain] = field(default_factory=list)
    """The domains that differ from what is stored."""
    train: list[Domain] = field(default_factory=list)
    """Those of them that differ in more than their metadata, tests and slot types."""
    warnings: list[str] = field(default_factory=list)
    keeps_types: bool = False
    """Whether its domains were read without their slot types, which then stay as they are."""


def plan_write(state: State, write: Write) -> Plan:
    plan = Plan([name for name in write.delete if name in state.domains])
    if missing := [name for name in write.delete if name not in state.domains]:
        plan.warnings.append(f"There was no {_listed(missing)} to delete.")
    names = [write.patch.name] if write.patch else [domain.name for domain in write.put]
    old = {name: state.domains[name].read() for name in names if name in state.domains}
    if old and not (write.replace or write.merge or write.patch):
        raise already_exists(next(iter(old)))
    check_limits(state, write)
    for domain in _wanted(state, write, old, plan):
        before = old.get(domain.name)
        if before is None or before.canonical().to_bytes() != domain.canonical().to_bytes():
            plan.define.append(domain)
            amended = before and state.domains[domain.name].amendments
            if before is None or amended or _training_data(domain) != _training_data(before):
                check_labels(domain)
                plan.train.append(domain)
    _withdraw_refusals(state, write, plan)
    return plan


def _withdraw_refusals(state: State, write: Write, plan: Plan) -> None:
    """Remove the learnt refusals of texts that a new domain or a patch now gives as examples."""
    name, patch = OUT_OF_SCOPE, write.patch
    memory = state.model.memory.domains.get(name) if state.model else None
    answered = {domain.name: domain for domain in plan.define if domain.availability != "never"}
    if not memory or name in (*plan.delete, *(domain.name for domain in plan.define)):
        return
    given = [e for d in answered.values() if d.name not in state.domains for e in d.examples]
    given += patch.add_examples if patch and patch.name in answered else []
    texts = list(map(utterance_of, given))
    pinned = memory.pins.keys() & {*map(state.key, texts), *map(masked_key, texts)}
    if pinned and state.domains[name].availability == "never":
        stored = state.domains[name].read()
        learnt = (example.utterance for example in stored.expanded() if example.is_correction())
        keys = {text_key(text) for text in learnt if state.key(text) in pinned}
        left = Amendments(dict.fromkeys(keys)).applied_to(stored)
        plan.delete += [name] if left.is_empty() else []
        plan.define += [] if left.is_empty() else [left]
        plan.train += [] if left.is_empty() else [left]
        plan.warnings.append(f"{len(keys):,} of these examples are no longer in {excerpt(name)}.")


def check_limits(state: State, write: Write) -> None:
    """A service also calls this before it queues a write, so that it can refuse at once."""
    patch, names = write.patch, {domain.name for domain in write.put}
    check_domain_count(state, names, write.delete, write.policy)
    old, limit = patch and state.domains.get(patch.name), write.policy.max_examples
    if patch and old and patch.add_examples and old.example_count + len(patch.add_examples) > limit:
        count = _patched(old.read(types=False), patch, Plan()).labelled_count()
        check_count(count, max(limit, old.example_count - old.llm_count), "examples")


def check_domain_count(
    state: State, put: Iterable[str], delete: Iterable[str], policy: Policy
) -> None:
    if (names := set(put)) - state.domains.keys():
        check_count(len(names | (state.domains.keys() - delete)), policy.max_domains, "domains")


def already_exists(name: str, problem: str = "already exists") -> InputError:
    message = f"A domain named {excerpt(name)} {problem}."
    return InputError(message, code="domain_exists", field="name")


def no_such_domain(name: str) -> InputError:
    return InputError(f"There is no domain named {excerpt(name)}.", code="not_found")


def _wanted(state: State, write: Write, old: dict[str, Domain], plan: Plan) -> list[Domain]:
    """The domains as they are to be stored."""
    if write.patch:
        return [_patched(old.get(write.patch.name), write.patch, plan)]
    if not write.merge:
        return write.put
    merged, warnings = merge_domains(state, write, old)
    plan.warnings += warnings
    for domain in merged:
        check_merged(domain, old.get(domain.name), write.policy)
    return merged


def check_merged(domain: Domain, before: Domain | None, policy: Policy) -> None:
    """Checks the limits again, since a merged domain can be larger than either of its parts."""
    name, examples = excerpt(domain.name), before.labelled_count() if before else 0
    check_count(domain.labelled_count(), max(policy.max_examples, examples), f"examples in {name}")
    if before and domain.metadata and domain.metadata != before.metadata:
        most = max(Limits().max_metadata_bytes, len(to_json(before.metadata)))
        check_count(len(to_json(domain.metadata)), most, f"metadata_bytes in {name}")
    if before and domain.tests:
        most = max(Limits().max_tests, len(before.tests or ()))
        check_count(len(domain.tests), most, f"tests in {name}")
    if before and domain.slot_types and domain.slot_types != before.slot_types:
        _check_merged_types(domain, before)


def _check_merged_types(domain: Domain, before: Domain) -> None:
    limits, name = Limits(), excerpt(domain.name)
    has, had = domain.slot_types or {}, before.slot_types or {}
    check_count(len(has), max(limits.max_slot_types, len(had)), f"slot_types in {name}")
    most = max(limits.max_slot_values, value_count(had))
    check_count(value_count(has), most, f"slot_values in {name}")
    try:
        check_together(kind.pattern for kind in has.values() if kind.pattern)
    except ValueError as error:
        raise InputError(f"After this write, {name} {error}.") from None


def _patched(old: Domain | None, patch: Patch, plan: Plan) -> Domain:
    if old is None:
        raise no_such_domain(patch.name)
    had = set(map(utterance_of, old.examples))
    if missing := [text for text in patch.remove_examples if text not in had]:
        plan.warnings.append(f"There was no example {_listed(missing)} to remove.")
    # An example that is there already keeps its place, so a repeat changes nothing.
    added, removed = {utterance_of(e): e for e in patch.add_examples}, set(patch.remove_examples)
    replaced, removed = removed & added.keys(), removed - added.keys()
    replaced |= added.keys() & map(utterance_of, filter(is_from_llm, old.examples))
    kept = [example for example in old.examples if utterance_of(example) not in removed]
    examples = [
        added[text] if (text := utterance_of(e)) in replaced else _edited(e, added.get(text, text))
        for e in kept
    ]
    examples += [example for text, example in added.items() if text not in had]
    settings = {"description", "availability", "metadata", "tests"}
    given = patch.model_dump(include=settings, exclude_none=True)
    given |= {} if patch.slot_types is None else {"slot_types": patch.slot_types}
    patched = old.replaced(examples=examples, **given).canonical()
    if patched.is_empty():
        raise InputError(
            f"This would leave {excerpt(patch.name)} with no examples and no description. "
            "Keep one, or delete the domain."
        )
    return patched


def _edited(stored: str | Example, given: str | Example) -> str | Example:
    """The given example, with the stored intent, slots and list wherever it gives none."""
    if is_from_llm(given):
        return stored
    if isinstance(stored, str) or isinstance(given, str):
        return given if isinstance(stored, str) else stored
    return stored.replaced(**{key: getattr(given, key) for key in given.model_fields_set})


def _training_data(domain: Domain) -> object:
    examples = domain.training_examples()
    rows = [
        vars(example) | {"source": example.is_learnt() and example.source} for example in examples
    ]
    return domain.availability, domain.is_tool(), rows


def check_count(count: int, limit: int, unit: str) -> None:
    if count > limit:
        setting = f"max_{unit.split()[0]}"
        raise InputError(
            f"This would make {count:,} {unit}, and the limit is {limit:,}. "
            f"Remove some, or raise HOTROUTE_{setting.upper()} or the router's limits.{setting}."
        )


def _listed(texts: list[str]) -> str:
    more = f" or {len(texts) - 3:,} more" if len(texts) > 3 else ""
    return ", ".join(map(excerpt, texts[:3])) + more

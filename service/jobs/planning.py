"""What a write asks for, worked out against the version on which it runs."""

from dataclasses import dataclass, field

from hotroute.model.domains import Domain
from hotroute.model.experts.examples import check_labels
from hotroute.service.definitions import DomainDefinition, utterance_of
from hotroute.service.errors import Invalid
from hotroute.service.fields import excerpt
from hotroute.service.history.manifest import Content
from hotroute.service.jobs.payloads import Patch, Write
from hotroute.service.jobs.refusals import already_exists, check_count, no_such_domain
from hotroute.service.jobs.workshop import Workshop


@dataclass
class Plan:
    delete: list[str]
    define: list[DomainDefinition] = field(default_factory=list)
    """Those that differ from what is stored."""
    teach: list[Domain] = field(default_factory=list)
    """Those that differ in more than their metadata."""
    warnings: list[str] = field(default_factory=list)


def plan_write(write: Write, content: Content, workshop: Workshop) -> Plan:
    plan = Plan([name for name in write.delete if name in content.domains])
    if missing := [name for name in write.delete if name not in content.domains]:
        plan.warnings.append(f"There was no {_listed(missing)} to delete.")
    names = [write.patch.name] if write.patch else [definition.name for definition in write.put]
    stored = workshop.definitions(content.domains[n] for n in names if n in content.domains)
    old = {definition.name: definition for definition in stored}
    if old and not (write.replace or write.patch):
        raise already_exists(next(iter(old)))
    wanted = [_patched(old.get(names[0]), write.patch, plan)] if write.patch else write.put
    for definition in wanted:
        before = old.get(definition.name)
        if before is None or before.to_bytes() != definition.to_bytes():
            plan.define.append(definition)
            if (domain := definition.to_domain()) != (before and before.to_domain()):
                check_labels(domain)
                plan.teach.append(domain)
    _check_limits(write, plan, len(content.domains) - len(plan.delete), len(wanted) - len(old))
    return plan


def _patched(old: DomainDefinition | None, patch: Patch, plan: Plan) -> DomainDefinition:
    if old is None and not patch.create:
        raise no_such_domain(patch.name)
    old = old or DomainDefinition.model_construct(name=patch.name, examples=[])
    had = set(map(utterance_of, old.examples))
    if missing := [text for text in patch.remove_examples if text not in had]:
        plan.warnings.append(f"There was no example {_listed(missing)} to remove.")
    # An example that is there already is replaced in its place, so a repeat changes nothing.
    added, removed = {utterance_of(e): e for e in patch.add_examples}, set(patch.remove_examples)
    removed -= added.keys()
    added = {text: e for text, e in added.items() if not (patch.only_new and text in had)}
    kept = [example for example in old.examples if utterance_of(example) not in removed]
    examples = [added.get(utterance_of(example), example) for example in kept]
    examples += [example for text, example in added.items() if text not in had]
    fields = patch.model_dump(
        include={"description", "availability", "metadata"}, exclude_none=True
    )
    patched = old.model_copy(update=fields | {"examples": examples})
    if not patched.to_domain().training_examples():
        raise Invalid(
            f"This would leave {excerpt(patch.name)} with no examples and no description. "
            "Keep one, or delete the domain."
        )
    return patched


def _check_limits(write: Write, plan: Plan, staying: int, arriving: int) -> None:
    if arriving:
        check_count(staying + arriving, write.policy.max_domains, "domains")
    if write.patch and write.patch.add_examples and plan.define:
        check_count(len(plan.define[0].examples), write.policy.max_examples, "examples")


def _listed(texts: list[str]) -> str:
    more = f" or {len(texts) - 3:,} more" if len(texts) > 3 else ""
    return ", ".join(map(excerpt, texts[:3])) + more

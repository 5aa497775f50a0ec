"""Giving a domain another name. Nothing is trained, so every score stays as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar, cast

from pydantic_core import to_json

from hotroute.model.changes.plan import already_exists, no_such_domain
from hotroute.model.learning.model import Model
from hotroute.model.learning.probes import ProbeScore
from hotroute.model.routing.first_stage import FirstStage
from hotroute.model.routing.memory import Memory, Pin
from hotroute.model.routing.table import Table
from hotroute.model.runtime.blobs import Blob
from hotroute.model.schema.domain import Example
from hotroute.model.state import parts
from hotroute.model.state.state import State

V = TypeVar("V")
E = TypeVar("E", bound=str | Example | None)
S = TypeVar("S", Model, FirstStage)


def renamed(state: State, old: str, new: str) -> State:
    if old not in state.domains or (model := state.model) is None:
        raise no_such_domain(old)
    if new in state.domains:
        raise already_exists(new)

    def rekeyed(items: Mapping[str, V]) -> dict[str, V]:
        return {new if name == old else name: value for name, value in items.items()}

    def rescored(score: ProbeScore) -> ProbeScore:
        misses = tuple((place, new if rival == old else rival) for place, rival in score.misses)
        return score if misses == score.misses else replace(score, misses=misses)

    def retabled(stage: S) -> S:
        served, held_out = (
            Table.of(t.base, rekeyed(t.rows)) for t in (stage.served, stage.held_out)
        )
        return replace(stage, served=served, held_out=held_out)

    model = replace(
        retabled(model),
        first=model.first and retabled(model.first),
        loaders=rekeyed(model.loaders),
        probe_scores={name: rescored(s) for name, s in rekeyed(model.probe_scores).items()},
        memory=Memory(rekeyed(model.memory.domains)),
    )
    domains = rekeyed(state.domains)
    domains[new] = domains[new].redefined(domains[new].unamended().replaced(name=new))
    return relisted(replace(state, model=model, domains=domains), old, new)


def relisted(state: State, old: str, new: str) -> State:
    """Every example that has the old name among its enabled domains gets the new one."""
    assert state.model
    domains, loaders, memories = dict(state.domains), dict(state.model.loaders), {}
    quoted = to_json(old)

    def names(listed: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(new if name == old else name for name in listed))

    def example(given: E) -> E:
        if isinstance(given, Example) and old in given.enabled_domains:
            return cast(E, given.replaced(enabled_domains=names(given.enabled_domains)))
        return given

    for name, domain in state.domains.items():
        stored = domain.definition.read()
        if not (domain.amendments or (quoted in stored and b'"enabled_domains"' in stored)):
            continue
        definition, pending = domain.unamended(), domain.pending()
        if not any(old in e.enabled_domains for e in (*definition.expanded(), *pending.learnt())):
            continue
        definition = definition.replaced(examples=list(map(example, definition.examples)))
        pending = replace(pending, examples={k: example(e) for k, e in pending.examples.items()})
        kept = state.model.exemplars(name)
        lists = [tuple(sorted(names(listed))) for listed in kept.inputs.lists]
        exemplars = replace(kept, inputs=replace(kept.inputs, lists=lists))
        own = {**domain.parts, parts.EXEMPLARS: Blob.of(parts.pack_exemplars(exemplars))}
        loaders[name] = partial(parts.unpack_exemplars, own[parts.EXEMPLARS])
        if memory := state.model.memory.domains.get(name):
            pins = {
                key: Pin(names(pin.enabled_domains), pin.restrict, example(pin.annotated))
                for key, pin in memory.pins.items()
            }
            memories[name] = replace(memory, pins=pins)
            own[parts.MEMORY] = Blob.of(parts.pack_memory(memories[name]) or b"")
        domains[name] = replace(
            domain.redefined(definition),
            amendments=domain.amendments and Blob.of(pending.to_bytes()),
            parts=own,
        )
    model = replace(state.model, loaders=loaders, memory=state.model.memory.changed(memories))
    return replace(state, model=model, domains=domains)

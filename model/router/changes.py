"""From one state to the next. A change that raises leaves the first as it was."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields, replace
from itertools import islice

from hotroute.model.arrays import Floats
from hotroute.model.devices import Runtime
from hotroute.model.encoders.base import BILSTM, Encoder, EncoderSpec
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.experts.examples import annotated, needs_expert
from hotroute.model.experts.sources import centre_of, shortlist
from hotroute.model.experts.training import train_expert
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.gate import Regression, overlaps_within, regressions
from hotroute.model.learning.model import Model
from hotroute.model.router.arguments import Definition
from hotroute.model.router.refusal import RegressionError
from hotroute.model.router.state import State, Taught
from hotroute.model.routing.recipe import Recipe

_log = logging.getLogger("hotroute.model")
_MOST_WARNINGS = 10


def fitted(
    old: State | None, given: Sequence[Definition], name: str, recipe: Recipe, runtime: Runtime
) -> State:
    """The `old` state's encoder, vectors and experts are used again where they still hold."""
    domains = [each.domain for each in given]
    if name == BILSTM:
        old, encoder = (
            None,
            open_encoder(train_encoder(EncoderSpec(name), domains, runtime), runtime),
        )
    else:
        encoder = old.encoder if old else open_encoder(EncoderSpec(name), runtime)
    taught = encode_domains(domains, encoder, _vectors(old) if old else {})
    model = Model.fit(encoder, recipe, taught, runtime.device)
    for pair in islice(overlaps_within(model, model.served.names), _MOST_WARNINGS):
        _log.warning("%r overlaps with %r. Merge them, or use enabled_domains.", *pair)
    definitions = {each.domain.name: each for each in given}
    return State(definitions, _experts(old, definitions, encoder, runtime), **vars(model))


def added(
    old: State, given: Definition, overlaps: Collection[str], force: bool, runtime: Runtime
) -> State:
    domain, before = given.domain, _model(old)
    taught = encode_domains([domain], old.encoder)
    after = before.revised(taught, device=runtime.device)
    # A domain that must be enabled takes nothing from users who have not asked for it.
    if not force and domain.availability != "enabled_only":
        _check(regressions(before, after, taught), overlaps)
    known = {**old.definitions, domain.name: given}
    definitions = {name: known[name] for name in after.served.names}
    return State(definitions, _experts(old, definitions, old.encoder, runtime), **vars(after))


def removed(old: State, name: str) -> State:
    definitions = {n: each for n, each in old.definitions.items() if n != name}
    experts = {n: each for n, each in old.experts.items() if n != name}
    after = _model(old).revised([], [name])
    return replace(old, definitions=definitions, experts=experts, **vars(after))


def _model(state: State) -> Model:
    return Model(**{field.name: getattr(state, field.name) for field in fields(Model)})


def _vectors(state: State) -> dict[str, Floats]:
    kept = (load().inputs for load in state.loaders.values())
    return {t: v for inputs in kept for t, v in zip(inputs.texts, inputs.vectors, strict=True)}


def _check(losses: Sequence[Regression], overlaps: Collection[str]) -> None:
    if not (held := [loss for loss in losses if loss.domain not in overlaps]):
        return
    first, allowed = held[0], [*overlaps, *(loss.domain for loss in held)]
    raise RegressionError(
        f"{first.taken_by!r} takes examples from {first.domain!r}, such as "
        f"{first.examples[0][:60]!r}: its accuracy falls from {first.before:.0%} to "
        f"{first.after:.0%}. Nothing was changed. Make the examples more distinct, or if enabled "
        f"lists tell these domains apart, pass overlaps={allowed!r}. force=True allows any.",
        held,
    )


def _experts(
    old: State | None, definitions: Mapping[str, Definition], encoder: Encoder, runtime: Runtime
) -> dict[str, Taught]:
    """Only a domain whose annotated examples changed is trained."""
    had, experts = (old.definitions, old.experts) if old else ({}, {})
    experts = {n: e for n, e in experts.items() if _same_lessons(had[n], definitions.get(n))}
    for name, given in definitions.items():
        if name in experts or had.get(name) is given or not needs_expert(given.domain):
            continue
        centre = centre_of(given.domain, encoder)
        centres = {other: taught.centre for other, taught in experts.items()}
        candidates = [experts[other].plain for other in shortlist(centre, centres)]
        trained = train_expert(given.domain, encoder, candidates, runtime)
        for warning in trained.warnings:
            _log.warning("%r: %s", name, warning)
        experts[name] = Taught(trained.plain, trained.attending, trained.sources, centre)
    return experts


def _same_lessons(old: Definition, new: Definition | None) -> bool:
    return new is not None and (old is new or annotated(old.domain) == annotated(new.domain))

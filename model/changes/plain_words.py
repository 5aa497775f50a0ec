"""Removing users' words from the parts where releases before format 5 kept them.

Such a part outlives the examples that gave it the words. Nothing is trained, and no answer changes.
"""

from dataclasses import replace
from functools import partial

from hotroute.model.encoders.base import BILSTM
from hotroute.model.experts.weights import unpack_header, with_header, without_values
from hotroute.model.routing.table import Table
from hotroute.model.runtime.blobs import Blob
from hotroute.model.state import parts
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.state import DomainExpert, State


def without_plain_words(state: State) -> State:
    """The very same state, if it has none."""
    if state.model is None:
        return state
    if state.model.served.base.vocabulary.was_plain:
        state = _with_hashed_spellings(state)
    state = _with_hashed_bilstm(state)
    held = {name: each for name, each in state.experts.items() if each.sources_hold_values}
    if held:
        state = state.with_experts({name: _with_bare_sources(each) for name, each in held.items()})
    for name in [name for name, domain in state.domains.items() if domain.amendments]:
        state = _without_those_that_left(state, name)
    return state


def _with_hashed_spellings(state: State) -> State:
    assert state.model
    vocabulary = replace(state.model.served.base.vocabulary, was_plain=False)

    def hashed(table: Table) -> Table:
        return replace(table, base=replace(table.base, vocabulary=vocabulary))

    model = state.model
    model = replace(model, served=hashed(model.served), held_out=hashed(model.held_out))
    return replace(state, model=model, base={**state.base, **parts.base_parts(model)})


def _with_hashed_bilstm(state: State) -> State:
    """An encoder hashes its words as it opens."""
    assert state.model
    spec = state.model.encoder.spec
    if spec.name != BILSTM or not spec.trained:
        return state
    if (weights := Blob.of(spec.trained)) == state.base[parts.ENCODER_WEIGHTS]:
        return state
    return replace(state, base={**state.base, parts.ENCODER_WEIGHTS: weights})


def _with_bare_sources(expert: DomainExpert) -> DomainExpert:
    assert expert.attending
    bare = {source.hash: Blob.of(without_values(source.read())) for source in expert.sources}
    stored = expert.attending.read()
    names = tuple(bare[name].hash for name in unpack_header(stored).sources)
    attending = Blob.of(with_header(stored, sources=names))
    sources = tuple(bare.values())
    return replace(expert, attending=attending, sources=sources, sources_hold_values=False)


def _without_those_that_left(state: State, name: str) -> State:
    """An amendment could remove an example that stayed in the definition and the exemplars."""
    assert state.model
    domain = state.domains[name]
    left = Amendments({key: None for key, each in domain.pending().examples.items() if not each})
    if not left:
        return state
    before = domain.unamended()
    after = left.applied_to(before)
    if len(after.examples) == len(before.examples):
        return state
    own = parts.without_texts(domain.parts, left.examples.keys())
    new = replace(domain.redefined(after), parts=own)
    loaders = dict(state.model.loaders)
    loaders[name] = partial(parts.unpack_exemplars, own[parts.EXEMPLARS])
    model = replace(state.model, loaders=loaders)
    return replace(state, model=model, domains={**state.domains, name: new})

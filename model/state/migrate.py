"""Reading what releases 0.1.0 and 0.2.0 stored, which is formats 1 to 4.

A stored version is never rewritten, so `Codec` and `SavedRouter` pass what they read through here.
Those formats also kept users' words in parts that outlive the examples. `without_plain_words`
removes them before the next version is written. No answer changes: an old model keeps the features
that its `Recipe` names.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import safetensors.numpy

from hotroute.model.encoders.base import AUTO, BILSTM, DEFAULT_ENCODER, EncoderSpec
from hotroute.model.encoders.choice import Languages
from hotroute.model.experts.examples import annotations_hash
from hotroute.model.experts.weights import unpack_header, with_header, without_values
from hotroute.model.routing.table import Base, Table
from hotroute.model.runtime.blobs import Blob, unpack
from hotroute.model.schema.domain import Domain
from hotroute.model.state import parts
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.content import DEFINITION, Content, Entry, Note
from hotroute.model.state.state import DomainExpert, State
from hotroute.model.text.hashed_words import HashedWords


class _PlainSpellings(HashedWords):
    """Read from a base whose blob still holds the words themselves."""


class _ExpertWithValues(DomainExpert):
    """Its copies of the experts that it attends to still hold those domains' slot values."""


def router_file(index: dict[str, Any], blobs: Mapping[str, Blob]) -> dict[str, Any]:
    """The `router.json` of an older file, in the newest format."""
    options = index["options"]
    if options["encoder"] == DEFAULT_ENCODER:  # It was the default, so nobody need have chosen it.
        options = options | {"encoder": AUTO}
    content = vars(_format_1(index["model"], blobs)) if index["format"] == 1 else index["content"]
    return {"options": options, "content": content}


def _format_1(model: dict[str, Any] | None, blobs: Mapping[str, Blob]) -> Content:
    """It has the same blobs under another index, which lacks the notes."""
    if model is None:
        return Content()
    entries, notes = {}, {}
    for old in model["domains"]:
        entries[old["name"]], notes[old["name"]] = _format_1_domain(old, blobs)
    names = (parts.ENCODER, parts.ENCODER_WEIGHTS, parts.SERVED, parts.HELD_OUT)
    base = {part: model[part] for part in names if model[part]}
    return Content(base, entries, notes, {"calibration": model["calibration"]})


def _format_1_domain(old: dict[str, Any], blobs: Mapping[str, Blob]) -> tuple[Entry, Note]:
    domain = Domain.from_bytes(blobs[old[DEFINITION]].read())
    entry = {p: old[p] for p in (DEFINITION, parts.SERVED, parts.HELD_OUT, parts.EXEMPLARS)}
    note = old["standing"] | {
        "description": domain.description or "",
        "availability": domain.availability,
        "example_count": len(domain.examples),
        "annotations": annotations_hash(domain),
        "languages": list(Languages.of(domain)),
    }
    if (expert := old["expert"]) and note["annotations"]:
        entry |= {parts.EXPERT: expert["plain"], parts.CENTRE: expert["centre"]}
        entry |= {parts.ATTENDING: expert["attending"]} if expert["attending"] else {}
        entry |= {f"{parts.SOURCE}{i}": name for i, name in enumerate(expert["sources"])}
        note[parts.EXPERT] = {"annotations": note["annotations"], "held_out": {}}
    return entry, note


def read_shared(content: Content, encoder: EncoderSpec) -> dict[str, Any]:
    """`content.shared`, with the fields that older formats lack."""
    named = encoder.name != DEFAULT_ENCODER
    return {"sample": (), "drift": 0, "encoder_is_named": named, **content.shared}


def read_base(blob: bytes) -> Base:
    fields = unpack(blob)
    if "spellings" not in fields:
        return parts.base_of(fields)
    words = _PlainSpellings.of(fields.pop("spellings"))
    fields |= {"spelling_hashes": words.hashes, "spelling_counts": words.numbers}
    base = parts.base_of(fields)
    return replace(base, vocabulary=replace(base.vocabulary, spellings=words))


def read_encoder(base: Mapping[str, Blob]) -> EncoderSpec:
    """A BiLSTM's words become hashes. It keeps its fingerprint, which experts and vectors name."""
    spec = parts.unpack_encoder(base)
    if spec.name != BILSTM or not spec.trained:
        return spec
    try:
        weights = safetensors.numpy.load(spec.trained)
    except safetensors.SafetensorError:  # Opening the encoder reports the damage.
        return spec
    if "vocabulary" not in weights:
        return spec
    from hotroute.model.encoders.bilstm import with_vocabulary  # It imports torch.

    words = json.loads(weights.pop("vocabulary").tobytes())
    return replace(spec, trained=with_vocabulary(weights, words, Blob.of(spec.trained).hash))


def read_expert(expert: DomainExpert, note: Note) -> DomainExpert:
    is_old = expert.sources and "bare_sources" not in note
    return _ExpertWithValues(**vars(expert)) if is_old else expert


def expert_note(expert: DomainExpert) -> dict[str, bool]:
    """What `read_expert` tells a new expert by."""
    is_bare = expert.sources and not isinstance(expert, _ExpertWithValues)
    return {"bare_sources": True} if is_bare else {}


def without_plain_words(state: State) -> State:
    """The very same state, if it has none. Nothing is trained."""
    if state.model is None:
        return state
    state = _with_hashed_bilstm(_with_hashed_spellings(state))
    if old := {n: e for n, e in state.experts.items() if isinstance(e, _ExpertWithValues)}:
        state = state.with_experts({name: _with_bare_sources(each) for name, each in old.items()})
    for name in [name for name, domain in state.domains.items() if domain.amendments]:
        state = _without_removed_examples(state, name)
    return state


def _with_hashed_spellings(state: State) -> State:
    assert state.model
    model, old = state.model, state.model.served.base.vocabulary
    if not isinstance(old.spellings, _PlainSpellings):
        return state
    vocabulary = replace(old, spellings=HashedWords(old.spellings.hashes, old.spellings.numbers))

    def hashed(table: Table) -> Table:
        return replace(table, base=replace(table.base, vocabulary=vocabulary))

    model = replace(model, served=hashed(model.served), held_out=hashed(model.held_out))
    return replace(state, model=model, base={**state.base, **parts.base_parts(model)})


def _with_hashed_bilstm(state: State) -> State:
    """The base takes the weights that `read_encoder` made."""
    assert state.model
    spec = state.model.encoder.spec
    if spec.name != BILSTM or not spec.trained:
        return state
    if (weights := Blob.of(spec.trained)) == state.base[parts.ENCODER_WEIGHTS]:
        return state
    return replace(state, base={**state.base, parts.ENCODER_WEIGHTS: weights})


def _with_bare_sources(old: DomainExpert) -> DomainExpert:
    assert old.attending
    bare = {source.hash: Blob.of(without_values(source.read())) for source in old.sources}
    stored = old.attending.read()
    names = tuple(bare[name].hash for name in unpack_header(stored).sources)
    attending, sources = Blob.of(with_header(stored, sources=names)), tuple(bare.values())
    return DomainExpert(old.plain, attending, sources, old.centre, old.annotations, old.held_out)


def _without_removed_examples(state: State, name: str) -> State:
    """Release 0.2.0 only noted that an example had left a large domain, and kept its text."""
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

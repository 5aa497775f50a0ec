"""Packs each part of a model as a blob. Part names and dataclass field names are stored format."""

import dataclasses
from collections.abc import Container, Iterable, Mapping
from dataclasses import asdict, replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from hotroute.model.encoders.base import EncoderSpec
from hotroute.model.learning.examples import EncodedDomain, Exemplars
from hotroute.model.learning.model import Model
from hotroute.model.routing.first_stage import FirstStage
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.layers import DenseLayer, LowRankLayer
from hotroute.model.routing.memory import DomainMemory, Pin
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.table import Base, Row
from hotroute.model.routing.vocabulary import NO_VOCABULARY, Vocabulary
from hotroute.model.routing.words import WordFeatures
from hotroute.model.runtime.arrays import Array, Floats
from hotroute.model.runtime.blobs import Blob, pack, unpack
from hotroute.model.schema.domain import Example
from hotroute.model.schema.limits import STORED
from hotroute.model.state.content import FIRST_STAGE
from hotroute.model.text.hashed_words import HashedWords
from hotroute.model.text.keys import text_key

ENCODER = "encoder"
ENCODER_WEIGHTS = "encoder_weights"
SERVED = "served"
HELD_OUT = "shadow"
EXEMPLARS = "exemplars"
OTHER_VECTORS = "other_vectors"
MEMORY = "memory"
FIRST_HELD_OUT = "first_shadow"
EXPERT, ATTENDING, CENTRE = "expert", "expert_attending", "expert_centre"
SOURCE = "expert_source_"

_VOCABULARY_ARRAYS = ("dictionary", "feature_ids", "feature_weights")

# By content hash. Nearly all bases hold the same ones, and a replica may have hundreds of bases.
_common_arrays = WeakValueDictionary[str, Array]()


def base_parts(model: Model) -> dict[str, Blob]:
    """What all domains share."""
    spec = model.encoder.spec
    parts = {
        ENCODER: pack_encoder(spec),
        ENCODER_WEIGHTS: spec.trained,
        SERVED: pack_base(model.served.base),
        HELD_OUT: pack_base(model.held_out.base),
    }
    return {part: Blob.of(content) for part, content in parts.items() if content}


def domain_parts(model: Model, domain: EncodedDomain) -> dict[str, Blob]:
    """A domain's two rows, and the vector of every example, so that no text is encoded twice."""
    exemplars = model.exemplars(domain.name)
    parts = {
        SERVED: pack_row(model.served.rows[domain.name]),
        HELD_OUT: pack_row(model.held_out.rows[domain.name]),
        EXEMPLARS: pack_exemplars(exemplars),
        OTHER_VECTORS: _pack_other_vectors(domain.inputs, set(exemplars.inputs.texts)),
        MEMORY: pack_memory(model.memory.domains.get(domain.name)),
    }
    blobs = {part: Blob.of(content) for part, content in parts.items() if content}
    return blobs | first_rows(model.first, domain.name) if model.first else blobs


def first_bases(stage: FirstStage) -> dict[str, Blob]:
    tables = {FIRST_STAGE: stage.served, FIRST_HELD_OUT: stage.held_out}
    return {part: Blob.of(pack_base(table.base)) for part, table in tables.items()}


def first_rows(stage: FirstStage, name: str) -> dict[str, Blob]:
    tables = {FIRST_STAGE: stage.served, FIRST_HELD_OUT: stage.held_out}
    return {part: Blob.of(pack_row(table.rows[name])) for part, table in tables.items()}


def full_stage(base: Mapping[str, str]) -> dict[str, str]:
    """A base's hashes, without those of a first stage."""
    return {part: name for part, name in base.items() if part not in (FIRST_STAGE, FIRST_HELD_OUT)}


def pack_encoder(spec: EncoderSpec) -> bytes:
    return pack(vars(replace(spec, trained=None)))


def unpack_encoder(base: Mapping[str, Blob]) -> EncoderSpec:
    trained = base[ENCODER_WEIGHTS].read() if ENCODER_WEIGHTS in base else None
    return replace(EncoderSpec(**unpack(base[ENCODER].read())), trained=trained)


def pack_base(base: Base) -> bytes:
    fields = vars(base) | vars(base.layer) | {"recipe": asdict(base.recipe)}
    vocabulary = base.vocabulary
    del fields["vocabulary"], fields["layer"]
    if vocabulary is not NO_VOCABULARY:
        words = vocabulary.spellings
        fields |= {"spelling_hashes": words.hashes, "spelling_counts": words.numbers}
        fields |= {key: getattr(vocabulary, key) for key in _VOCABULARY_ARRAYS}
        fields |= {"alphabet": vocabulary.alphabet} if vocabulary.alphabet else {}
    return pack(fields)


def base_of(fields: dict[str, Any]) -> Base:
    """From the fields that `pack_base` packed."""
    if "dictionary" in fields:
        fields["dictionary"] = _held_once(fields["dictionary"])
        spellings = HashedWords(fields.pop("spelling_hashes"), fields.pop("spelling_counts"))
        arrays = {key: fields.pop(key) for key in _VOCABULARY_ARRAYS}
        arrays["alphabet"] = fields.pop("alphabet", "")
        fields["vocabulary"] = Vocabulary(spellings, **arrays)
    if "axes" in fields:
        fields["layer"] = LowRankLayer(*map(fields.pop, ("axes", "scales", "bias")))
    else:
        fields["layer"] = DenseLayer(fields.pop("weight"), fields.pop("bias"))
    fields["noise"] = _held_once(fields["noise"])
    return Base(recipe=Recipe(**fields.pop("recipe")), **fields)


def _held_once(array: Array) -> Array:
    return _common_arrays.setdefault(Blob.of(array.tobytes()).hash, array)


def pack_row(row: Row) -> bytes:
    names = [each.name for each in dataclasses.fields(row) if each.name != "is_tool" or row.is_tool]
    return pack({name: getattr(row, name) for name in names})


def unpack_row(blob: bytes) -> Row:
    return Row(**unpack(blob))


def pack_memory(memory: DomainMemory | None) -> bytes | None:
    if memory is None:
        return None
    pins = [
        (key, enabled, restrict, annotated and annotated.model_dump(exclude_unset=True))
        for key, (enabled, restrict, annotated) in memory.pins.items()
    ]
    return pack(
        {"pins": pins, "keys": memory.keys, "texts": memory.texts, "vectors": memory.vectors}
    )


def unpack_memory(blob: bytes) -> DomainMemory:
    fields = unpack(blob)
    pins = {
        key: Pin(enabled, restrict, annotated and Example.model_validate(annotated, context=STORED))
        for key, enabled, restrict, annotated in fields.pop("pins")
    }
    return DomainMemory(pins, **fields)


def pack_exemplars(exemplars: Exemplars) -> bytes:
    inputs = exemplars.inputs
    return pack(
        {
            "texts": inputs.texts,
            "vectors": inputs.vectors.astype(np.float16),
            "word_ids": inputs.words.ids,
            "word_counts": inputs.words.counts,
            "lists": inputs.lists,
            "probes": exemplars.probes,
        }
        | ({} if inputs.words.values is None else {"word_values": inputs.words.values})
    )


def unpack_exemplars(blob: Blob) -> Exemplars:
    fields = unpack(blob.read())
    words = WordFeatures(fields["word_ids"], fields["word_counts"], fields.get("word_values"))
    inputs = Inputs(fields["texts"], fields["vectors"].astype(np.float32), words, fields["lists"])
    return Exemplars(inputs, fields["probes"])


def _pack_other_vectors(inputs: Inputs, kept: set[str]) -> bytes | None:
    others = {text: place for place, text in enumerate(inputs.texts) if text not in kept}
    vectors = inputs.vectors[list(others.values())].astype(np.float16)
    return pack({"texts": list(others), "vectors": vectors}) if others else None


def without_texts(parts: Mapping[str, Blob], keys: Container[int]) -> dict[str, Blob]:
    """A domain's parts, with the texts of these `text_key`s blank. Their vectors stay in place."""
    blanked = dict(parts)
    for part in parts.keys() & {EXEMPLARS, OTHER_VECTORS}:
        fields = unpack(parts[part].read())
        texts = ["" if text_key(text) in keys else text for text in fields["texts"]]
        blanked[part] = Blob.of(pack(fields | {"texts": texts}))
    return blanked


def unpack_vectors(domains: Iterable[Mapping[str, Blob]]) -> dict[str, Floats]:
    """The vector of each example, from these domains' parts."""
    vectors: dict[str, Floats] = {}
    for parts in domains:
        for fields in (unpack(parts[p].read()) for p in (EXEMPLARS, OTHER_VECTORS) if p in parts):
            vectors |= zip(fields["texts"], fields["vectors"], strict=True)
    vectors.pop("", None)
    return vectors

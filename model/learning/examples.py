"""One domain's encoded examples: which are probes, and which it keeps as exemplars."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hotroute.model.arrays import Array, Bools, Floats, Ints, unit
from hotroute.model.encoders.base import Encoder, Progress, encode_many, quiet
from hotroute.model.routing.inputs import Inputs, text_key
from hotroute.model.routing.recipe import Recipe
from hotroute.model.schema import Availability, Domain, Example

_PROBE_SHARE = 0.2
MOST_PROBES = 32


@dataclass(frozen=True, eq=False)
class Exemplars:
    """The bounded part of a domain that later adds train against and are checked on."""

    inputs: Inputs
    """The probes, then the others."""
    probes: int

    def probe_inputs(self) -> Inputs:
        return self.inputs.take(np.arange(self.probes))

    def seen(self) -> Inputs:
        return self.inputs.take(np.arange(self.probes, len(self.inputs)))


@dataclass(frozen=True, eq=False)
class EncodedDomain:
    name: str
    availability: Availability
    inputs: Inputs
    """In the order of a hash, so that the order in which they were sent changes nothing."""
    probes: Ints
    held: Bools
    """The probes and their duplicates."""
    described: bool
    """Whether one of the inputs is a description, and no example."""

    @classmethod
    def of(cls, domain: Domain, vectors: Mapping[str, Floats]) -> Self:
        examples = domain.training_examples()
        keys = np.array([text_key(template(example)) for example in examples])
        order = sorted(range(len(keys)), key=lambda i: (keys[i], examples[i].utterance))
        texts = [examples[i].utterance for i in order]
        # The store keeps half precision, and a model must not depend on where its inputs came from.
        stacked = np.array([vectors[text] for text in texts], np.float16).astype(np.float32)
        lists = [tuple(sorted(set(examples[i].enabled_domains))) for i in order]
        keys, real = keys[order], np.array(order) < len(domain.examples)
        firsts = np.flatnonzero(real)[np.unique(keys[real], return_index=True)[1]]
        count = min(MOST_PROBES, max(1, round(_PROBE_SHARE * len(firsts))), len(set(keys)) - 1)
        probes = firsts[:count]
        inputs = Inputs.of(texts, stacked, lists)
        held = np.isin(keys, keys[probes])
        return cls(domain.name, domain.availability, inputs, probes, held, not real.all())

    def without_probes(self) -> Self:
        kept = np.flatnonzero(~self.held)
        return replace(self, inputs=self.inputs.take(kept), probes=kept[:0], held=self.held[kept])

    def exemplars(self, recipe: Recipe) -> Exemplars:
        others = np.flatnonzero(~self.held)
        if recipe.central_exemplars:
            others = others[by_centrality(self.inputs.vectors[others])]
        kept = np.concatenate([self.probes, others[: recipe.exemplars]])
        return Exemplars(self.inputs.take(kept), len(self.probes))


def by_centrality(vectors: Floats) -> Array:
    """Eq. 5: the places of the vectors, from the nearest to their mean to the furthest."""
    return np.argsort(-unit(vectors) @ vectors.mean(0), kind="stable")


def template(example: Example) -> str:
    """Utterances that differ only in their slots' values are too alike to test each other."""
    text = example.utterance
    for slot in sorted(example.slots or (), key=lambda slot: -slot.start):
        text = f"{text[: slot.start]}{{{slot.name}}}{text[slot.end :]}"
    return text


def encode_domains(
    domains: list[Domain],
    encoder: Encoder,
    known: Mapping[str, Floats] | None = None,
    progress: Progress = quiet,
) -> list[EncodedDomain]:
    """Encode the texts whose vectors are not `known` already."""
    vectors = dict(known or {})
    texts = {e.utterance: None for domain in domains for e in domain.training_examples()}
    new = [text for text in texts if text not in vectors]
    vectors |= zip(new, encode_many(encoder, new, progress).astype(np.float16), strict=True)
    return [EncodedDomain.of(domain, vectors) for domain in domains]

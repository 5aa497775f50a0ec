"""One domain's encoded examples: which are probes, and which it keeps as exemplars."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np

from hotroute.model.encoders.base import Encoder, Progress, quiet
from hotroute.model.routing.features import Features
from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.memory import DomainMemory
from hotroute.model.routing.recipe import DEFAULT, Recipe
from hotroute.model.routing.table import Base
from hotroute.model.routing.words import WordFeatures
from hotroute.model.runtime.arrays import Array, Bools, Floats, Ints, unit
from hotroute.model.schema.domain import Availability, Domain, Example, words_of
from hotroute.model.text.keys import masked_key

_PROBE_SHARE = 0.2
MOST_PROBES = 32


@dataclass(frozen=True, eq=False)
class Exemplars:
    """The bounded part of a domain that later adds train against and are checked on."""

    inputs: Inputs
    """The probes, then the others."""
    probes: int

    def probe_inputs(self) -> Inputs:
        return self.inputs.between(0, self.probes)

    def seen(self) -> Inputs:
        return self.inputs.between(self.probes, len(self.inputs))


@dataclass(frozen=True, eq=False)
class EncodedDomain:
    name: str
    availability: Availability
    inputs: Inputs
    """In the order of a hash, so that the order in which they were sent changes nothing."""
    probes: Ints
    held: Bools
    """The probes and their duplicates."""
    described: int
    """How many of the inputs are descriptions, and no examples."""
    remembered: Sequence[Example]
    """Those that its memory holds: its corrections, or all of a `never` domain's."""
    title: Inputs | None = None
    """Its name as words. The row may learn from it, but it is no example."""
    features: Features | None = None
    """What made the inputs. None until they are encoded."""
    is_tool: bool = False

    @classmethod
    def blank(cls, domain: Domain) -> Self:
        """Its texts in order and its probes, before anything is encoded."""
        examples = domain.training_examples()
        keys = np.array([masked_key(template(example)) for example in examples])
        order = sorted(range(len(keys)), key=lambda i: (keys[i], examples[i].utterance))
        texts = [examples[i].utterance for i in order]
        lists = [tuple(sorted(set(examples[i].enabled_domains))) for i in order]
        keys, real = keys[order], np.array(order) < len(domain.examples)
        firsts = np.flatnonzero(real)[np.unique(keys[real], return_index=True)[1]]
        count = min(MOST_PROBES, max(1, round(_PROBE_SHARE * len(firsts))), len(set(keys)) - 1)
        never = domain.availability == "never"  # It has no row to test.
        probes = firsts[: 0 if never else count]
        taught = [each for each in examples if never and each.source == "llm"]
        written = [examples[i] for i in order if never and not examples[i].is_learnt()]
        remembered = [*taught, *written, *filter(Example.is_correction, examples)]
        no_words = WordFeatures(np.empty(0, np.uint32), np.zeros(len(texts), np.int64))
        inputs = Inputs(texts, np.empty((len(texts), 0), np.float32), no_words, lists)
        held = np.isin(keys, keys[probes])
        parts = inputs, probes, held, int((~real).sum()), remembered
        return cls(domain.name, domain.availability, *parts, is_tool=domain.is_tool())

    def with_features(self, features: Features) -> "EncodedDomain":
        """As another base reads it. Only the texts that it cleans differently are encoded again."""
        if self.features == features:
            return self
        known: Mapping[str, Floats] = {}
        if self.features and self.features.has_vectors_like(features):
            whole = Inputs.join([self.inputs, self.title]) if self.title else self.inputs
            known = self.features.by_cleaned_text(zip(whole.texts, whole.vectors, strict=True))
        return _encoded([self], features, known, quiet)[0]

    def memory(self, base: Base) -> DomainMemory:
        places = {text: place for place, text in enumerate(self.inputs.texts)}
        vectors = self.inputs.vectors[[places[example.utterance] for example in self.remembered]]
        never = self.availability == "never"
        keys = [base.recipe.key(example.utterance) for example in self.remembered]
        return DomainMemory().changed(keys, self.remembered, base.centred(vectors), never=never)

    def written_vectors(self) -> Floats:
        """Of the examples that were not learnt from feedback, or of all if there are no others."""
        learnt = {example.utterance for example in self.remembered}
        written = np.array([text not in learnt for text in self.inputs.texts])
        return self.inputs.vectors[written] if written.any() else self.inputs.vectors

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
    """The text with slot names for values. Texts that share one cannot test each other."""
    text = example.utterance
    for slot in sorted(example.slots or (), key=lambda slot: -slot.start):
        text = f"{text[: slot.start]}{{{slot.name}}}{text[slot.end :]}"
    return text


def encode_domains(
    domains: Sequence[Domain],
    features: Features | Encoder,
    known: Mapping[str, Floats] | None = None,
    progress: Progress = quiet,
) -> list[EncodedDomain]:
    """`known` holds vectors by cleaned text. An encoder stands for a base that is yet to be fit."""
    if not isinstance(features, Features):
        features = Features(DEFAULT, features)
    return _encoded([EncodedDomain.blank(domain) for domain in domains], features, known, progress)


def _encoded(
    domains: Sequence[EncodedDomain],
    features: Features,
    known: Mapping[str, Floats] | None,
    progress: Progress,
) -> list[EncodedDomain]:
    titles = [_title(domain) if features.recipe.name_example else [] for domain in domains]
    texts = dict.fromkeys(chain(*(domain.inputs.texts for domain in domains), *titles))
    cleaned, vectors = {text: features.clean(text) for text in texts}, dict(known or {})
    new = list({each.text: None for each in cleaned.values() if each.text not in vectors})
    vectors |= zip(new, features.encode(new, progress), strict=True)

    def inputs(texts: Sequence[str], lists: Sequence[Sequence[str]] | None = None) -> Inputs:
        own = [cleaned[text] for text in texts]
        return features.inputs(own, _as_stored([vectors[each.text] for each in own]), lists)

    return [
        replace(
            domain,
            inputs=inputs(domain.inputs.texts, domain.inputs.lists),
            title=inputs(title) if title else None,
            features=features,
        )
        for domain, title in zip(domains, titles, strict=True)
    ]


def _title(domain: EncodedDomain) -> list[str]:
    """A description holds the name already, and the name of a `never` domain is no request."""
    words = words_of(domain.name).lower()
    return [words] if words and not domain.described and domain.availability != "never" else []


def _as_stored(vectors: Sequence[Floats]) -> Floats:
    """The store keeps half precision, and a model must not depend on where its inputs came from."""
    return np.array(vectors, np.float16).astype(np.float32)

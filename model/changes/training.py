"""The two ways to train a state: all domains together, or some beside the frozen rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hotroute.model.changes.plan import Plan
from hotroute.model.encoders.base import BILSTM, Encoder, EncoderSpec, Progress, part_of
from hotroute.model.encoders.choice import Languages, foreign_domains
from hotroute.model.encoders.loading import Encoders
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import EncodedDomain, encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.features import Features
from hotroute.model.routing.memory import DomainMemory
from hotroute.model.routing.recipe import Recipe
from hotroute.model.runtime.arrays import Floats
from hotroute.model.runtime.blobs import Blob
from hotroute.model.runtime.mappings import updated
from hotroute.model.schema.domain import Domain
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.parts import MEMORY, base_parts, domain_parts, pack_memory, unpack_vectors
from hotroute.model.state.state import DomainState, State


@dataclass(frozen=True)
class Trainer:
    encoders: Encoders
    progress: Progress
    refusal_rate: float = REFUSAL_RATE
    """The domains' tests are answered at this rate."""

    def fit(
        self, old: State, plan: Plan, spec: EncoderSpec, recipe: Recipe, *, tune: bool = False
    ) -> State:
        """A new base. The `old` vectors and experts are kept if the encoder is the same."""
        runtime, start = self.encoders.runtime, 0.0
        if tune or spec.name == BILSTM:
            spec, start = EncoderSpec(spec.name, spec.revision), 0.4
            spec = train_encoder(spec, plan.train, runtime, part_of(self.progress, 0, start))
        encoder = self.encoders.open(spec)
        texts = [[each.utterance for each in domain.training_examples()] for domain in plan.train]
        foreign = foreign_domains({domain.name: Languages.of(domain) for domain in plan.train})
        recipe = recipe.for_languages(foreign=bool(foreign))
        features = Features.fit(recipe, encoder, texts)
        encoded = self.encode(plan.train, features, old, start)
        progress = part_of(self.progress, 0.7, 1)
        model = Model.fit(encoder, recipe, encoded, runtime.device, progress, features)
        if not same_encoder(old, encoder):
            old = replace(old, domains={n: d.with_expert(None) for n, d in old.domains.items()})
        return self._next_state(old, plan, model, encoded)

    def revise(self, old: State, plan: Plan, known: State) -> tuple[State, list[EncodedDomain]]:
        """The base stays. Vectors are taken from `known` where it has them."""
        assert old.model
        encoded = self.encode(plan.train, old.model.features, known)
        device, progress = self.encoders.runtime.device, part_of(self.progress, 0.7, 1)
        model = old.model.revised(encoded, plan.delete, device, progress)
        return self._next_state(old, plan, model, encoded), encoded

    def amend(self, old: State, changes: Mapping[str, Amendments]) -> State:
        """Note new examples in these domains' memories. No row is trained, and none is removed."""
        model, domains = old.model, dict(old.domains)
        assert model
        base, memories = model.served.base, {}
        for name, new in changes.items():
            domain, memory = domains[name], model.memory.domains.get(name, DomainMemory())
            texts = {key: each.utterance for key, each in new.examples.items() if each}
            pins = ((key, text, memory.pins.get(old.key(text))) for key, text in texts.items())
            known = {key: pin.example(text) for key, text, pin in pins if pin}
            learnt = Amendments(known).then(new).learnt()
            keys = [old.key(each.utterance) for each in learnt]
            vectors = model.features.encode(
                [model.features.clean(e.utterance).text for e in learnt]
            )
            centred = base.centred(np.array(vectors, np.float32).reshape(-1, len(base.origin)))
            never = domain.availability == "never"
            memories[name] = memory.changed(keys, learnt, centred, never=never)
            replaced = sum(name in holders for holders in old.holders(keys).values())
            domains[name] = replace(
                domain,
                example_count=domain.example_count + len(learnt) - replaced,
                parts={**domain.parts, MEMORY: Blob.of(pack_memory(memories[name]) or b"")},
                amendments=Blob.of(domain.pending().then(new).to_bytes()),
            )
        return replace(
            old, model=replace(model, memory=model.memory.changed(memories)), domains=domains
        )

    def encode(
        self, domains: Sequence[Domain], features: Features, known: State, start: float = 0
    ) -> list[EncodedDomain]:
        """Vectors are taken from `known` where it has them."""
        vectors: Mapping[str, Floats] = {}
        if known.model and features.has_vectors_like(known.model.features):
            stored = (known.domains[d.name] for d in domains if d.name in known.domains)
            found = unpack_vectors(domain.parts for domain in stored)
            vectors = known.model.features.by_cleaned_text(found.items())
        return encode_domains(domains, features, vectors, part_of(self.progress, start, 0.7))

    def _next_state(
        self, old: State, plan: Plan, model: Model, encoded: Sequence[EncodedDomain]
    ) -> State:
        amended = [
            d for d in plan.train if d.name in old.domains and old.domains[d.name].amendments
        ]
        defined = {
            d.name: DomainState.of(d, old.domains.get(d.name), keep_types=plan.keeps_types)
            for d in amended + plan.define
        }
        domains = updated(model.served.names, old.domains, defined)
        for read in (d for d in plan.train if not domains[d.name].noted_languages):
            domains[read.name] = replace(domains[read.name], noted_languages=Languages.of(read))
        for each in encoded:
            parts = domain_parts(model, each.with_features(model.features))
            domains[each.name] = replace(domains[each.name], parts=parts)
        frozen = old.model and old.model.served.base is model.served.base
        base = old.base if frozen else base_parts(model)
        return State(
            model if frozen else with_sample_of(old, model),
            base,
            domains,
            self.encoders.runtime.device,
            old.encoder_is_named,
        )


def with_sample_of(old: State, model: Model) -> Model:
    """Carry the labelled sample over to a new base, unless the recipe or the encoder differs."""
    recipe = old.model and replace(old.model.recipe, masks=model.recipe.masks)
    alike = recipe == model.recipe and same_encoder(old, model.encoder)
    return model.with_sample(old.model.sample) if old.model and alike else model


def same_encoder(state: State, encoder: Encoder) -> bool:
    model = state.model
    return model is not None and model.encoder.spec.fingerprint == encoder.spec.fingerprint

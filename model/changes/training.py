"""The two ways to train a state: all domains together, or some beside the frozen rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hotroute.model.arrays import Floats
from hotroute.model.changes.plan import Plan
from hotroute.model.encoders.base import BILSTM, Encoder, EncoderSpec, Progress, part_of
from hotroute.model.encoders.loading import Encoders
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import EncodedDomain, encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.parts import base_parts, domain_parts, unpack_vectors
from hotroute.model.routing.features import Features
from hotroute.model.routing.recipe import Recipe
from hotroute.model.schema import Domain
from hotroute.model.state import DomainState, State


@dataclass(frozen=True)
class Trainer:
    encoders: Encoders
    progress: Progress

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
        features = Features.fit(recipe, encoder, texts)
        encoded = self._encode(plan.train, features, old, start)
        progress = part_of(self.progress, 0.7, 1)
        model = Model.fit(encoder, recipe, encoded, runtime.device, progress, features)
        if not same_encoder(old, encoder):
            old = replace(old, domains={n: d.with_expert(None) for n, d in old.domains.items()})
        return self._next_state(old, plan, model, encoded)

    def revise(self, old: State, plan: Plan, known: State) -> tuple[State, list[EncodedDomain]]:
        """The base stays. Vectors are taken from `known` where it has them."""
        assert old.model
        encoded = self._encode(plan.train, old.model.features, known, 0)
        device, progress = self.encoders.runtime.device, part_of(self.progress, 0.7, 1)
        model = old.model.revised(encoded, plan.delete, device, progress)
        return self._next_state(old, plan, model, encoded), encoded

    def _encode(
        self, domains: Sequence[Domain], features: Features, known: State, start: float
    ) -> list[EncodedDomain]:
        vectors: Mapping[str, Floats] = {}
        if known.model and features.has_vectors_like(known.model.features):
            stored = (known.domains[d.name] for d in domains if d.name in known.domains)
            found = unpack_vectors(domain.parts for domain in stored)
            vectors = known.model.features.by_cleaned_text(found.items())
        return encode_domains(domains, features, vectors, part_of(self.progress, start, 0.7))

    def _next_state(
        self, old: State, plan: Plan, model: Model, encoded: Sequence[EncodedDomain]
    ) -> State:
        defined = {d.name: DomainState.of(d, old.domains.get(d.name)) for d in plan.define}
        domains = {name: defined.get(name) or old.domains[name] for name in model.served.names}
        for each in encoded:
            parts = domain_parts(model, each.with_features(model.features))
            domains[each.name] = replace(domains[each.name], parts=parts)
        frozen = old.model and old.model.served.base is model.served.base
        base = old.base if frozen else base_parts(model)
        return State(model, base, domains, self.encoders.runtime.device)


def same_encoder(state: State, encoder: Encoder) -> bool:
    model = state.model
    return model is not None and model.encoder.spec.fingerprint == encoder.spec.fingerprint

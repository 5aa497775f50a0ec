"""From a trained model to the next version's content and the blobs that it needs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from hotroute.model.learning.examples import EncodedDomain
from hotroute.model.learning.model import Model
from hotroute.model.learning.stored import pack_exemplars, pack_other_vectors
from hotroute.model.routing.stored import calibration_to_json, pack_base, pack_encoder, pack_row
from hotroute.service.definitions import DomainDefinition
from hotroute.service.history import experts, notes, parts
from hotroute.service.history.manifest import Content
from hotroute.service.store import Store, blob_hash


class Draft:
    """It starts as a copy of some content. Nothing reaches the store before the job commits."""

    def __init__(self, content: Content, store: Store) -> None:
        self.blobs: dict[str, bytes] = {}
        self.domains = dict(content.domains)
        self.notes = dict(content.notes)
        self._content = content
        self._store = store

    def content(self) -> Content:
        return replace(self._content, domains=dict(self.domains), notes=dict(self.notes))

    def fetch(self, hashes: Iterable[str]) -> list[bytes]:
        names = list(hashes)
        stored = iter(self._store.get_blobs(name for name in names if name not in self.blobs))
        return [self.blobs.get(name) or next(stored) for name in names]

    def keep(self, blobs: Mapping[str, bytes | None]) -> dict[str, str]:
        """From parts' blobs to their hashes. A part that is None is left out."""
        hashes = {}
        for part, blob in blobs.items():
            if blob is not None:
                hashes[part] = blob_hash(blob)
                self.blobs[hashes[part]] = blob
        return hashes

    def delete(self, names: Collection[str]) -> None:
        for name in names:
            del self.domains[name], self.notes[name]

    def define(self, definition: DomainDefinition) -> None:
        name, kept = definition.name, self.keep({parts.DEFINITION: definition.to_bytes()})
        self.domains[name] = {**self.domains.get(name, {}), **kept}
        self.notes[name] = {**self.notes.get(name, {}), **notes.describe(definition)}
        if self.notes[name][experts.ANNOTATIONS] is None:
            self.take_expert(name, {}, {})

    def take_expert(self, name: str, entry: Mapping[str, str], note: notes.Note) -> None:
        """Give the domain the expert of another entry and note, or none if they have none."""
        own = {p: h for p, h in self.domains[name].items() if not experts.is_expert_part(p)}
        self.domains[name] = own | {p: h for p, h in entry.items() if experts.is_expert_part(p)}
        self.notes[name] = {k: v for k, v in self.notes[name].items() if k != experts.EXPERT}
        if experts.EXPERT in note:
            self.notes[name][experts.EXPERT] = note[experts.EXPERT]

    def learn(self, model: Model, before: Model | None, taught: Sequence[EncodedDomain]) -> None:
        """Take all that differs in `model`. Its `taught` domains must have been defined."""
        base = self._content.base
        if before is None or model.served.base is not before.served.base:
            base = self._keep_base(model)
        shared = {parts.CALIBRATION: calibration_to_json(model.calibration)}
        self._content = replace(self._content, base=base, shared={**self._content.shared, **shared})
        for lessons in taught:
            self._keep_domain(model, lessons)
        for name, standing in model.probe_scores.items():
            if before is None or standing is not before.probe_scores.get(name):
                self.notes[name] = notes.with_standing(self.notes[name], standing)

    def _keep_base(self, model: Model) -> dict[str, str]:
        return self.keep(
            {
                parts.ENCODER: pack_encoder(model.encoder.spec),
                parts.ENCODER_WEIGHTS: model.encoder.spec.trained,
                parts.SERVED: pack_base(model.served.base),
                parts.SHADOW: pack_base(model.held_out.base),
            }
        )

    def _keep_domain(self, model: Model, lessons: EncodedDomain) -> None:
        name, exemplars = lessons.name, model.exemplars(lessons.name)
        blobs = {
            parts.SERVED: pack_row(model.served.rows[name]),
            parts.SHADOW: pack_row(model.held_out.rows[name]),
            parts.EXEMPLARS: pack_exemplars(exemplars),
            parts.OTHER_VECTORS: pack_other_vectors(lessons, exemplars),
        }
        others = {part: kept for part, kept in self.domains[name].items() if part not in blobs}
        self.domains[name] = others | self.keep(blobs)

"""Training a domain's expert: a pure function of its examples, the encoder and earlier experts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from hotroute.model.blobs import Blob
from hotroute.model.devices import Runtime
from hotroute.model.encoders.base import Encoder, Progress, part_of, quiet
from hotroute.model.errors import ModelError
from hotroute.model.experts.examples import (
    Row,
    annotated,
    canonical_values,
    check_labels,
    has_emoji_slots,
    hold_out,
    name_rows,
    needs_expert,
    read_rows,
)
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.features import EncodedWords
from hotroute.model.experts.head import Tensors, train_head
from hotroute.model.experts.labels import Labels
from hotroute.model.experts.score import Score, score
from hotroute.model.experts.sources import choose_sources
from hotroute.model.experts.weights import Header, pack
from hotroute.model.schema import Domain, Example

_LEAST_HELD_OUT = 5


@dataclass(frozen=True)
class Trained:
    plain: bytes
    """Attends to nothing. Later domains may attend to it."""
    attending: bytes | None
    """Answers in place of the plain one, where it did better on the held-out rows."""
    sources: dict[str, bytes]
    """The plain experts that `attending` names, by hash."""
    held_out: Score
    """Of the form that answers, trained without the held-out rows."""
    reason: str
    """Why attention was kept or not."""
    warnings: list[str]

    def expert(self) -> Expert:
        return Expert(self.attending or self.plain, lambda name: Expert(self.sources[name]))


class Trainer:
    """One domain's examples, encoded once for the several trainings that they go through."""

    def __init__(
        self,
        domain: Domain,
        encoder: Encoder,
        candidates: Sequence[bytes] = (),
        device: str = "cpu",
        seed: int = 0,
        progress: Progress = quiet,
    ) -> None:
        if not needs_expert(domain):
            raise ModelError(f"No example of {domain.name!r} has an intent or a slot.")
        check_labels(domain)
        self.examples = annotated(domain)
        self.rows = read_rows(self.examples, encoder, progress)
        self.labels = Labels.of(example for example, _ in self.rows)
        self.blobs = {Blob.of(blob).hash: blob for blob in candidates}
        self.candidates = {name: _source(blob, encoder) for name, blob in self.blobs.items()}
        self._names = name_rows(self.labels, encoder)
        canonical = canonical_values(self.examples)
        fingerprint, emoji = encoder.spec.fingerprint, has_emoji_slots(self.examples)
        self._header = Header(domain.name, fingerprint, self.labels, canonical, emoji_slots=emoji)
        self._device, self._seed = device, seed

    def run(self, progress: Progress = quiet) -> Trained:
        sources, held_out, reason = self._compare(part_of(progress, 0, 0.5))
        plain = self.train(self.rows, [], part_of(progress, 0.5, 0.7 if sources else 1))
        attending = self.train(self.rows, sources, part_of(progress, 0.7, 1)) if sources else None
        used = {name: self.blobs[name] for name in sources}
        warnings = _warnings(self.rows, len(self.examples))
        return Trained(plain, attending, used, held_out, reason, warnings)

    def tensors(self, rows: Sequence[Row], sources: Sequence[str]) -> Tensors:
        experts = [self.candidates[name] for name in sources]
        return Tensors([*rows, *self._names], self.labels, experts, self._device)

    def train(
        self, rows: Sequence[Row], sources: Sequence[str], progress: Progress = quiet
    ) -> bytes:
        tensors = self.tensors(rows, sources)
        weights = dict(train_head(tensors, self._seed, progress).export())
        if not sources:
            weights["tags"] = tensors.tag_embeddings()
        return pack(replace(self._header, sources=tuple(sources)), weights)

    def _compare(self, progress: Progress) -> tuple[list[str], Score, str]:
        """The sources to attend to, if any, with the held-out score and the reason."""
        training, held_out = hold_out(self.rows)

        def trial(sources: Sequence[str], progress: Progress) -> Score:
            expert = Expert(self.train(training, sources, progress), self.candidates.__getitem__)
            return measure(expert, *zip(*held_out, strict=True))

        alone = trial([], part_of(progress, 0, 0.4)) if held_out else Score()
        if not self.candidates:
            return [], alone, "There is no other expert to attend to."
        sources = choose_sources(training, self.labels, self.candidates)
        if len(held_out) < _LEAST_HELD_OUT or not sources:
            return [], alone, "There are too few examples to tell whether attention helps."
        heard = trial(sources, part_of(progress, 0.4, 1))
        figures = f"on {len(held_out)} held-out examples: {heard} with it, {alone} without."
        if heard.merit > alone.merit:
            return sources, heard, f"Attention helped {figures}"
        return [], alone, f"Attention did not help {figures}"


def train_expert(
    domain: Domain,
    encoder: Encoder,
    candidates: Sequence[bytes] = (),
    runtime: Runtime | None = None,
    progress: Progress = quiet,
    seed: int = 0,
) -> Trained:
    """`candidates` are other domains' plain experts; `sources.shortlist` picks them among many."""
    device = runtime.device if runtime else "cpu"
    trainer = Trainer(domain, encoder, candidates, device, seed, part_of(progress, 0, 0.1))
    return trainer.run(part_of(progress, 0.1, 1))


def measure(
    expert: Expert, examples: Sequence[Example], encodings: Iterable[EncodedWords]
) -> Score:
    parses = map(expert.parse, encodings)
    return score(examples, ((p.intent.name if p.intent else None, p.slots) for p in parses))


def _source(blob: bytes, encoder: Encoder) -> Expert:
    expert = Expert(blob)
    if expert.header.encoder != encoder.spec.fingerprint:
        raise ModelError(f"The expert of {expert.header.domain!r} reads another encoder.")
    return expert


def _warnings(rows: Sequence[Row], total: int) -> list[str]:
    warnings = []
    if len(rows) < total:
        warnings.append(
            f"Intents and slots were learnt from {len(rows):,} of {total:,} annotated examples."
        )
    if inside := [example.utterance for example, encoded in rows if _cuts_a_word(example, encoded)]:
        warnings.append(
            f"In {len(inside):,} examples, such as {inside[0][:60]!r}, a slot starts or ends "
            "inside a word. Answers give whole words."
        )
    return warnings


def _cuts_a_word(example: Example, encoded: EncodedWords) -> bool:
    edges = [edge for slot in example.slots or () for edge in (slot.start, slot.end)]
    return any(start < edge < end for edge in edges for start, end in encoded.words)

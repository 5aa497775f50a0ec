"""Training a domain's expert: a pure function of its examples, the encoder and earlier experts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hotroute.model.devices import Runtime
from hotroute.model.domains import Domain, Example
from hotroute.model.encoders.base import Encoder, Progress, part_of, quiet
from hotroute.model.errors import ModelError
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.head import Tensors, train_head
from hotroute.model.experts.labels import Labels
from hotroute.model.experts.lessons import (
    Row,
    annotated,
    canonical_values,
    check_labels,
    hold_out,
    name_rows,
    needs_expert,
    read_rows,
)
from hotroute.model.experts.reading import Reading
from hotroute.model.experts.scoring import Score, score
from hotroute.model.experts.sources import choose_sources
from hotroute.model.experts.stored import Header, hash_of, pack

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


@dataclass(frozen=True)
class _Trainer:
    header: Header
    names: list[Row]
    candidates: Mapping[str, Expert]
    device: str
    seed: int

    def train(self, rows: Sequence[Row], sources: Sequence[str], progress: Progress) -> bytes:
        experts = [self.candidates[name] for name in sources]
        tensors = Tensors([*rows, *self.names], self.header.labels, experts, self.device)
        weights = dict(train_head(tensors, self.seed, progress).export())
        if not sources:
            weights["tags"] = tensors.tag_embeddings()
        return pack(replace(self.header, sources=tuple(sources)), weights)

    def measure(self, blob: bytes, rows: Sequence[Row]) -> Score:
        return measure(Expert(blob, self.candidates.__getitem__), rows)

    def compare(self, rows: Sequence[Row], progress: Progress) -> tuple[list[str], Score, str]:
        """The sources to attend to, if any, with the held-out score and the reason."""
        training, held_out = hold_out(rows)
        alone = Score()
        if held_out:
            alone = self.measure(self.train(training, [], part_of(progress, 0, 0.4)), held_out)
        if not self.candidates:
            return [], alone, "There is no other expert to attend to."
        sources = choose_sources(training, self.header.labels, self.candidates)
        if len(held_out) < _LEAST_HELD_OUT or not sources:
            return [], alone, "There are too few examples to tell whether attention helps."
        heard = self.measure(self.train(training, sources, part_of(progress, 0.4, 1)), held_out)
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
    if not needs_expert(domain):
        raise ModelError(f"No example of {domain.name!r} has an intent or a slot.")
    check_labels(domain)
    examples = annotated(domain)
    rows = read_rows(examples, encoder, part_of(progress, 0, 0.1))
    labels = Labels.of(example for example, _ in rows)
    header = Header(domain.name, encoder.spec.fingerprint, labels, canonical_values(examples))
    blobs = {hash_of(blob): blob for blob in candidates}
    experts = {name: _source(blob, encoder) for name, blob in blobs.items()}
    device = runtime.device if runtime else "cpu"
    trainer = _Trainer(header, name_rows(labels, encoder), experts, device, seed)

    sources, held_out, reason = trainer.compare(rows, part_of(progress, 0.1, 0.55))
    plain = trainer.train(rows, [], part_of(progress, 0.55, 0.75 if sources else 1))
    attending = trainer.train(rows, sources, part_of(progress, 0.75, 1)) if sources else None
    used = {name: blobs[name] for name in sources}
    return Trained(plain, attending, used, held_out, reason, _warnings(rows, len(examples)))


def measure(expert: Expert, rows: Sequence[Row]) -> Score:
    parses = (expert.parse(reading) for _, reading in rows)
    answers = ((parse.intent.name if parse.intent else None, parse.slots) for parse in parses)
    return score([example for example, _ in rows], answers)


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
    if inside := [example.utterance for example, reading in rows if _cuts_a_word(example, reading)]:
        warnings.append(
            f"In {len(inside):,} examples, such as {inside[0][:60]!r}, a slot starts or ends "
            "inside a word. Answers give whole words."
        )
    return warnings


def _cuts_a_word(example: Example, reading: Reading) -> bool:
    edges = [edge for slot in example.slots or () for edge in (slot.start, slot.end)]
    return any(start < edge < end for edge in edges for start, end in reading.words)

"""Training a domain's expert: a pure function of its examples, the encoder and earlier experts."""

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Self, TypeVar

import torch

from hotroute.model.encoders.base import Encoder, Progress, part_of, quiet
from hotroute.model.errors import ModelError
from hotroute.model.experts.examples import (
    EncodedExample,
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
from hotroute.model.runtime.blobs import Blob
from hotroute.model.runtime.devices import Runtime, usable_cores
from hotroute.model.schema.domain import Domain, Example

T = TypeVar("T")
_LEAST_HELD_OUT = 5
_ENOUGH_ALONE = 1_000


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


class TrainingPool:
    """Runs trainings side by side. All stop once its `with` block ends or `progress` raises."""

    def __init__(self, threads: int, most: int, progress: Progress) -> None:
        self._pool = ThreadPoolExecutor(threads, "expert")
        self._most, self._progress = most, progress
        self._done: dict[object, float] = {}
        self._lock = threading.Lock()
        self._stopped_by: BaseException | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped_by = CancelledError()
        self._pool.shutdown(cancel_futures=True)

    def start(self, training: Callable[[Progress], T]) -> Future[T]:
        def told(share: float) -> None:
            with self._lock:
                if self._stopped_by:
                    raise self._stopped_by
                self._done[training] = share
                try:
                    self._progress(sum(self._done.values()) / self._most)
                except BaseException as error:
                    self._stopped_by = error
                    raise

        return self._pool.submit(training, told)


class ExpertTrainer:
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

    def run(self, progress: Progress = quiet, threads: int = 1) -> Trained:
        """The result does not depend on the number of threads."""
        training, held_out = hold_out(self.rows)
        sources, reason = self._sources(training, held_out)
        trial, attending = partial(self._trial, training, held_out), None
        with TrainingPool(threads, 4 if sources else 2, progress) as pool:
            heard = pool.start(partial(trial, sources)) if sources else None
            alone = pool.start(partial(trial, []))
            plain = pool.start(partial(self.train, self.rows, []))
            kept = alone.result()
            if heard:
                helped = heard.result().merit > kept.merit
                reason = (
                    f"Attention {'helped' if helped else 'did not help'} on {len(held_out)} "
                    f"held-out examples: {heard.result()} with it, {kept} without."
                )
                if helped:
                    kept = heard.result()
                    attending = pool.start(partial(self.train, self.rows, sources)).result()
            forms = plain.result(), attending
        progress(1)
        used = {name: self.blobs[name] for name in sources if attending}
        return Trained(*forms, used, kept, reason, _warnings(self.rows, len(self.examples)))

    def tensors(self, rows: Sequence[EncodedExample], sources: Sequence[str]) -> Tensors:
        experts = [self.candidates[name] for name in sources]
        return Tensors([*rows, *self._names], self.labels, experts, self._device)

    def train(
        self, rows: Sequence[EncodedExample], sources: Sequence[str], progress: Progress = quiet
    ) -> bytes:
        tensors = self.tensors(rows, sources)
        weights = dict(train_head(tensors, self._seed, progress).export())
        if not sources:
            weights["tags"] = tensors.tag_embeddings()
        return pack(replace(self._header, sources=tuple(sources)), weights)

    def _sources(
        self, training: Sequence[EncodedExample], held_out: Sequence[EncodedExample]
    ) -> tuple[list[str], str]:
        """Those to try attending to, or else why there are none."""
        if not self.candidates:
            return [], "There is no other expert to attend to."
        if len(self.rows) >= _ENOUGH_ALONE:
            return [], f"With {_ENOUGH_ALONE:,} examples or more, a domain does not need attention."
        sources = choose_sources(training, self.labels, self.candidates)
        if len(held_out) < _LEAST_HELD_OUT or not sources:
            return [], "There are too few examples to tell whether attention helps."
        return sources, ""

    def _trial(
        self,
        training: Sequence[EncodedExample],
        held_out: Sequence[EncodedExample],
        sources: Sequence[str],
        progress: Progress,
    ) -> Score:
        if not held_out:
            return Score()
        expert = Expert(self.train(training, sources, progress), self.candidates.__getitem__)
        return measure(expert, *zip(*held_out, strict=True))


def train_expert(
    domain: Domain,
    encoder: Encoder,
    candidates: Sequence[bytes] = (),
    runtime: Runtime | None = None,
    progress: Progress = quiet,
    seed: int = 0,
) -> Trained:
    """`candidates` are other domains' plain experts; `sources.shortlist` picks them among many."""
    runtime = runtime or Runtime()
    trainer = ExpertTrainer(
        domain, encoder, candidates, runtime.device, seed, part_of(progress, 0, 0.1)
    )
    has_room = (runtime.threads or usable_cores()) >= 2 * torch.get_num_threads()
    return trainer.run(part_of(progress, 0.1, 1), 2 if has_room else 1)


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


def _warnings(rows: Sequence[EncodedExample], total: int) -> list[str]:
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

"""A replica's side of the log. A request only adds to a list, and a thread writes it out."""

import logging
import random
import re
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hotroute.model.schema.answer import Answer, Status
from hotroute.model.schema.kept_context import KeptContext
from hotroute.model.schema.query import Query
from hotroute.model.text.masking import mask
from hotroute.service.errors import Conflict, StoreError
from hotroute.service.settings import Settings
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.schema import DAY, Message
from hotroute.service.traffic.traffic_log import TrafficLog

log = logging.getLogger(__name__)

LONGEST_UTTERANCE = 1_000
_BUFFER_BYTES = 16 << 20
_BATCH_BYTES = 128 << 10
_FIELD_BYTES = 150
_MASKED_PAST_THE_CUT = 300  # So that an address which the cut would split is still masked.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # No workbook can hold these.


class Answered(NamedTuple):
    at: float
    """On this process's monotonic clock. The other fields are a `Message`'s."""
    utterance: str
    domain: str | None
    confidence: float
    status: Status
    model_version: int
    enabled_domains: tuple[str, ...]
    restrict: bool
    llm: bool
    context: KeptContext | None
    follow_up: bool

    @classmethod
    def of(cls, query: Query, answer: Answer, version: int) -> "Answered":
        """A name that is no domain's is the caller's own text, and is left out."""
        text, context = _shortened(query.utterance), None
        if query.context and query.context.domain not in answer.unknown_domains:
            context = KeptContext.of(query.context).edited(_shortened)
        enabled: tuple[str, ...] = ()
        if query.enabled_domains:
            enabled = tuple(sorted(set(query.enabled_domains).difference(answer.unknown_domains)))
        given = (answer.domain, answer.confidence, answer.status, version)
        asked = enabled, query.restrict, query.llm, context
        return cls(time.monotonic(), text, *given, *asked, bool(answer.follow_up))

    def size(self) -> int:
        """Roughly, in bytes."""
        before = (self.context.domain, *self.context.texts()) if self.context else ()
        return _FIELD_BYTES + sum(map(len, (self.utterance, *self.enabled_domains, *before)))


def _shortened(text: str) -> str:
    return text[: LONGEST_UTTERANCE + _MASKED_PAST_THE_CUT]


class Recorder:
    def __init__(self, traffic: TrafficLog, settings: Settings) -> None:
        self.traffic = traffic
        self.configure(settings)
        self._buffer: deque[Answered] = deque()
        # Each count has one writer at a time, so that a request takes no lock.
        self._bytes_in = self._bytes_out = self._overflowed = self._unsent = 0
        self._flushing = threading.Lock()
        self._erasures = -1
        self._troubled = False

    def configure(self, settings: Settings) -> None:
        self.bounds = Bounds((settings.traffic_days or 0) * DAY, settings.max_traffic_bytes)
        self._masks = not settings.no_traffic_masking
        self.on = bool(settings.traffic_days)

    @property
    def dropped(self) -> int:
        return self._overflowed + self._unsent

    def require_on(self) -> None:
        if not self.on:
            raise Conflict(
                "The traffic log is off. Start the service with --traffic-days 7, or another "
                "number of days to keep messages, or set the router's traffic_days.",
                code="traffic_off",
            )

    def record(self, query: Query, answer: Answer, version: int) -> None:
        """Called on the event loop. It never waits and never raises."""
        answered = Answered.of(query, answer, version)
        if self._bytes_in - self._bytes_out >= _BUFFER_BYTES:
            self._overflowed += 1
        else:
            self._bytes_in += answered.size()
            self._buffer.append(answered)

    def is_due(self) -> bool:
        return bool(self._buffer)

    def flush(self) -> None:
        """Write what has gathered, or drop it if the store does not take it."""
        with self._flushing:
            gathered = [self._buffer.popleft() for _ in range(len(self._buffer))]
            self._bytes_out += sum(map(Answered.size, gathered))
            written = 0
            try:
                for count in self._write(gathered) if self.on else ():
                    written += count
                self._troubled = False
            except StoreError as error:
                if not self._troubled:
                    log.warning("Traffic is dropped until the store takes it again. %s", error)
                self._troubled = True
            self._unsent += len(gathered) - written

    def upload(self, answered: Sequence[Answered]) -> int:
        """Write these now, and return how many were written. Raises what the store raises."""
        self.flush()
        with self._flushing:
            return sum(self._write(answered))

    def erase(self, containing: str | None) -> int:
        self.flush()
        try:
            if containing:
                return self.traffic.erase_matching(containing)
            return self.traffic.erase_all()
        finally:
            self.flush()

    def stored_form(self, text: str) -> str:
        text = _CONTROL.sub(" ", _shortened(text))
        text = text.strip() or "[blank]"
        return (mask(text) if self._masks else text)[:LONGEST_UTTERANCE].rstrip()

    def _write(self, gathered: Sequence[Answered]) -> Iterator[int]:
        """Nothing is written that was answered before the last erasure, on any replica."""
        status = self.traffic.status()
        offset = status.now - time.monotonic()
        if status.erasures != self._erasures:
            gathered = [each for each in gathered if each.at + offset > status.erased_at]
            self._erasures = status.erasures
        for batch in self._batches(gathered, offset):
            if self.traffic.messages.append(batch, self.bounds, status.erasures):
                yield len(batch)

    def _batches(self, gathered: Sequence[Answered], offset: float) -> Iterator[list[Message]]:
        batch, size = [], 0
        for each in gathered:
            at, text = round(each.at + offset, 3), self.stored_form(each.utterance)
            fields = each._replace(at=at, utterance=text, confidence=round(each.confidence, 6))
            if each.context:
                fields = fields._replace(context=each.context.edited(self.stored_form))
            batch.append(Message(random.getrandbits(53), *fields))
            if (size := size + each.size()) >= min(_BATCH_BYTES, self.bounds.size // 8):
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

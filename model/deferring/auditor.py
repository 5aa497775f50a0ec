"""One process's side of deferring: it counts answers, issues tickets, and takes them back."""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from hotroute.model.deferring.ledger import Ledger, window_of
from hotroute.model.deferring.records import Check, Doubt, Entry, Lesson, name_hash
from hotroute.model.deferring.rule import Rule, bin_of
from hotroute.model.deferring.tickets import Ticket, read_ticket
from hotroute.model.schema.answer import Answer
from hotroute.model.text.masking import mask

_LONGEST_LESSON = 1_000
_MOST_GATHERED = 20_000  # Of each kind of record, while nothing takes them.


class Auditor:
    """Threads may share one. What it gathers has no effect until it is given to `absorb`."""

    def __init__(self, max_error: float, secret: bytes, clock: Callable[[], float] = time.time):
        self.max_error, self.secret, self.clock = max_error, secret, clock
        self.ledger, self.rule = Ledger.empty(), Rule()
        self._entry, self._lessons = Entry(), list[Lesson]()
        self._returned = set[int]()
        """The tickets that came back here, and that the ledger may not have yet."""
        self._lock = threading.Lock()

    def count(self, utterance: str, answer: Answer, doubt: Doubt | None, teaches: bool) -> Answer:
        """Gives the answer, with its ticket if it is deferred."""
        now, number = self.clock(), secrets.randbits(52) if answer.defer else 0
        with self._lock:
            entry = self._entry
            entry.at = entry.at if entry.requests else now
            entry.requests += 1
            entry.deferred += answer.defer
            if doubt is None:
                return answer
            place = bin_of(doubt.risk)
            entry.risks[place] = entry.risks.get(place, 0) + 1
            if doubt.chance and not answer.defer:
                entry.bounded += 1
                entry.expected += doubt.risk
                entry.variance += doubt.risk * (1 - doubt.risk) / doubt.chance
            elif doubt.chance and len(entry.audits) < _MOST_GATHERED:
                entry.audits.append((number, now, doubt.chance))
        if not answer.defer:
            return answer
        ticket = Ticket(number, now, teaches and len(answer.parts or ()) < 2, doubt)
        return replace(answer, ticket=ticket.signed(self.secret, utterance))

    def read(self, ticket: str, utterance: str, field: str = "ticket") -> Ticket:
        """Raises `InputError` for one that is forged, misplaced or too old."""
        return read_ticket(ticket, self.secret, utterance, self.clock(), field)

    def take_back(self, ticket: Ticket, utterance: str, domain: str | None) -> None:
        """`domain` is the language model's answer. A ticket that has come back does nothing."""
        doubt, is_stray = ticket.doubt, domain is None
        right = not is_stray and name_hash(domain) == doubt.first
        found = is_stray, right, not (is_stray if doubt.refused else right)
        check = Check(*ticket[:2], doubt.first, doubt.risk, doubt.chance, *found, doubt.signs)
        teaches = ticket.teaches and doubt.teaches(domain)
        text = mask(utterance) if teaches and len(utterance) <= _LONGEST_LESSON else None
        with self._lock:
            is_known = ticket.id in self._returned or ticket.id in self.ledger.checks["id"]
            if is_known or len(self._returned) >= _MOST_GATHERED:
                return
            self._returned.add(ticket.id)
            self._entry.checks.append(check)
            if text:
                self._lessons.append(Lesson(ticket.id, ticket.at, text, domain))

    def start_again(self) -> None:
        """Another model has taken over. Nothing is trusted until it has been checked."""
        self.absorb([self.take()[0], Entry(self.clock(), reset=True)])

    @property
    def gathered(self) -> int:
        return self._entry.requests + len(self._entry.checks)

    def take(self) -> tuple[Entry, list[Lesson]]:
        """All that has gathered since the last call."""
        with self._lock:
            taken, self._entry, self._lessons = (self._entry, self._lessons), Entry(), []
        return taken

    def absorb(self, entries: Sequence[Entry]) -> None:
        """Add entries, of this process or of others, and revise the rule."""
        now = self.clock()
        ledger = self.ledger.extended(entries, window_of(self.max_error), now)
        with self._lock:
            self.ledger = ledger
            self._returned = {check.id for check in self._entry.checks}
        self.rule = self.rule.revised(ledger, self.max_error, now)

"""Deferring in one process, for a `Router` or a replay: it asks, and keeps waiting lessons."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from hotroute.model.changes.kinds import Report
from hotroute.model.deferring.auditor import Auditor
from hotroute.model.deferring.ledger import Ledger
from hotroute.model.deferring.pacing import is_due, longest_wait
from hotroute.model.deferring.records import Lesson
from hotroute.model.routing.decision import Result
from hotroute.model.runtime.blobs import pack, unpack
from hotroute.model.schema.answer import Answer
from hotroute.model.schema.query import Decided, Query
from hotroute.model.state.state import State
from hotroute.model.text.masking import mask

Ask = Callable[[str], str | None]
"""From a masked text to a domain's name, or to None for a refusal."""

_Item = TypeVar("_Item")

UNDER_ONE_RULE = 20
"""The rule is revised after about so many requests and returned tickets."""
_MOST_WAITING = 5_000
_MOST_DISPUTES = 5_000
_LEDGER = ("periods", "audits", "checks")

_log = logging.getLogger("hotroute.model")


class Deferring:
    def __init__(
        self, max_error: float, ask: Ask | None, clock: Callable[[], float] = time.time
    ) -> None:
        self.auditor, self.ask = Auditor(max_error, secrets.token_bytes(32), clock), ask
        self.waiting, self._learnt = list[Lesson](), 0
        self.disputes = dict[int, str | None]()
        """By `State.key`, the model's answers that differ from a person's, oldest first."""
        self._labelled = list[int]()
        """The keys of the disputes that a label has settled."""
        self._lock = threading.Lock()

    def settled(self, state: State, query: Query, result: Result) -> Answer | Decided:
        """The answer, or the query with the language model's domain if that was asked."""
        if self.ask and result.answer.follow_up:
            # `ask` takes no context. The local answer stands, and is not under the bound.
            result = result._replace(answer=replace(result.answer, defer=False), doubt=None)
        answer = self.auditor.count(query.utterance, result.answer, result.doubt, teaches=True)
        if not (answer.ticket and self.ask and query.llm and state.model):
            return answer
        try:
            name = self.ask(mask(query.utterance))
        except Exception as error:
            _log.warning("The language model failed with %s.", type(error).__name__)
            return answer
        if isinstance(name, str):
            name = str.__str__(name)  # The plain text of an enum's member, or of NumPy's string.
        if not (name is None or (type(name) is str and state.model.served.reaches(query, name))):
            _log.warning("The language model named no domain that the request can reach.")
            return answer
        self.take_back(answer.ticket, query.utterance, name)
        return Decided.of(query, name)

    def take_back(self, ticket: str, utterance: str, name: str | None) -> None:
        self.auditor.take_back(self.auditor.read(ticket, utterance), utterance, name)

    def end_turn(self, state: State, *, was_asked: bool) -> list[Lesson]:
        """Revises the rule if that is due, and gives the lessons to learn now.

        Only a call that has just waited for the language model trains, never a local one.
        """
        if self.auditor.gathered >= UNDER_ONE_RULE:
            self.catch_up()
        return self._due_lessons(state) if was_asked else []

    def forget(self, holds: Callable[[str], bool]) -> None:
        """Drop the waiting lessons whose text it accepts."""
        self.catch_up()
        with self._lock:
            self.waiting = [each for each in self.waiting if not holds(each.utterance)]

    def catch_up(self) -> None:
        with self._lock:
            entry, lessons = self.auditor.take()
            self.waiting = [*self.waiting, *lessons][-_MOST_WAITING:]
            self.auditor.absorb([entry])

    def _due_lessons(self, state: State) -> list[Lesson]:
        """Those that wait, if they are worth learning now. They then wait no longer."""
        with self._lock:
            waiting, sizes = self.waiting, {n: d.example_count for n, d in state.domains.items()}
            waited = self.auditor.clock() - waiting[0].at if waiting else -1
            names = [lesson.domain for lesson in waiting]
            if not (is_due(names, len(names), sizes) or waited >= longest_wait(self._learnt)):
                return []
            self.waiting, self._learnt = [], self._learnt + len(waiting)
            return waiting

    def note(self, state: State, report: Report) -> None:
        """Keep a change's disputes, and follow its renames."""
        new = {state.key(each.utterance): each.llm for each in report.disputes}
        every, labelled = (self.disputes | new).items(), set(self._labelled)
        kept = [
            (k, name and report.moved.get(name, name)) for k, name in every if k not in labelled
        ]
        self.disputes = dict(kept[-_MOST_DISPUTES:])

    def settle(self, keys: Collection[int]) -> None:
        """A person has labelled the texts with these keys."""
        if settled := self.disputes.keys() & keys:
            self._labelled = [*self._labelled, *settled][-_MOST_DISPUTES:]
            self.disputes = {k: name for k, name in self.disputes.items() if k not in settled}

    def forget_all(self) -> None:
        """Drop all that the language model has said, and trust nothing until it is checked."""
        with self._lock:
            self.auditor.start_again()
            self.waiting, self.disputes, self._learnt = [], {}, 0

    def to_bytes(self) -> bytes:
        self.catch_up()
        ledger = self.auditor.ledger
        fields: dict[str, Any] = {n: getattr(ledger, n).view(np.uint8) for n in _LEDGER}
        fields |= {"secret": self.auditor.secret.hex(), "reset_at": ledger.reset_at}
        fields |= {"disputes": list(self.disputes.items()), "labelled": self._labelled}
        return pack(fields | {"waiting": list(map(vars, self.waiting)), "learnt": self._learnt})

    def restore(self, saved: bytes) -> None:
        fields, empty = unpack(saved), Ledger.empty()
        arrays = (fields[name].view(getattr(empty, name).dtype) for name in _LEDGER)
        self.auditor.ledger = Ledger(next(arrays), next(arrays), next(arrays), fields["reset_at"])
        self.auditor.secret, self._learnt = bytes.fromhex(fields["secret"]), fields["learnt"]
        self.waiting = [Lesson(**each) for each in fields["waiting"]]
        self.disputes, self._labelled = dict(fields["disputes"]), fields["labelled"]
        self.auditor.absorb([])


def in_turns(requests: Sequence[_Item]) -> list[Sequence[_Item]]:
    return [requests[at : at + UNDER_ONE_RULE] for at in range(0, len(requests), UNDER_ONE_RULE)]

"""`Router`: the engine in the caller's own process."""

import json
import logging
import os
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from hotroute.model.answer.details import Detail, with_details
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes import feedback
from hotroute.model.changes.deferring import Ask, Deferring, in_turns
from hotroute.model.changes.kinds import (
    Change,
    Correct,
    Correction,
    Erase,
    Fit,
    ForgetLlm,
    Patch,
    Policy,
    Rebuild,
    Report,
    Teach,
    TrainFirstStage,
    Write,
)
from hotroute.model.changes.plan import already_exists, no_such_domain
from hotroute.model.deferring.figures import Savings, savings
from hotroute.model.deferring.rule import MAX_ERROR, Rule
from hotroute.model.encoders.base import AUTO
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import FailedTestsError, InputError, RegressionError
from hotroute.model.library import arguments, file
from hotroute.model.library.arguments import Argument, Options, many, stored_name, validate
from hotroute.model.review.disputes import disputed_items
from hotroute.model.review.result import Review
from hotroute.model.review.review import MOST_MESSAGES, review, review_without_domains
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.routing.decision import Result
from hotroute.model.runtime.devices import DeviceChoice, PrecisionChoice, choose_runtime
from hotroute.model.schema.answer import Answer, Verdict
from hotroute.model.schema.conversation import Conversation
from hotroute.model.schema.domain import Availability, Domain
from hotroute.model.schema.query import Decided, Defaults, Feedback, Query
from hotroute.model.state.state import State
from hotroute.model.text.search import Search

Examples = Iterable[str | Mapping[str, Any]]
PathLike = str | os.PathLike[str]

_log = logging.getLogger("hotroute.model")


class Router:
    """Routes utterances to domains, in this process.

    Threads may share one. Each call sees it before or after a change, never during one, and a
    change that raises has changed nothing.
    """

    def __init__(
        self,
        *,
        encoder: PathLike = AUTO,
        recipe: str = "default",
        device: DeviceChoice = "auto",
        precision: PrecisionChoice = "auto",
        refusal_rate: float = REFUSAL_RATE,
        auto_rebuild: bool = True,
        early_exit: bool = False,
        locale: str | None = None,
        timezone: str | None = None,
        max_error: float | None = None,
        llm: Ask | None = None,
    ) -> None:
        """With `max_error`, doubtful answers are deferred. `llm` then answers them, if given."""
        if not (llm is None or callable(llm)):
            raise InputError("llm must be a function from a text to a domain's name or None.")
        name, rebuilds = os.fspath(encoder), bool(auto_rebuild)
        given = {"encoder": name, "recipe": recipe, "device": device, "precision": precision}
        more = {"refusal_rate": refusal_rate, "locale": locale, "timezone": timezone}
        more["max_error"] = MAX_ERROR if llm and max_error is None else max_error
        flags = {"auto_rebuild": rebuilds, "early_exit": bool(early_exit)}
        self._options = validate(Options, {**given, **more, **flags})
        self._encoders = Encoders(replace(choose_runtime(device, precision), capture=False))
        self._policy = Policy(encoder=name, recipe=recipe, auto_rebuild=rebuilds)
        self._state = State()
        bound = self._options.max_error
        self._deferring = Deferring(bound, llm) if bound else None
        self._changing = threading.RLock()

    @property
    def domains(self) -> list[str]:
        """The names, in the order in which they came."""
        return list(self._state.domains)

    @property
    def encoder(self) -> str:
        """The name of the encoder in use. It is `auto` only before the first training."""
        model = self._state.model
        return model.encoder.spec.name if model else self._options.encoder

    def definitions(self) -> list[dict[str, Any]]:
        """Every domain as it was given, in the form that `fit` and the service take."""
        return [json.loads(domain.read_bytes()) for domain in self._state.domains.values()]

    def fit(self, domains: Mapping[str, Examples] | Iterable[Mapping[str, Any]]) -> Self:
        """Learn these domains together, in place of any that it had.

        Give examples by name, or a list of domains as the service takes them.
        """
        if not (given := arguments.domains(domains)):
            raise InputError("There are no domains to fit. Give at least one.")
        self._apply(Fit(self._policy, given))
        if self._deferring:
            self._deferring.auditor.start_again()
        return self

    def add(
        self,
        name: str,
        examples: Examples = (),
        *,
        description: str | None = None,
        availability: Availability = "open",
        slot_types: Mapping[str, Mapping[str, Any]] | None = None,
        tests: Iterable[str] = (),
        replace: bool = False,
        overlaps: Iterable[str] = (),
        force: bool = False,
    ) -> None:
        """Learn one more domain. The others stay as they are, unless this starts a rebuild.

        Raises `RegressionError` if it would take many of their examples. `overlaps` names the
        domains that it may take from, and `force` lets it take from any. Raises `FailedTestsError`
        if one of any domain's `tests` would no longer route to that domain.
        """
        body = {"name": name, "examples": examples, "description": description}
        more: dict[str, object] = {"availability": availability, "slot_types": slot_types}
        more["tests"] = many(tests, "tests")
        domain = validate(Domain, body | more, arguments.describe(body))
        allowed = validate(Argument, {"overlaps": overlaps}).overlaps
        gate: dict[str, Any] = {"overlaps": allowed, "force": bool(force), "replace": True}
        with self._changing:
            if domain.name in self._state.domains and not replace:
                raise already_exists(domain.name, "already exists. Pass replace=True to replace it")
            self._apply(Write.model_construct(policy=self._policy, put=[domain], **gate))

    def update(self, domains: Iterable[Mapping[str, Any]], *, force: bool = False) -> None:
        """Add or change domains as an import does: what is left out or was learnt stays."""
        given: dict[str, Any] = {"put": arguments.domains(domains), "force": bool(force)}
        self._apply(Write.model_construct(policy=self._policy, merge="update", **given))

    def remove(self, name: str) -> None:
        """Forget a domain, and leave the others as they are."""
        name = stored_name(name)
        with self._changing:
            if name not in self._state.domains:
                raise no_such_domain(name)
            self._apply(Write(policy=self._policy, delete=[name]))

    def rename(self, name: str, new_name: str) -> None:
        """Give a domain another name. It keeps all that it has learnt, and no score changes."""
        old, new = stored_name(name), validate(Argument, {"name": new_name}).name
        self._apply(Write(policy=self._policy, patch=Patch(name=old, new_name=new)))

    def merge(self, name: str, into: str, *, force: bool = False) -> None:
        """Move all that a domain holds into another, and delete it."""
        old, new = stored_name(name), stored_name(into)
        self._apply(Write(policy=self._policy, patch=Patch(name=old, into=new), force=bool(force)))

    def erase(self, containing: str) -> int:
        """Remove the learnt examples that hold this text, rebuild, and say how many there were."""
        text = validate(Query, {"utterance": containing}).utterance
        if self._deferring:
            self._deferring.forget(Search(text))
        return sum(row.examples_removed for row in self._apply(Erase(containing=text)).differences)

    def forget_llm(self) -> int:
        """Remove all the examples that a language model taught, rebuild, and say how many."""
        with self._changing:
            report = self._apply(ForgetLlm())
            if self._deferring:
                self._deferring.forget_all()
        return sum(row.examples_removed for row in report.differences)

    def feedback(
        self, utterance: str, domain: str | list[str] | None, *, learn: bool = False, **fields: Any
    ) -> Verdict:
        """Say what the right answer is. None is out of scope. With `learn`, it is taught.

        `fields` are `enabled_domains`, `restrict`, `context`, `intent`, `slots` and `predicted`.
        With a deferred answer's `ticket`, `domain` is the language model's answer.
        """
        key = "domains" if isinstance(domain, list) else "domain"
        told = validate(Feedback, {"utterance": utterance, key: domain, **fields})
        return self._feedback([told], learn=bool(learn), sample=False)[0]

    def feedback_batch(
        self, items: Iterable[Mapping[str, Any]], *, learn: bool = False, sample: bool = False
    ) -> list[Verdict]:
        """`feedback` for many, each as `{"utterance", "domain", ...}`, in one change.

        `sample` says that they are a random draw of real traffic. They then fit the confidence.
        """
        given = enumerate(many(items, "items"))
        told = [validate(Feedback, item, f"items[{i}]") for i, item in given]
        return self._feedback(told, learn=bool(learn), sample=bool(sample))

    def rebuild(self) -> None:
        """Train the base and every domain again, together. `auto` chooses the encoder again."""
        self._apply(Rebuild(policy=self._policy, drop_first_stage=not self._options.early_exit))

    def classify(
        self,
        utterance: str,
        enabled_domains: Iterable[str] = (),
        *,
        restrict: bool = False,
        top_k: int = 3,
        now: datetime | str | None = None,
        locale: str | None = None,
        expect: Mapping[str, object] | None = None,
        context: Mapping[str, object] | None = None,
        split: bool = False,
        include: Iterable[Detail] = (),
        llm: bool = True,
    ) -> Answer:
        """Enabled domains are preferred; with `restrict`, no others are answered.

        Slots' values are read by `now` and `locale`. `expect` is the `{"domain", "slot",
        "options"}` that the bot has just asked for, `context` is the `{"domain", "utterance",
        "bot", "slots"}` that came before, and `split` adds a part for each request.
        """
        given = {"enabled_domains": enabled_domains, "restrict": bool(restrict), "top_k": top_k}
        given |= {"now": now, "locale": locale, "expect": expect, "split": bool(split)}
        query = validate(
            Query, {"utterance": utterance, "llm": bool(llm), "context": context, **given}
        )
        return self._classify([query], include)[0]

    def classify_batch(
        self,
        utterances: Iterable[str],
        enabled_domains: Iterable[str] = (),
        *,
        restrict: bool = False,
        top_k: int = 3,
        now: datetime | str | None = None,
        locale: str | None = None,
        expect: Mapping[str, object] | None = None,
        context: Mapping[str, object] | None = None,
        split: bool = False,
        include: Iterable[Detail] = (),
        llm: bool = True,
    ) -> list[Answer]:
        """`classify` for any number of utterances, and faster than one by one."""
        shared = {"enabled_domains": enabled_domains, "restrict": bool(restrict), "top_k": top_k}
        shared |= {"now": now, "locale": locale, "expect": expect, "split": bool(split)}
        common = validate(Query, {"utterance": "-", "llm": bool(llm), "context": context, **shared})
        texts = validate(Argument, {"utterances": many(utterances, "utterances")}).utterances
        return self._classify([common.replaced(utterance=text) for text in texts], include)

    def conversation(self, **defaults: Any) -> Conversation[Answer]:
        """One user's conversation. `defaults` are arguments of `classify`, for every message."""
        return Conversation(self.classify, defaults)

    def savings(self) -> Savings:
        """The share of recent requests that needed no language model, and the error of that."""
        if not self._deferring:
            raise InputError("This router defers nothing. Give it max_error or llm.")
        self._deferring.catch_up()
        return savings(self._deferring.auditor.ledger)

    def review(self, messages: Examples, *, limit: int = 100) -> Review:
        """Which of these messages to label next, and the groups of them that no domain covers.

        A message is an utterance, or `{"utterance", "enabled_domains", "restrict", "context"}`.
        """
        given = many(messages, "messages")
        if len(given) > MOST_MESSAGES:
            raise InputError(f"A review reads {MOST_MESSAGES:,} messages at most. Give fewer.")
        bodies = (each if isinstance(each, Mapping) else {"utterance": each} for each in given)
        queries = [validate(Query, body, f"messages[{i}]") for i, body in enumerate(bodies)]
        most = validate(Argument, {"limit": limit}).limit
        if not (state := self._state).domains:
            return review_without_domains(self._encoders, self._policy.encoder, queries)
        found, _ = review(state, queries, self._options.refusal_rate)
        disputed = disputed_items(state, self._deferring.disputes) if self._deferring else []
        return replace(found, items=[*reversed(disputed), *found.items][:most])

    def save(self, path: PathLike) -> None:
        """Write one file, whole or not at all. It holds the examples as text."""
        state, options = self._state, self._options
        if state.model:  # The model names an encoder's folder by its absolute path.
            options = options.replaced(encoder=state.model.encoder.spec.name)
        deferring = self._deferring.to_bytes() if self._deferring else None
        file.save(Path(path), options, state, self._encoders, deferring)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        encoder: PathLike | None = None,
        device: DeviceChoice = "auto",
        precision: PrecisionChoice | None = None,
        refusal_rate: float | None = None,
        early_exit: bool | None = None,
        locale: str | None = None,
        timezone: str | None = None,
        max_error: float | None = None,
        llm: Ask | None = None,
    ) -> Self:
        """What is None stays as it was saved. `encoder` says where the same encoder is now."""
        saved = file.SavedRouter(Path(path))
        given = {"encoder": encoder, "precision": precision, "refusal_rate": refusal_rate}
        given |= {"early_exit": early_exit, "locale": locale, "timezone": timezone}
        given["max_error"] = max_error
        options = saved.options.model_dump()
        options |= {name: value for name, value in given.items() if value is not None}
        router = cls(device=device, llm=llm, **options)
        if router._deferring and saved.deferring:
            router._deferring.restore(saved.deferring)
        router._state = saved.state(router._options.encoder, router._encoders)
        router._state.compile_slot_types()
        if router._options.early_exit and router._state.lacks_first_stage():
            router._apply(TrainFirstStage())
        return router

    def __repr__(self) -> str:
        return f"<Router of {len(self.domains):,} domains, on {self.encoder}>"

    def _classify(self, queries: list[Query], include: Iterable[Detail]) -> list[Answer]:
        wanted: Collection[Detail] = ()
        if not isinstance(include, tuple) or include:
            wanted = validate(Argument, {"include": many(include, "include")}).include
        if deferring := self._deferring:
            return [a for turn in in_turns(queries) for a in self._defer(deferring, turn, wanted)]
        state = self._state
        answers = [result.answer for result in self._answer(state, queries)]
        return [with_details(state, each, wanted) for each in answers] if wanted else answers

    def _answer(
        self, state: State, queries: Sequence[Query], rule: Rule | None = None
    ) -> list[Result]:
        options = self._options
        asked = Defaults(options.locale, options.timezone).applied_to(queries)
        return answer_all(state, asked, options.refusal_rate, options.early_exit and not rule, rule)

    def _defer(
        self, deferring: Deferring, queries: Sequence[Query], wanted: Collection[Detail]
    ) -> list[Answer]:
        """One turn, on one state. The next turn may find that it has learnt."""
        state, rule, answers = self._state, deferring.auditor.rule, []
        for query, result in zip(queries, self._answer(state, queries, rule), strict=True):
            found = deferring.settled(state, query, result)
            if isinstance(found, Decided):
                found = self._answer(state, [found], rule)[0].answer
            answers.append(with_details(state, found, wanted) if wanted else found)
        self._learn_from_llm(deferring, was_asked=any(a.stage == "llm" for a in answers))
        return answers

    def _learn_from_llm(self, deferring: Deferring, *, was_asked: bool) -> None:
        if lessons := deferring.end_turn(self._state, was_asked=was_asked):
            self._apply(Teach(self._policy, lessons))

    def _feedback(self, items: list[Feedback], *, learn: bool, sample: bool) -> list[Verdict]:
        with self._changing:
            state, deferring = self._state, self._deferring
            asked = self._answer(state, feedback.unanswered(items))
            verdicts = feedback.verdicts(state, items, asked)
            returned = feedback.returned(state, items, deferring.auditor if deferring else None)
            whole = [t for t, each in zip(items, verdicts, strict=True) if not each.follow_up]
            if learn and len(whole) < len(items):
                _log.warning("%s", feedback.FOLLOW_UP_WARNING)
            if (learn or sample) and (labels := [t.masked() for t in whole if t.ticket is None]):
                corrections = [Correction.of(told, learn=learn, sample=sample) for told in labels]
                self._apply(Correct.model_construct(policy=self._policy, items=corrections))
            if deferring:
                deferring.settle({state.key(t.utterance) for t in items if t.ticket is None})
            if deferring and returned:
                for each in returned:
                    deferring.auditor.take_back(*each)
                self._learn_from_llm(deferring, was_asked=True)
        return verdicts

    def _apply(self, change: Change) -> Report:
        from hotroute.model.changes.apply import apply_fully  # Answering needs no torch.

        with self._changing:
            rate = self._options.refusal_rate
            state, reports = apply_fully(self._state, change, self._encoders, refusal_rate=rate)
            last_step = next(report for report in reports if not report.next_step)
            if isinstance(last_step.rejection, FailedTestsError) and not isinstance(change, Teach):
                raise last_step.rejection
            if isinstance(rejection := reports[0].rejection, RegressionError):
                allowed = [*getattr(change, "overlaps", ()), *rejection.domains()]
                remedy = f"pass overlaps={allowed!r}. force=True allows any overlap."
                raise RegressionError(rejection.explained(remedy), rejection.regressions)
            if self._options.early_exit and state.lacks_first_stage():
                state, more = apply_fully(state, TrainFirstStage(), self._encoders)
                reports += more
            state.compile_slot_types()
            self._state = state
            if self._deferring:
                self._deferring.note(state, reports[0])
        for report in reports:
            for warning in [report.rejection] if report.rejection else report.warnings:
                _log.warning("%s", warning)
        return reports[0]

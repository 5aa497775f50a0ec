"""Standing in front of a language model whose answers were recorded, at several bounds."""

import difflib
import itertools
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from pydantic import ValidationError

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply_fully
from hotroute.model.changes.deferring import Deferring, in_turns
from hotroute.model.changes.kinds import Fit, Policy, Teach
from hotroute.model.encoders.base import Progress, quiet
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import InputError
from hotroute.model.evaluation.caching import CachingEncoders
from hotroute.model.evaluation.metrics import share
from hotroute.model.evaluation.recorded import BoundFigures, RecordedAnswer, ReplayFigures, Stretch
from hotroute.model.evaluation.study import Stage
from hotroute.model.routing.table import reaches
from hotroute.model.runtime.devices import Runtime
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.fields import counted, excerpt, input_error
from hotroute.model.state.state import State
from hotroute.model.text.normal import normalise

_BOUNDS = (0.02, 0.05, 0.1)
_LEAST_ROWS, _FEW_ROWS = 200, 1_000
_MOST_FAILED = 0.2
_FIRST_SECOND = 1e9


class _Served(NamedTuple):
    row: RecordedAnswer
    is_local: bool
    domain: str | None


@dataclass(frozen=True)
class Replay:
    domains: Sequence[Domain] | None
    """To start from. None starts from the names among the answers."""
    rows: Sequence[RecordedAnswer]
    policy: Policy
    runtime: Runtime
    refusal_rate: float
    max_error: float
    seed: int = 0

    def run(self, stage: Stage = lambda _: quiet) -> ReplayFigures:
        domains = _from_names(self.rows) if self.domains is None else self.domains
        rows, warnings = _usable(self.rows, domains)
        warnings += _alike(domains) if self.domains is None else []
        random.Random(self.seed).shuffle(rows)
        encoders, fit = CachingEncoders(self.runtime), Fit(self.policy, domains)
        start, _ = apply_fully(State(), fit, encoders, stage("training"), with_experts=False)
        assert start.model
        bounds = []
        for bound in sorted({*_BOUNDS, self.max_error}):
            served = self._served(start, rows, bound, encoders, stage(f"max error {bound:g}"))
            bounds.append(_bound_figures(bound, served))
        return ReplayFigures(
            encoder=start.model.encoder.spec.name,
            domain_count=sum(domain.availability != "never" for domain in domains),
            example_count=sum(len(domain.examples) for domain in domains),
            messages=len(rows),
            labelled=sum(row.is_labelled for row in rows),
            left_out=len(self.rows) - len(rows),
            seed=self.seed,
            max_error=self.max_error,
            bounds=bounds,
            warnings=warnings,
        )

    def _served(
        self,
        state: State,
        rows: Sequence[RecordedAnswer],
        bound: float,
        encoders: Encoders,
        progress: Progress,
    ) -> list[_Served]:
        """As a caller who returns each ticket at once, and sends one message a second."""
        served = list[_Served]()
        deferring = Deferring(bound, None, lambda: _FIRST_SECOND + len(served))
        draw = random.Random(f"audits {self.seed}").random
        for turn in in_turns(rows):
            queries, rule = [row.query for row in turn], deferring.auditor.rule
            results = answer_all(state, queries, self.refusal_rate, rule=rule, draw=draw)
            for row, result in zip(turn, results, strict=True):
                text = row.query.utterance
                answer = deferring.auditor.count(text, result.answer, result.doubt, teaches=True)
                if answer.ticket:
                    deferring.take_back(answer.ticket, text, row.llm)
                served.append(
                    _Served(row, not answer.defer, row.llm if answer.defer else answer.domain)
                )
            if lessons := deferring.end_turn(state, was_asked=any(r.answer.defer for r in results)):
                teach = Teach(self.policy, lessons)
                state, _ = apply_fully(state, teach, encoders, with_experts=False)
            progress(len(served) / len(rows))
        return served


def _from_names(rows: Sequence[RecordedAnswer]) -> list[Domain]:
    """`card_arrival` and `CardArrival` are described as "card arrival"."""
    places = {row.llm: row.where for row in reversed(rows) if row.llm}
    if len(rows) >= _LEAST_ROWS and len(places) > len(rows) / 2:
        raise InputError(
            f"The {len(rows):,} answers hold {len(places):,} different names, so they do not look "
            "like domains. Check --llm-column."
        )
    domains = []
    for name, where in sorted(places.items()):
        words = re.sub(r"[_/.-]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower()
        try:
            domains.append(Domain.model_validate({"name": name, "description": words or name}))
        except ValidationError as error:
            raise InputError(f"{where}: {input_error(error.errors(), 'The answer')}") from None
    return domains


def _alike(domains: Sequence[Domain]) -> list[str]:
    """A warning where the language model seems to have spelt one name in two ways."""
    firsts = dict[str, str]()
    for name in (domain.name for domain in domains):
        if (first := firsts.setdefault(re.sub(r"[\W_]", "", normalise(name)), name)) != name:
            both = f"{excerpt(first)} and {excerpt(name)}"
            return [f"The answers {both} count as two domains. If they are one, spell them alike."]
    return []


def _usable(
    rows: Sequence[RecordedAnswer], domains: Sequence[Domain]
) -> tuple[list[RecordedAnswer], list[str]]:
    """The rows whose call would not have failed, and warnings. A `never` domain is a refusal."""
    kinds = {domain.name: domain.availability for domain in domains}
    refused = {name for name, kind in kinds.items() if kind == "never"}
    if len(kinds) == len(refused):
        raise InputError("There is no domain to route to: all is out of scope. Check --llm-column.")
    usable, failed, warnings = [], [], []
    for row in rows:
        llm, label = (None if name in refused else name for name in (row.llm, row.label))
        if llm is None or reaches(row.query, llm, kinds.get(llm, "never"), kinds):
            usable.append(replace(row, llm=llm, label=label))
        else:
            failed.append(row)
    if failed:
        name = failed[0].llm or ""
        close = [] if name in kinds else difflib.get_close_matches(name, kinds, 1)
        said = (
            f"{len(failed):,} of the {len(rows):,} answers name no domain within their reach, "
            f"such as {excerpt(name)} ({failed[0].where})."
        ) + "".join(f" Did you mean {excerpt(each)}?" for each in close)
        if len(failed) > _MOST_FAILED * len(rows):
            raise InputError(
                f"{said} Add those domains, or give only the recorded file to use its names."
            )
        warnings.append(f"{said} They would be failed calls, and are left out.")
    if len(usable) < _LEAST_ROWS:
        raise InputError(
            f"A replay needs at least {_LEAST_ROWS} recorded answers, and has {len(usable):,}. "
            "All of the first hundred are deferred, so give a thousand or more if you can."
        )
    if len(usable) < _FEW_ROWS:
        warnings.append(
            f"There are only {len(usable):,} answers, so the figures vary with --seed, and more "
            "traffic would probably save more."
        )
    if unknown := [row.label for row in usable if row.label and row.label not in kinds]:
        warnings.append(
            f"The true label of {counted(len(unknown), 'row')} is no domain, such as "
            f"{excerpt(unknown[0])}. No answer to them counts as right."
        )
    return usable, warnings


def _bound_figures(bound: float, served: Sequence[_Served]) -> BoundFigures:
    ends = itertools.pairwise(len(served) * i // 10 for i in range(11))
    tenths = [_stretch(served[start:end]).saved for start, end in ends]
    return BoundFigures(bound, _stretch(served), _stretch(served[len(served) * 2 // 3 :]), tenths)


def _stretch(served: Sequence[_Served]) -> Stretch:
    labelled = [each for each in served if each.row.is_labelled]
    return Stretch(
        saved=sum(each.is_local for each in served) / len(served),
        error=share(each.domain != each.row.llm for each in served if each.is_local),
        accuracy=share(each.domain == each.row.label for each in labelled),
        llm_accuracy=share(each.row.llm == each.row.label for each in labelled),
    )

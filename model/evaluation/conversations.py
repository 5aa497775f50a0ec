"""Following labelled conversations. A turn's context is hotroute's own earlier answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply_fully
from hotroute.model.changes.kinds import Fit, Policy
from hotroute.model.encoders.base import Progress, quiet
from hotroute.model.errors import InputError
from hotroute.model.evaluation.caching import CachingEncoders
from hotroute.model.evaluation.metrics import share
from hotroute.model.evaluation.study import Stage
from hotroute.model.evaluation.turns import (
    ConversationFigures,
    LabelledTurn,
    TurnFigures,
    WrongTurn,
)
from hotroute.model.runtime.devices import Runtime
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.fields import excerpt
from hotroute.model.schema.query import Context
from hotroute.model.state.state import State

_Kind = Literal["first", "follow_up", "switch", "stray"]


class _Given(NamedTuple):
    context: str | None
    with_context: str | None
    alone: str | None


class _ScoredTurn(NamedTuple):
    turn: LabelledTurn
    kind: _Kind
    label: str | None
    given: _Given


@dataclass(frozen=True)
class ConversationStudy:
    domains: Sequence[Domain]
    conversations: Sequence[Sequence[LabelledTurn]]
    policy: Policy
    runtime: Runtime
    refusal_rate: float

    def run(self, stage: Stage = lambda _: quiet) -> ConversationFigures:
        self._check_labels()
        encoders, fit = CachingEncoders(self.runtime), Fit(self.policy, self.domains)
        state, _ = apply_fully(State(), fit, encoders, stage("training"), with_experts=False)
        assert state.model
        answered = {domain.name for domain in self.domains if domain.availability != "never"}
        given = self._follow(state, stage("conversations"))
        pairs = zip(self.conversations, given, strict=True)
        scored = [each for turns, own in pairs for each in _scored(turns, own, answered)]
        return ConversationFigures(
            encoder=state.model.encoder.spec.name,
            domain_count=len(answered),
            conversations=len(self.conversations),
            all_turns=_figures(scored, "first", "follow_up", "switch"),
            first_turns=_figures(scored, "first"),
            follow_ups=_figures(scored, "follow_up"),
            switches=_figures(scored, "switch"),
            strays=_figures(scored, "stray"),
            mistakes=[
                WrongTurn(turn.where, turn.query.utterance, got.context, label, got.with_context)
                for turn, _, label, got in scored
                if got.with_context != label
            ],
        )

    def _check_labels(self) -> None:
        names = {None, *(domain.name for domain in self.domains)}
        for turn in (turn for turns in self.conversations for turn in turns):
            if turn.is_scored and turn.label not in names:
                raise InputError(
                    f"{turn.where}: the training files have no domain {excerpt(turn.label or '')}. "
                    "Correct the label, or make it a stray with --out-of-scope."
                )

    def _follow(self, state: State, progress: Progress) -> list[list[_Given]]:
        """All first turns are one batch, then all second turns, and so on."""
        given: list[list[_Given]] = [[] for _ in self.conversations]
        contexts: dict[int, Context] = {}
        longest = max(map(len, self.conversations))
        for depth in range(longest):
            turns = {i: own[depth] for i, own in enumerate(self.conversations) if depth < len(own)}
            sent = {i: contexts[i].replaced(bot=turns[i].bot) for i in turns if i in contexts}
            queries = [turn.query.replaced(context=sent.get(i)) for i, turn in turns.items()]
            results = answer_all(state, queries, self.refusal_rate)
            alone = answer_all(state, [turn.query for turn in turns.values()], self.refusal_rate)
            for i, query, result, other in zip(turns, queries, results, alone, strict=True):
                name, before = result.answer.domain, query.context
                given[i].append(
                    _Given(before.domain if before else None, name, other.answer.domain)
                )
                if name is not None:
                    contexts[i] = Context.model_construct(domain=name, utterance=query.utterance)
            progress(depth / longest)
        return given


def _scored(
    turns: Sequence[LabelledTurn], given: Sequence[_Given], answered: set[str]
) -> Iterator[_ScoredTurn]:
    """A turn's kind comes from the labels: a follow-up has the last domain that was labelled."""
    last = None
    for turn, got in zip(turns, given, strict=True):
        if turn.is_scored and turn.label not in answered:
            yield _ScoredTurn(turn, "stray", None, got)
        elif turn.is_scored:
            later: _Kind = "follow_up" if turn.label == last else "switch"
            yield _ScoredTurn(turn, later if last else "first", turn.label, got)
            last = turn.label


def _figures(scored: Sequence[_ScoredTurn], *kinds: _Kind) -> TurnFigures:
    own = [each for each in scored if each.kind in kinds]
    return TurnFigures(
        len(own),
        share(each.given.with_context == each.label for each in own),
        share(each.given.alone == each.label for each in own),
    )

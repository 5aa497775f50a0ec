"""The figures as sentences and tables of plain text, for the terminal and the HTML report."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import NamedTuple

from hotroute.model.evaluation.figures import Figures
from hotroute.model.evaluation.recorded import ReplayFigures
from hotroute.model.evaluation.traffic import SURE, TrafficFigures
from hotroute.model.evaluation.turns import ConversationFigures
from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.model.schema.fields import counted

_LONGEST_CELL = 200
_Cell = str | int | float | None


class FigureTable(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def method(figures: Figures) -> str:
    how = f"{figures.folds}-fold cross-validation" if figures.folds else "the test rows"
    if figures.sample_count:
        how += f" after learning a sample of {counted(figures.sample_count, 'row')}"
    return (
        f"{counted(figures.domain_count, 'domain')} and {counted(figures.example_count, 'example')}"
        f", measured by {how}. Encoder {figures.encoder} ({figures.device}, {figures.precision}), "
        f"recipe {figures.recipe}, refusal rate {figures.refusal_rate:g}."
    )


def conversations_method(figures: ConversationFigures) -> str:
    return (
        f"{counted(figures.domain_count, 'domain')}, measured on "
        f"{counted(figures.conversations, 'conversation')}. A turn's context is hotroute's own "
        f"earlier answer. Encoder {figures.encoder}."
    )


def conversations(figures: ConversationFigures) -> Iterator[FigureTable]:
    kinds = {
        "all turns in scope": figures.all_turns,
        "first turns": figures.first_turns,
        "follow-ups": figures.follow_ups,
        "switches": figures.switches,
        "strays refused": figures.strays,
    }
    rows = [
        (k, f"{f.turns:,}", percent(f.with_context), percent(f.alone)) for k, f in kinds.items()
    ]
    yield FigureTable("Turns right", ("kind", "turns", "with context", "each alone"), rows)
    wrong = [
        (
            m.utterance[:_LONGEST_CELL],
            m.context or "",
            m.label or OUT_OF_SCOPE,
            m.answer or OUT_OF_SCOPE,
        )
        for m in figures.mistakes
    ]
    if wrong:
        yield FigureTable("Mistakes", ("utterance", "context", "label", "answer"), wrong)


def summary(figures: Figures) -> FigureTable:
    rows = [row for row in (*_routing(figures), *_extras(figures)) if row[1]]
    return FigureTable("Summary", ("figure", "value", "meaning"), rows)


def _routing(f: Figures) -> Iterator[tuple[str, str, str]]:
    low, high = f.accuracy_interval or (None, None)
    spread = f"on {counted(f.samples, 'row')}; 95% interval {percent(low)} to {percent(high)}"
    yield "accuracy", percent(f.accuracy), spread
    yield "without lists", percent(f.accuracy_without_lists), "ignoring rows' enabled_domains"
    yield "without duplicates", percent(f.accuracy_without_duplicates), "on rows not trained on"
    if f.domain_count > 1:
        yield "mean over domains", percent(f.mean_domain_accuracy), "each domain counts the same"
    if f.domain_count > 3:
        yield "within three", percent(f.top3_accuracy), "the right domain is among the first three"
    yield "answered", percent(f.answered), "in-scope rows that are not refused"
    yield "right when answered", percent(f.accuracy_when_answered), "accuracy on those"
    error = _decimal(f.calibration_error)
    yield "calibration error", error, "of first candidates, on rows in scope"


def _extras(f: Figures) -> Iterator[tuple[str, str, str]]:
    if outside := f.out_of_scope:
        tested = counted(outside.samples, "row")
        yield "out of scope refused", percent(outside.recall), f"of {tested}"
        yield "out of scope AUROC", _decimal(outside.auroc), "1 parts them fully, 0.5 is chance"
    if grown := f.incremental:
        initial, added = f"{grown.initial_count:,}", f"{grown.added_count:,}"
        yield "initial domains", percent(grown.initial_accuracy), f"{initial} together"
        yield "added domains", percent(grown.added_accuracy), f"{added} one at a time"
        yield "retrained", percent(grown.retrained_accuracy), "all domains trained together"
    if early := f.early_exit:
        why = "of all rows" if early.exits else "it needs thousands of examples, and no slots"
        yield "exit early", percent(early.exits), why
        yield "changed by early exit", percent(early.changed), "of all rows"
        without = f"{percent(early.all_right_without)} without; a stray is right when it is refused"
        yield "right with early exit", percent(early.all_right), without
    for name, value, rows in (
        ("intent accuracy", f.intent_accuracy, sum(e.intent_samples for e in f.experts)),
        ("slot F1", f.slot_f1, sum(e.slot_samples for e in f.experts)),
    ):
        yield name, percent(value), f"on {counted(rows, 'row')}, given the right domain"
    if values := f.values:
        marked = f"of {counted(values.samples, 'slot')} marked with a value"
        yield "values right", percent(values.right), marked
        yield "values wrong", percent(values.wrong), "the rest got no value"
        found = f"of {counted(values.typed_slots, 'slot')} of a built-in type"
        yield "resolved", percent(values.resolved), found


def traffic(figures: Figures) -> list[FigureTable]:
    """How the test rows fare as a user meets them, refusals included."""
    if (now := figures.traffic) is None:
        return []
    title = f"As traffic: {counted(now.samples, 'row')}, with {counted(now.strays, 'stray')}"
    columns = ["figure", "value", "meaning"]
    rows = [list(row) for row in _traffic(now)]
    if before := figures.traffic_before_sample:
        columns.insert(2, "before the sample")
        for row, (_, value, _) in zip(rows, _traffic(before), strict=True):
            row.insert(2, value)
    return [FigureTable(title, columns, [row for row in rows if any(row[1:-1])]), _cuts(figures)]


def _traffic(t: TrafficFigures) -> Iterator[tuple[str, str, str]]:
    sure = f"of {counted(t.sure_samples, 'answer')} with a confidence over {SURE}"
    yield "all rows right", percent(t.all_right), "a stray is right when it is refused"
    yield "first candidate", percent(t.first_candidate), "of the rows in scope, even if refused"
    yield "answered and right", percent(t.answered_and_right), "of the rows in scope"
    yield "wrong when sure", percent(t.wrong_when_sure), sure
    yield "calibration error", _decimal(t.calibration_error), "of the answers, strays included"


def _cuts(figures: Figures) -> FigureTable:
    columns = ("refusal rate", "answered", "right when answered", "all rows right")
    rows = (
        (
            f"{c.refusal_rate:g}{' (in use)' if c.refusal_rate == figures.refusal_rate else ''}",
            c.answered,
            c.right_when_answered,
            c.all_right,
        )
        for c in figures.cuts
    )
    return _table("As the cut moves, strays included", columns, rows)


def details(figures: Figures, examples: int) -> list[FigureTable]:
    """The tables that have rows. Each confused pair shows this many `examples`."""
    domains = (
        (d.name, d.accuracy, d.precision, d.samples, d.example_count, d.confused_with)
        for d in figures.domains
    )
    confusions = (
        (c.domain, c.taken_by, c.count, " | ".join(map(_short, c.examples[:examples])))
        for c in figures.confusions
    )
    wrong = (
        (_short(s.utterance), s.domain, s.suggested, percent(s.confidence) or "has both labels")
        for s in figures.mislabelled
    )
    of_domains = ("domain", "accuracy", "precision", "tested", "examples", "confused with")
    of_experts = ("domain", "intent accuracy", "intent rows", "slot F1", "slot rows")
    every = (
        _table("Domains, weakest first", of_domains, domains),
        _table("Most confused pairs", ("label", "routed to", "rows", "examples"), confusions),
        _table("Likely mislabelled rows", ("utterance", "label", "perhaps", "confidence"), wrong),
        _table("Intents and slots", of_experts, map(astuple, figures.experts)),
    )
    return [table for table in every if table.rows]


def replay_method(f: ReplayFigures) -> str:
    start = counted(f.example_count, "example") if f.example_count else "their names alone"
    return (
        f"{counted(f.messages, 'recorded answer')}, shuffled with seed {f.seed}. It starts from "
        f"{counted(f.domain_count, 'domain')} and {start}. Encoder {f.encoder}."
    )


def replay(figures: ReplayFigures) -> list[FigureTable]:
    """The bound in use, and then every bound."""
    whole, late = figures.in_use.overall, figures.in_use.last_third
    summary: list[tuple[_Cell, ...]] = [
        ("saved", whole.saved, late.saved, "answered with no call; an audit is a call"),
        ("error", whole.error, late.error, "local answers that differ from the language model's"),
    ]
    columns = ["max error", "saved", "error", "saved, last third", "error, last third"]
    rows: list[list[_Cell]] = [
        [
            percent(b.max_error) + " (in use)" * (b is figures.in_use),
            *(share for part in (b.overall, b.last_third) for share in (part.saved, part.error)),
            *[b.overall.accuracy] * bool(figures.labelled),
        ]
        for b in figures.bounds
    ]
    if figures.labelled:
        together = f"hotroute and the language model, on {counted(figures.labelled, 'true label')}"
        summary += [
            ("accuracy", whole.accuracy, late.accuracy, together),
            ("its own accuracy", whole.llm_accuracy, late.llm_accuracy, "the language model alone"),
        ]
        columns.append("accuracy")
    title = f"At --max-error {figures.max_error:g}"
    return [
        _table(title, ("figure", "all messages", "last third", "meaning"), summary),
        _table("As the bound moves", columns, rows),
    ]


def _table(title: str, columns: Sequence[str], rows: Iterable[Iterable[_Cell]]) -> FigureTable:
    return FigureTable(title, columns, [list(map(_format, row)) for row in rows])


def _format(cell: _Cell) -> str:
    """An int is a count, and a float is a share."""
    if isinstance(cell, str):
        return cell
    return f"{cell:,}" if isinstance(cell, int) else percent(cell)


def _decimal(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[:_LONGEST_CELL]}…"

"""`hotroute evaluate`"""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from pydantic import ValidationError

from hotroute.model.runtime.devices import choose_runtime, configure_process
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.fields import clean_name, input_error
from hotroute.model.schema.query import Query
from hotroute.service.cli.output import FAILED, note, percent, print_json, print_table, say
from hotroute.service.cli.reading import ReadFlags, read_and_report
from hotroute.service.cli.remote import AsJson, LocaleName, Now, progress_bar
from hotroute.service.cli.settings import EvaluateFlags
from hotroute.service.formats import ReadOptions, read_test_split
from hotroute.service.formats.conversations import holds_conversations, read_conversations
from hotroute.service.formats.recorded import read_recorded
from hotroute.service.formats.sources import from_file
from hotroute.service.settings import Settings

if TYPE_CHECKING:
    from hotroute.model.encoders.base import Progress
    from hotroute.model.evaluation.figures import Figures
    from hotroute.model.evaluation.recorded import ReplayFigures
    from hotroute.model.evaluation.study import Stage
    from hotroute.model.evaluation.tables import FigureTable

_SHOWN = 10
_Result = TypeVar("_Result")


def evaluate(
    train: Annotated[list[Path], typer.Argument(help="Files and folders to learn from.")],
    test: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Labelled rows or conversations to measure on. Repeat it for more files.",
        ),
    ] = None,
    sample: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Labelled random traffic. It is learnt and fits the confidence, before --test.",
        ),
    ] = None,
    folds: Annotated[
        int, typer.Option(min=2, max=100, help="Of the cross-validation, without --test.")
    ] = 5,
    incremental: Annotated[
        bool,
        typer.Option(
            "--incremental", help="Train two thirds of the domains, then add the rest one by one."
        ),
    ] = False,
    order: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For --incremental: the domains' names, one a line."),
    ] = None,
    routing_only: Annotated[
        bool, typer.Option("--routing-only", help="Do not train intents and slots.")
    ] = False,
    llm_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Replay a language model's answers, which this column holds, and show the calls "
            "saved. The file is --test, or else the only one.",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(help="For --llm-column: it shuffles the rows and draws the audits.")
    ] = 0,
    min_accuracy: Annotated[
        float | None, typer.Option(min=0, max=1, help="Exit with 1 if the accuracy is lower.")
    ] = None,
    now: Now = None,
    locale: LocaleName = None,
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write report.html, with plots, there.")
    ] = None,
    as_json: AsJson = False,
    *,
    settings: EvaluateFlags,
    options: ReadFlags,
) -> None:
    """Measure accuracy on your own files, and find their weak spots. Needs no service."""
    if order and not incremental:
        raise typer.BadParameter("--order needs --incremental")
    if sample and incremental:
        raise typer.BadParameter("--sample cannot be used with --incremental; run them apart")
    if llm_column is not None:
        others = {
            "--sample": sample,
            "--incremental": incremental,
            "--as-domain": options.as_domain,
            "--min-accuracy": min_accuracy is not None,
        }
        if other := next((name for name, value in others.items() if value), None):
            raise typer.BadParameter(f"{other} cannot be used with --llm-column; run them apart")
        replayed = _replay(train, test, llm_column, seed, report, settings, options)
        _show_replay(replayed, test or train, report, as_json=as_json)
        return
    asking = _asking(now, locale)
    if any(talks := list(map(holds_conversations, test or ()))):
        if not all(talks):
            raise typer.BadParameter("--test has conversations and other rows; run them apart")
        others = {
            "--sample": sample,
            "--incremental": incremental,
            "--as-domain": options.as_domain,
        }
        if other := next((name for name, value in others.items() if value), None):
            raise typer.BadParameter(f"{other} cannot be used with conversations; run them apart")
        right = _follow(train, test or [], report, settings, options, as_json=as_json)
        _require(min_accuracy, right)
        return
    read = read_and_report(train, options)
    domains, tested = _ungated(read.domains), _tested(train, test, read.has_test_split, options)
    if sample and tested is None:
        raise typer.BadParameter("--sample needs --test, with other rows to measure on")
    sampled = read_and_report(sample, replace(options, split="all")).domains if sample else None
    lines = from_file(order).text().splitlines() if order else []
    if report:  # Before training, so that an unusable folder is reported at once.
        report.mkdir(parents=True, exist_ok=True)

    from hotroute.model.encoders.base import AUTO
    from hotroute.model.evaluation.page import page
    from hotroute.model.evaluation.study import Study
    from hotroute.model.routing.recipe import SERVED

    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    configure_process(runtime)
    study = Study(
        domains,
        tested,
        settings.encoder or AUTO,
        SERVED[settings.recipe or "default"],
        replace(runtime, capture=False),
        settings.refusal_rate,
        folds=folds,
        incremental=incremental,
        order=[options.prefix + clean_name(line) for line in lines] if order else None,
        experts=not routing_only,
        sample=sampled,
        asking=asking,
        early_exit=settings.early_exit,
    )
    figures = _run(study.run)
    for warning in figures.warnings:
        note(f"warning: {warning}")
    if as_json:
        print_json(asdict(figures))
    else:
        _print(figures)
    if report:
        _write(report, page(figures, f"Evaluation of {_names(train)}"))
    _require(min_accuracy, figures.accuracy)


def _require(least: float | None, accuracy: float | None) -> None:
    if least is not None and (accuracy or 0) < least:
        note(f"error: the accuracy is {percent(accuracy) or 'unknown'}, under --min-accuracy.")
        raise typer.Exit(FAILED)


def _ungated(domains: list[Domain]) -> list[Domain]:
    """Without their tests, which would reject a model that was trained on a part of the rows."""
    return [domain.replaced(tests=None) for domain in domains]


def _replay(
    train: list[Path],
    test: list[Path] | None,
    column: str,
    seed: int,
    report: Path | None,
    settings: Settings,
    options: ReadOptions,
) -> "ReplayFigures":
    rows = [row for path in test or train for row in read_recorded(path, column, options)]
    domains = _ungated(read_and_report(train, options).domains) if test else None
    if report:
        report.mkdir(parents=True, exist_ok=True)

    from hotroute.model.changes.kinds import Policy
    from hotroute.model.deferring.rule import MAX_ERROR
    from hotroute.model.evaluation.replay import Replay

    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    configure_process(runtime)
    replay = Replay(
        domains,
        rows,
        Policy(encoder=settings.encoder, recipe=settings.recipe),
        replace(runtime, capture=False),
        settings.refusal_rate,
        settings.max_error or MAX_ERROR,
        seed,
    )
    return _run(replay.run)


def _show_replay(
    figures: "ReplayFigures", files: list[Path], report: Path | None, *, as_json: bool
) -> None:
    from hotroute.model.evaluation import tables
    from hotroute.model.evaluation.page import replay_page

    for warning in figures.warnings:
        note(f"warning: {warning}")
    if as_json:
        print_json(asdict(figures))
    else:
        say(tables.replay_method(figures))
        for title, columns, rows in tables.replay(figures):
            say("")
            say(title)
            print_table(columns, rows)
    if report:
        _write(report, replay_page(figures, f"Replay of {_names(files)}"))


def _follow(
    train: list[Path],
    test: list[Path],
    report: Path | None,
    settings: Settings,
    options: ReadOptions,
    *,
    as_json: bool,
) -> float | None:
    """Returns the share of turns that are right."""
    conversations = [turns for path in test for turns in read_conversations(path, options)]
    domains = _ungated(read_and_report(train, options).domains)
    if report:
        report.mkdir(parents=True, exist_ok=True)

    from hotroute.model.changes.kinds import Policy
    from hotroute.model.evaluation import tables
    from hotroute.model.evaluation.conversations import ConversationStudy
    from hotroute.model.evaluation.page import conversations_page

    runtime = choose_runtime(settings.device, settings.precision, settings.threads)
    configure_process(runtime)
    policy = Policy(encoder=settings.encoder, recipe=settings.recipe)
    runtime, rate = replace(runtime, capture=False), settings.refusal_rate
    figures = _run(ConversationStudy(domains, conversations, policy, runtime, rate).run)
    if as_json:
        print_json(asdict(figures))
    else:
        say(tables.conversations_method(figures))
        _print_first_rows(tables.conversations(figures))
    if report:
        _write(report, conversations_page(figures, f"Conversations of {_names(test)}"))
    return figures.all_turns.with_context


def _names(files: list[Path]) -> str:
    return ", ".join(path.absolute().name for path in files)


def _write(folder: Path, page: str) -> None:
    (folder / "report.html").write_text(page, "utf-8")
    note(f"Wrote {folder / 'report.html'}.")


def _asking(now: str | None, locale: str | None) -> Query:
    try:
        return Query.model_validate({"utterance": "-", "now": now, "locale": locale})
    except ValidationError as error:
        raise typer.BadParameter(f"--{input_error(error.errors(), '')}") from None


def _tested(
    train: list[Path], test: list[Path] | None, has_split: bool, options: ReadOptions
) -> list[Domain] | None:
    if test:
        return read_and_report(test, replace(options, split="test")).domains
    if not has_split:
        return None
    note("Testing on the split that was left out. --split all cross-validates on every row.")
    return read_test_split(train, options)


def _run(run: Callable[["Stage"], _Result]) -> _Result:
    with progress_bar() as bar:

        def stage(name: str) -> "Progress":
            if bar.task_ids:
                bar.update(bar.task_ids[-1], completed=1)
            task = bar.add_task(name, total=1)
            return lambda done: bar.update(task, completed=done)

        return run(stage)


def _print(figures: "Figures") -> None:
    from hotroute.model.evaluation import tables

    say(tables.method(figures))
    say("")
    print_table(*tables.summary(figures)[1:])
    for title, columns, rows in tables.traffic(figures):
        say("")
        say(title)
        print_table(columns, rows)
    _print_first_rows(tables.details(figures, examples=2))


def _print_first_rows(tables: Iterable["FigureTable"]) -> None:
    for title, columns, rows in tables:
        say("")
        say(title if len(rows) <= _SHOWN else f"{title} ({_SHOWN} of {len(rows):,})")
        print_table(columns, rows[:_SHOWN])

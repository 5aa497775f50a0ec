"""The report: one HTML page that runs no script and fetches nothing."""

from collections.abc import Iterable, Iterator
from importlib import resources

from hotroute.model.evaluation import plots, tables
from hotroute.model.evaluation.figures import Figures
from hotroute.model.evaluation.markup import Markup, tag
from hotroute.model.evaluation.recorded import ReplayFigures
from hotroute.model.evaluation.turns import ConversationFigures

_MOST_ROWS = 200
_FOLDED_FROM = 15
_META = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; """
    """style-src 'unsafe-inline'">"""
)


def page(figures: Figures, title: str) -> str:
    return _document(
        title,
        tables.method(figures),
        figures.warnings,
        _section(tables.summary(figures), folded=False),
        *(_section(table, folded=False) for table in tables.traffic(figures)),
        tag("div", *_plots(figures), class_="plots"),
        *map(_section, tables.details(figures, examples=3)),
    )


def replay_page(figures: ReplayFigures, title: str) -> str:
    bounds = "Each dot is a bound on the error, and the large ones are the bound in use."
    tenths = "Each dot is a tenth of the messages, at the bound in use."
    drawn = (
        _figure("Saved against error", plots.saved_and_error(figures), bounds),
        _figure("Saved as it learns", plots.saved_over_time(figures), tenths),
    )
    summary, by_bound = (_section(table, folded=False) for table in tables.replay(figures))
    parts = summary, tag("div", *drawn, class_="plots"), by_bound
    return _document(title, tables.replay_method(figures), figures.warnings, *parts)


def conversations_page(figures: ConversationFigures, title: str) -> str:
    sections = map(_section, tables.conversations(figures))
    return _document(title, tables.conversations_method(figures), (), *sections)


def _document(title: str, method: str, warnings: Iterable[str], *parts: Markup) -> str:
    style = Markup(resources.files(__package__).joinpath("page.css").read_text("utf-8"))
    main = tag(
        "main",
        tag("h1", title),
        tag("p", method, class_="aside"),
        *(tag("p", warning, class_="warning") for warning in warnings),
        *parts,
    )
    head = tag("head", _META, tag("title", title), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', main), lang='en')}\n"


def _plots(figures: Figures) -> Iterator[Markup]:
    if not figures.samples:
        return
    if figures.cuts:
        caption = "Each dot is a refusal rate, and the large ones are the rate in use."
        plot = plots.answered_and_right(figures.cuts, figures.refusal_rate)
        yield _figure("Answered against right", plot, caption)
    caption = "Each bar is a domain's accuracy, and its line the 95% interval."
    yield _figure("Weakest domains", plots.weakest(figures.domains), caption)
    if figures.confusions:
        caption = "A cell counts the rows of the domain on its left that went to the one above."
        yield _figure("Confusions", plots.confusion_matrix(figures.confusions), caption)
    caption = "Dots under the line are too sure. A larger dot stands for more rows."
    yield _figure("Confidence", plots.reliability(figures.reliability), caption)
    if figures.incremental:
        caption = "On the domains learnt so far. The dashed line is all of them, trained together."
        yield _figure("Adding domains", plots.growth(figures.incremental), caption)


def _figure(title: str, plot: Markup, caption: str) -> Markup:
    return tag("figure", tag("h2", title), plot, tag("figcaption", caption, class_="aside"))


def _section(table: tables.FigureTable, *, folded: bool = True) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", column) for column in table.columns)))
    rows = [tag("tr", *(tag("td", tag("bdi", c)) for c in row)) for row in table.rows[:_MOST_ROWS]]
    shown = _FOLDED_FROM if folded else len(rows)
    parts = [tag("table", head, tag("tbody", *rows[:shown]))]
    if rest := rows[shown:]:
        more = tag("table", head, tag("tbody", *rest))
        parts.append(tag("details", tag("summary", f"{len(rest):,} more"), more))
    if len(table.rows) > len(rows):
        parts.append(tag("p", f"--json gives all {len(table.rows):,}.", class_="aside"))
    return tag("section", tag("h2", table.title), *parts)

"""The report's plots, as inline SVG. Their colours come from the page's style."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hotroute.model.evaluation.figures import Bin, DomainFigures, Incremental, wilson
from hotroute.model.evaluation.markup import Markup, tag
from hotroute.model.evaluation.mistakes import Confusion
from hotroute.model.evaluation.recorded import ReplayFigures
from hotroute.model.evaluation.tables import percent
from hotroute.model.evaluation.traffic import CutPoint
from hotroute.model.schema.fields import counted

_WIDTH, _HEIGHT = 480, 340
_RIGHT = _WIDTH - 20
_NAME_WIDTH = 170
_LONGEST_NAME = 26
_BARS, _BAR = 15, 20
_CELLS, _CELL = 12, 24

Tick = tuple[float, str]

_SHARES = [(i / 5, f"{i / 5:.0%}") for i in range(6)]


class _Axes(NamedTuple):
    """Each axis runs from its first tick to its last."""

    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]

    def x(self, value: float) -> float:
        return _scaled(value, self.x_ticks, 56, _RIGHT)

    def y(self, value: float) -> float:
        return _scaled(value, self.y_ticks, _HEIGHT - 44, 30)

    def draw(self, x_label: str, y_label: str) -> Iterator[Markup]:
        left, middle = self.x(self.x_ticks[0][0]), (56 + _RIGHT) / 2
        for value, label in self.y_ticks:
            y = self.y(value)
            yield tag("line", x1=left, x2=_RIGHT, y1=y, y2=y, class_="grid")
            yield _text(label, left - 8, y + 4, "end")
        for value, label in self.x_ticks:
            yield _text(label, self.x(value), _HEIGHT - 26, "middle")
        yield _text(x_label, middle, _HEIGHT - 6, "middle")
        yield _text(y_label, 8, 12)


def weakest(domains: Sequence[DomainFigures]) -> Markup:
    shown = [(d, d.accuracy) for d in domains if d.accuracy is not None][:_BARS]
    span, marks = _RIGHT - 30 - _NAME_WIDTH, []
    for i, (domain, accuracy) in enumerate(shown):
        y = float(i * _BAR + 4)
        interval = wilson(accuracy * domain.samples, domain.samples)
        low, high = (_NAME_WIDTH + span * end for end in interval)
        mark = tag(
            "g",
            tag("title", f"{domain.name}: {percent(accuracy)} of {counted(domain.samples, 'row')}"),
            _text(_name(domain.name), _NAME_WIDTH - 8, y + 11, "end"),
            tag("rect", x=_NAME_WIDTH, y=y, width=span, height=14, class_="track"),
            tag("rect", x=_NAME_WIDTH, y=y, width=span * accuracy, height=14, class_="first soft"),
            tag("line", x1=low, x2=high, y1=y + 7, y2=y + 7, class_="reach"),
            _text(percent(accuracy), _WIDTH - 2, y + 11, "end"),
        )
        marks.append(mark)
    return _svg("The weakest domains' accuracy", len(shown) * _BAR + 4, marks)


def confusion_matrix(confusions: Sequence[Confusion]) -> Markup:
    """Shows the most confused domains. The diagonal is empty, as its counts would dominate."""
    names = list(dict.fromkeys(n for c in confusions for n in (c.domain, c.taken_by)))[:_CELLS]
    counts = Counter({(c.domain, c.taken_by): c.count for c in confusions})
    left, top, marks = _NAME_WIDTH + 16, 20, []
    for i, name in enumerate(names):
        y = top + i * _CELL
        marks.append(_text(f"{_name(name)}\u200e  {i + 1}", left - 6, y + 16, "end"))
        marks.append(_text(str(i + 1), left + i * _CELL + 11, top - 6, "middle"))
        for j, rival in enumerate(names):
            box = {"x": left + j * _CELL, "y": y, "width": _CELL - 2, "height": _CELL - 2}
            if count := counts[name, rival]:
                depth = f"{0.15 + 0.55 * count / confusions[0].count:.2f}"
                mark = tag(
                    "g",
                    tag("title", f"{counted(count, 'row')} of {name} went to {rival}"),
                    tag("rect", **box, class_="second", fill_opacity=depth),
                    _text(str(count), box["x"] + 11, y + 15, "middle"),
                )
                marks.append(mark)
            elif i != j:
                marks.append(tag("rect", **box, class_="track"))
    return _svg("Which domains take which domains' rows", top + len(names) * _CELL, marks)


def reliability(bins: Sequence[Bin]) -> Markup:
    axes, most = _Axes(_SHARES, _SHARES), max(each.samples for each in bins)
    marks = list(axes.draw("confidence", "accuracy"))
    ends = {"x1": axes.x(0), "y1": axes.y(0), "x2": axes.x(1), "y2": axes.y(1)}
    marks.append(tag("line", **ends, class_="ideal"))
    for each in bins:
        title = tag("title", f"{counted(each.samples, 'row')}, {percent(each.accuracy)} right")
        place = {"cx": axes.x(each.confidence), "cy": axes.y(each.accuracy)}
        radius = 3 + 9 * math.sqrt(each.samples / most)
        marks.append(tag("circle", title, **place, r=radius, class_="first"))
    return _svg("Accuracy against confidence", _HEIGHT, marks)


def answered_and_right(cuts: Sequence[CutPoint], in_use: float) -> Markup:
    series = {
        ("of the answers", "first"): [cut.right_when_answered for cut in cuts],
        ("of all rows", "second"): [cut.all_right for cut in cuts],
    }
    answered = [cut.answered or 0 for cut in cuts]
    axes = _Axes(_up_to_all(answered), _up_to_all(v for each in series.values() for v in each))
    marks = list(axes.draw("rows answered", "right"))
    for i, ((label, colour), own) in enumerate(series.items()):
        each = zip(cuts, answered, own, strict=True)
        points = [(cut, share, right) for cut, share, right in each if right is not None]
        path = " ".join(f"{axes.x(share):.1f},{axes.y(right):.1f}" for _, share, right in points)
        marks.append(tag("polyline", points=path, class_=colour))
        for cut, share, right in points:
            said = f"{percent(share)} answered, {percent(right)} {label} right"
            title = tag("title", f"Refusal rate {cut.refusal_rate:g}: {said}")
            place = {"cx": axes.x(share), "cy": axes.y(right)}
            radius = 6 if cut.refusal_rate == in_use else 3
            marks.append(tag("circle", title, **place, r=radius, class_=colour))
        marks.append(tag("circle", cx=270 + 116 * i, cy=8, r=3, class_=colour))
        marks.append(_text(label, 278 + 116 * i, 12))
    return _svg("Rows answered against rows right, as the cut moves", _HEIGHT, marks)


def growth(grown: Incremental) -> Markup:
    counts = [point.domain_count for point in grown.curve]
    series = {
        ("all", "first"): [point.accuracy for point in grown.curve],
        ("initial", "third"): [point.initial_accuracy for point in grown.curve],
        ("added", "second"): [point.added_accuracy for point in grown.curve],
    }
    values = [grown.retrained_accuracy, *(v for each in series.values() for v in each)]
    axes = _Axes([(count, f"{count:,}") for count in counts], _up_to_all(values))
    marks = list(axes.draw("domains", "accuracy"))
    y = axes.y(grown.retrained_accuracy or 0)
    marks.append(tag("line", x1=axes.x(counts[0]), x2=_RIGHT, y1=y, y2=y, class_="ideal"))
    for i, ((label, colour), own) in enumerate(series.items()):
        points = [(axes.x(n), axes.y(v)) for n, v in zip(counts, own, strict=True) if v is not None]
        marks.append(_polyline(points, colour))
        for x, y in [*points, (250 + 76 * i, 8)]:
            marks.append(tag("circle", cx=x, cy=y, r=3, class_=colour))
        marks.append(_text(label, 258 + 76 * i, 12))
    return _svg("Accuracy as domains are added", _HEIGHT, marks)


def saved_and_error(figures: ReplayFigures) -> Markup:
    """A bound at which nothing was answered locally is drawn with no error."""
    series = {
        ("all messages", "second"): [each.overall for each in figures.bounds],
        ("last third", "first"): [each.last_third for each in figures.bounds],
    }
    most = max(part.error or 0 for own in series.values() for part in own)
    step = max(1, math.ceil(most * 20)) / 100
    axes = _Axes([(i * step, f"{i * step:.0%}") for i in range(6)], _SHARES)
    marks = list(axes.draw("error of the local answers", "calls saved"))
    for i, ((label, colour), own) in enumerate(series.items()):
        points = [(axes.x(part.error or 0), axes.y(part.saved)) for part in own]
        marks.append(_polyline(points, colour))
        for bound, part, (x, y) in zip(figures.bounds, own, points, strict=True):
            said = f"{percent(part.saved)} saved, {percent(part.error) or 'no'} error"
            title = tag("title", f"At most {percent(bound.max_error)}, {label}: {said}")
            radius = 6 if bound is figures.in_use else 3
            marks.append(tag("circle", title, cx=x, cy=y, r=radius, class_=colour))
        marks.append(tag("circle", cx=270 + 116 * i, cy=8, r=3, class_=colour))
        marks.append(_text(label, 278 + 116 * i, 12))
    return _svg("Calls saved against error, as the bound moves", _HEIGHT, marks)


def saved_over_time(figures: ReplayFigures) -> Markup:
    total, shares = figures.messages, figures.in_use.saved_by_tenth
    axes = _Axes([(share, f"{round(share * total):,}") for share, _ in _SHARES], _SHARES)
    points = [(axes.x((i + 0.5) / len(shares)), axes.y(saved)) for i, saved in enumerate(shares)]
    marks = [*axes.draw("messages", "calls saved"), _polyline(points, "first")]
    for saved, (x, y) in zip(shares, points, strict=True):
        title = tag("title", f"{percent(saved)} saved")
        marks.append(tag("circle", title, cx=x, cy=y, r=3, class_="first"))
    return _svg("Calls saved as messages arrive", _HEIGHT, marks)


def _polyline(points: Iterable[tuple[float, float]], colour: str) -> Markup:
    return tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points), class_=colour)


def _up_to_all(shares: Iterable[float | None]) -> list[Tick]:
    """Ticks from a round share under the lowest, to 100%."""
    floor = min(0.9, math.floor(min(v for v in shares if v is not None) * 10) / 10)
    levels = (floor + (1 - floor) * i / 5 for i in range(6))
    return [(level, f"{level:.0%}") for level in levels]


def _scaled(value: float, ticks: Sequence[Tick], start: float, end: float) -> float:
    return start + (end - start) * (value - ticks[0][0]) / (ticks[-1][0] - ticks[0][0])


def _name(name: str) -> str:
    """Drops the middle of a long name, since names often differ only at their start or end."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"


def _text(text: str, x: float, y: float, anchor: str = "start") -> Markup:
    return tag("text", text, x=x, y=y, text_anchor=anchor)


def _svg(label: str, height: int, marks: Sequence[Markup]) -> Markup:
    return tag("svg", *marks, viewBox=f"0 0 {_WIDTH} {height}", role="img", aria_label=label)

"""Live accuracy: the share of right answers among messages that were drawn at random."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from hotroute.model.evaluation.figures import wilson
from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.service.store.streams import Bounds
from hotroute.service.traffic.schema import DAY, Sample

MOST_DAYS = 90
BOUNDS = Bounds(MOST_DAYS * DAY, 4 << 20)


def live_accuracy(
    samples: Iterable[Sample], now: float, days: float, domains: Container[str]
) -> dict[str, Any]:
    """A domain's figure is over the messages that belong to it. Dates are in UTC.

    The samples come newest first. A message that was labelled twice counts by its last label.
    """
    recent, by_domain, by_day = [], defaultdict(list), defaultdict(list)
    counted: set[int] = set()
    for sample in samples:
        ids = {each for each in (sample.message, sample.sent) if each is not None}
        is_repeat = not counted.isdisjoint(ids)
        counted |= ids
        if is_repeat:
            continue
        by_day[sample.at // DAY].append(sample.correct)
        if sample.at > now - days * DAY:
            recent.append(sample.correct)
            if sample.domain is None or sample.domain in domains:
                by_domain[sample.domain or OUT_OF_SCOPE].append(sample.correct)
    return _figures(recent) | {
        "days": days,
        "domains": [{"name": name} | _figures(each) for name, each in sorted(by_domain.items())],
        "history": [{"date": _date(day)} | _figures(each) for day, each in sorted(by_day.items())],
    }


def _figures(outcomes: Sequence[bool]) -> dict[str, Any]:
    if not outcomes:
        return {"accuracy": None, "samples": 0, "interval": None}
    right, total = sum(outcomes), len(outcomes)
    interval = [round(end, 4) for end in wilson(right, total)]
    return {"accuracy": round(right / total, 4), "samples": total, "interval": interval}


def _date(day: float) -> str:
    return datetime.fromtimestamp(day * DAY, UTC).date().isoformat()

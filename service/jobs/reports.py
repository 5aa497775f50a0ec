"""What a job tells its caller, and the gate's verdict."""

import itertools
import json
from collections.abc import Collection, Sequence
from typing import Any

from hotroute.model.learning.gate import Regression, overlaps_within
from hotroute.model.learning.model import Model
from hotroute.service.errors import Conflict
from hotroute.service.fields import excerpt
from hotroute.service.jobs.payloads import Write
from hotroute.service.jobs.task import Task

_MOST_LISTED = 50
_LONGEST_EXAMPLE = 300
_NAMES_IN_A_CHANGE = 20


def report(
    model: Model | None,
    names: Collection[str],
    warnings: Sequence[str] = (),
    regressions: Sequence[Regression] = (),
) -> dict[str, Any]:
    probe_scores = {name: model.probe_scores[name] for name in names} if model else {}
    return {
        "domains": [
            {"name": name, "accuracy": standing.accuracy, "accuracy_samples": standing.samples}
            for name, standing in probe_scores.items()
        ],
        "warnings": list(warnings[:_MOST_LISTED]),
        "regressions": [
            vars(each) | {"examples": [text[:_LONGEST_EXAMPLE] for text in each.examples]}
            for each in regressions[:_MOST_LISTED]
        ],
    }


def describe_change(task: Task, names: Sequence[str]) -> dict[str, object]:
    listed = list(names[:_NAMES_IN_A_CHANGE])
    return {"kind": task.kind, "job": task.id, "domains": listed, "domain_count": len(names)}


def overlap_warnings(model: Model, names: Sequence[str]) -> list[str]:
    return [
        f"{excerpt(name)} overlaps with {excerpt(rival)}, which takes much of its examples. "
        "Merge them, or tell them apart by enabled_domains."
        for name, rival in itertools.islice(overlaps_within(model, names), _MOST_LISTED)
    ]


def judge(
    regressions: Sequence[Regression], write: Write, model: Model
) -> tuple[Conflict | None, list[str]]:
    """The rejection, if a regression was not allowed, and warnings of those that were."""
    held, warnings = [], []
    for each in regressions:
        private = model.served.rows[each.taken_by].availability == "enabled_only"
        allowed = (*write.overlaps, *write.overlaps_of.get(each.taken_by, ()))
        if write.force or private or each.domain in allowed:
            warnings.append(f"{_loss(each)}{', where it is enabled' if private else ''}.")
        else:
            held.append(each)
    if not held:
        return None, warnings
    remedy = json.dumps(
        [*write.overlaps[:10], *(each.domain for each in held[:10])], ensure_ascii=False
    )
    message = (
        f"{_loss(held[0])}; the report shows which. Nothing was changed. Make the examples more "
        f'distinct, or if enabled lists tell these domains apart, send "overlaps": {remedy}. '
        '"force": true allows any overlap.'
    )
    return Conflict(message, code="regression"), warnings


def _loss(regression: Regression) -> str:
    return (
        f"{excerpt(regression.taken_by)} takes examples from {excerpt(regression.domain)}, whose "
        f"accuracy falls from {regression.before:.0%} to {regression.after:.0%}"
    )

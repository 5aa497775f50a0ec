"""A change's report as JSON, of bounded size."""

import json
from collections.abc import Sequence
from typing import Any

from hotroute.model.changes.differences import Difference, differences
from hotroute.model.changes.kinds import Change, Report, Write
from hotroute.model.errors import RegressionError
from hotroute.model.state.state import State
from hotroute.service.errors import Conflict

_MOST_LISTED = 50
_LONGEST_EXAMPLE = 300
_MOST_REMOVED_CHARACTERS = 2_000_000
_REMOVED_IN_A_LIST = 5


def report_fields(report: Report) -> dict[str, Any]:
    return {
        "domains": list(report.domains),
        "warnings": list(report.warnings[:_MOST_LISTED]),
        "regressions": [
            vars(each) | {"examples": [text[:_LONGEST_EXAMPLE] for text in each.examples]}
            for each in report.regressions[:_MOST_LISTED]
        ],
        "changes": change_rows(report.differences),
    }


def report_of_emptying(state: State) -> dict[str, Any]:
    return report_fields(Report(differences=differences(state, State())))


def change_rows(found: Sequence[Difference]) -> list[dict[str, Any]]:
    """Every removed example is quoted while there is room. Domains that lose few come first."""
    room, quoted = _MOST_REMOVED_CHARACTERS, {}
    for row in sorted(found, key=lambda row: row.examples_removed):
        quoted[row.name] = [text for text in row.removed if (room := room - len(text) - 3) >= 0]
    return [vars(row) | {"fields": list(row.fields), "removed": quoted[row.name]} for row in found]


def abridged(report: dict[str, Any]) -> dict[str, Any]:
    """For a list of jobs, which must not grow with the examples that they removed."""
    if not any(len(row["removed"]) > _REMOVED_IN_A_LIST for row in report.get("changes", ())):
        return report
    rows = [row | {"removed": row["removed"][:_REMOVED_IN_A_LIST]} for row in report["changes"]]
    return report | {"changes": rows}


def rejection_of(change: Change, report: Report) -> Conflict | None:
    """With the remedy in the API's terms."""
    if (error := report.rejection) is None:
        return None
    if not isinstance(error, RegressionError):
        return Conflict(str(error), code=error.code)
    if not isinstance(change, Write):
        return Conflict(f"{error} POST /rebuild installs one.", code=error.code)
    names = json.dumps([*change.overlaps[:10], *error.domains()[:10]], ensure_ascii=False)
    remedy = f'send "overlaps": {names}. "force": true allows any overlap.'
    return Conflict(error.explained(remedy), code=error.code)

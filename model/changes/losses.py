"""What a change loses that its author may not have meant: warnings, and one rejection."""

from collections.abc import Sequence
from dataclasses import replace

from hotroute.model.changes.differences import Difference
from hotroute.model.changes.kinds import Change, Copy, Report, Restore, Write
from hotroute.model.errors import ModelError
from hotroute.model.schema.fields import counted, excerpt
from hotroute.model.state.state import State

_LEAST_REJECTED = 3  # Fewer can be a typo that was mended in a small domain.
_APPEND = 'To add examples and remove none, use --append ("merge": "append").'


def with_losses(old: State, change: Change, report: Report) -> Report:
    """The report, with what its differences say is lost."""
    rows = [row for row in report.differences if not row.moved_to]
    updated, rejection = [row for row in rows if row.change == "updated"], None
    if isinstance(change, Write) and change.merge:
        rejection = None if change.force else _loses_most(old, updated)
        warnings = _replaced_examples(updated)
    elif isinstance(change, Write) and change.replace:
        remedy = 'An import ("merge": "update") keeps'
        names = {domain.name for domain in change.put}
        replaced = [row for row in updated if row.name in names]
        warnings = _learnt(old, "replace", replaced, f" {remedy} learnt examples.") + _types(
            old, change
        )
    elif isinstance(change, Copy | Restore):
        write = type(change).__name__.lower()
        warnings = _deleted(write, rows) + _learnt(old, write, rows)
    else:
        return report
    rejection = rejection or report.rejection
    return replace(report, warnings=[*warnings, *report.warnings], rejection=rejection)


def _loses_most(old: State, rows: Sequence[Difference]) -> ModelError | None:
    """Learnt examples do not count, since an import never removes them."""
    for row in (row for row in rows if _own_removed(row) >= _LEAST_REJECTED):
        own = sum(
            not each.is_learnt() for each in old.domains[row.name].read(types=False).expanded()
        )
        if 2 * _own_removed(row) > own:
            return ModelError(
                f"This import would remove {_own_removed(row):,} of the {own:,} examples of "
                f"{excerpt(row.name)}, since its examples replace the stored ones. Nothing was "
                f'changed. {_APPEND} To replace them, use --force ("force": true).',
                code="examples_lost",
            )
    return None


def _own_removed(row: Difference) -> int:
    return row.examples_removed - row.learnt_removed


def _replaced_examples(rows: Sequence[Difference]) -> list[str]:
    if not (losing := [row for row in rows if _own_removed(row)]):
        return []
    examples = counted(sum(map(_own_removed, losing)), "example")
    return [
        f"This import removes {examples} from {counted(len(losing), 'domain')}, such as "
        f"{excerpt(losing[0].removed[0])}: its examples replace the stored ones. {_APPEND}"
    ]


def _learnt(old: State, write: str, rows: Sequence[Difference], remedy: str = "") -> list[str]:
    if not (lost := sum(row.learnt_removed for row in rows)):
        return []
    had_llm = any(old.domains[row.name].llm_count for row in rows if row.learnt_removed)
    teachers = "feedback or from the language model" if had_llm else "feedback"
    return [f"This {write} removes {counted(lost, 'example')} learnt from {teachers}.{remedy}"]


def _deleted(write: str, rows: Sequence[Difference]) -> list[str]:
    if not (names := [row.name for row in rows if row.change == "deleted"]):
        return []
    return [f"This {write} deletes {counted(len(names), 'domain')}, such as {excerpt(names[0])}."]


def _types(old: State, write: Write) -> list[str]:
    untyped = (d.name for d in write.put if not d.slot_types and d.name in old.domains)
    if not (names := [name for name in untyped if old.domains[name].slot_types]):
        return []
    return [
        f"This replace removes the slot types of {counted(len(names), 'domain')}, such as "
        f'{excerpt(names[0])}. Send "slot_types" to keep them.'
    ]

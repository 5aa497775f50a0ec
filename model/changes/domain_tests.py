"""Holding a change to the domains' `tests`: utterances that must route to them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes import kinds
from hotroute.model.changes.kinds import Change, FailedTest, Report
from hotroute.model.errors import FailedTestsError
from hotroute.model.schema.fields import counted, excerpt
from hotroute.model.schema.query import Query
from hotroute.model.state.state import State

_NEVER_REJECTED = kinds.Correct | kinds.Erase | kinds.ForgetLlm | kinds.Restore
_ROUTING_STAYS = kinds.InstallExperts | kinds.InstallFirstStage


class _Test(NamedTuple):
    domain: str
    utterance: str


def with_tests(old: State, new: State, change: Change, report: Report, rate: float) -> Report:
    """The report, with the tests that fail in `new`. `rate` is the refusal rate."""
    if new is old or isinstance(change, _ROUTING_STAYS):
        return report
    had, has = _tests(old), _tests(new)
    if not (had or has):
        return report
    source = change.state if isinstance(change, kinds.Copy) else None
    failed = failed_tests(old, new, rate, report.moved, source)
    broken = [each for each in failed if not each.failed_before]
    kept = {test.utterance for test in has}
    removed = [test for test in had if test.utterance not in kept]
    warnings = [*_removal(removed), *_trained_on(new, sorted(set(has) - set(had)))]
    if earlier := [each for each in failed if each.failed_before]:
        warnings.append(f"{counted(len(earlier), 'test')} failed before too: {_one(earlier)}.")
    rejection = report.rejection
    if broken and _goes_ahead(change):
        warnings.insert(0, f"This breaks {counted(len(broken), 'test')}: {_one(broken)}.")
    elif broken:
        rejection = FailedTestsError(
            f"{counted(len(broken), 'test')} would fail: {_one(broken)}. Nothing was changed. Add "
            "examples like it to its domain, or change that domain's tests."
        )
    warnings += report.warnings
    return replace(report, warnings=warnings, rejection=rejection, failed_tests=failed)


def failed_tests(
    old: State, new: State, rate: float, moved: Mapping[str, str], source: State | None = None
) -> list[FailedTest]:
    """Those that did not fail before come first.

    In a copy, a test that `old` lacks counts as having failed before if it fails in the `source`.
    """
    if not (failing := _failing(new, _tests(new), rate)):
        return []
    now = {t: _Test(moved.get(t.domain, t.domain), t.utterance) for t in _tests(old)}
    earlier = {now[t] for t in _failing(old, [t for t in now if now[t] in failing], rate)}
    if source:
        arriving = failing.keys() - now.values()
        earlier |= _failing(source, [t for t in _tests(source) if t in arriving], rate).keys()
    found = (FailedTest(*test, answered, test in earlier) for test, answered in failing.items())
    return sorted(found, key=lambda each: each.failed_before)


def _tests(state: State) -> list[_Test]:
    tested = ((name, domain) for name, domain in state.domains.items() if domain.test_count)
    return [_Test(name, text) for name, domain in tested for text in domain.tests]


def _failing(state: State, tests: Sequence[_Test], rate: float) -> dict[_Test, str | None]:
    """Each with its answer. A test of a `never` domain passes if it is refused."""
    if not (tests and state.model):
        return {}
    availabilities = [state.domains[test.domain].availability for test in tests]
    queries = [
        Query.model_construct(utterance=text, enabled_domains=[name] * (kind == "enabled_only"))
        for (name, text), kind in zip(tests, availabilities, strict=True)
    ]
    results = answer_all(state.for_routing(), queries, rate)
    return {
        test: result.answer.domain
        for test, kind, result in zip(tests, availabilities, results, strict=True)
        if result.answer.domain != (None if kind == "never" else test.domain)
    }


def _goes_ahead(change: Change) -> bool:
    """A person who corrects, erases, deletes or goes back must not be stopped by a test."""
    only_deletes = isinstance(change, kinds.Write) and not (change.put or change.patch)
    return only_deletes or isinstance(change, _NEVER_REJECTED)


def _one(failed: Sequence[FailedTest]) -> str:
    first = failed[0]
    outcome = f"goes to {excerpt(first.answered)}" if first.answered else "is refused"
    return f"{excerpt(first.utterance)}, a test of {excerpt(first.domain)}, {outcome}"


def _removal(removed: Sequence[_Test]) -> list[str]:
    return [
        f"This removes {counted(len(removed), 'test')}, such as {excerpt(text)} of {excerpt(name)}."
        for name, text in removed[:1]
    ]


def _trained_on(state: State, tests: Sequence[_Test]) -> list[str]:
    holders = state.holders({state.key(test.utterance) for test in tests}) if tests else {}
    copies = [test for test in tests if test.domain in holders[state.key(test.utterance)]]
    return [
        f"A test that is also an example proves little: {len(copies):,}, such as {excerpt(text)} "
        f"of {excerpt(name)}."
        for name, text in copies[:1]
    ]

"""`hotroute test`, and files of tests for `hotroute import`."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import typer

from hotroute.model.errors import InputError
from hotroute.model.schema.answer import written_forms
from hotroute.model.schema.domain import Domain, Example, utterance_of
from hotroute.model.schema.fields import excerpt
from hotroute.model.text.normal import normalise
from hotroute.service.cli.output import FAILED, REFUSED, escaped, note, percent, print_json, say
from hotroute.service.cli.reading import ReadFlags, read_and_report
from hotroute.service.cli.remote import AsJson, LocaleName, Now, RouterName, Url
from hotroute.service.client import Answer, Client, JobFailed, Refused
from hotroute.service.formats import ReadOptions

_AT_ONCE = 100
_SHOWN = 20
_TRAINING = ("rebuild", "expert")


@dataclass(frozen=True)
class _Case:
    domain: str | None
    example: Example

    def differences(self, answer: Answer) -> list[dict[str, Any]]:
        """Intent and slots are compared only where the row gives them, and its domain is right."""
        if answer.domain != self.domain:
            return [{"field": "domain", "expected": self.domain, "got": answer.domain}]
        found: list[dict[str, Any]] = []
        intent = answer.intent.name if answer.intent else None
        if self.example.intent not in (None, intent):
            found.append({"field": "intent", "expected": self.example.intent, "got": intent})
        if self.example.slots is not None:
            expected, got = self._slots(answer)
            found += [{"field": "slots", "expected": expected, "got": got}] * (expected != got)
        return found

    def _slots(self, answer: Answer) -> tuple[list[str], list[str]]:
        """Each as `name=text`, with its value where the row gives a `canonical`."""
        text, expected, got = self.example.utterance, [], []
        values = {(s.name, s.start, s.end): s.canonical for s in self.example.slots or ()}
        for (name, start, end), value in values.items():
            expected.append(f"{name}={text[start:end]}" + (f" ({value})" if value else ""))
        for slot in answer.slots:
            if value := values.get((slot.name, slot.start, slot.end)):
                forms = written_forms(slot.resolved, slot.canonical) or ["no value"]
                value = value if normalise(value) in map(normalise, forms) else forms[0]
            got.append(f"{slot.name}={slot.value}" + (f" ({value})" if value else ""))
        return sorted(expected), sorted(got)


def run_tests(
    options: ReadFlags,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Labelled rows. Without, the domains' own tests.")
    ] = None,
    min_accuracy: Annotated[
        float, typer.Option(min=0, max=1, help="Exit with 1 if a smaller share of them passes.")
    ] = 1.0,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    now: Now = None,
    locale: LocaleName = None,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Ask a running router for each row, and compare its domain, intent and slots."""
    domains = _read(files, options) if files else []
    with Client(url, router=router) as client:
        asking = {"now": now, "locale": locale, "min_version": _wait_for_training(client)}
        if not (cases := list(_cases(domains or _live_tests(client)))):
            raise InputError("There is nothing to test. Give labelled rows, or domains with tests.")
        answers = _ask(client, cases, asking)
    found = [case.differences(answer) for case, answer in zip(cases, answers, strict=True)]
    failures = [
        {"utterance": case.example.utterance, "differences": differences}
        for case, differences in zip(cases, found, strict=True)
        if differences
    ]
    passed = len(cases) - len(failures)
    accuracy = passed / len(cases)
    if as_json:
        totals = {"tests": len(cases), "passed": passed, "accuracy": accuracy}
        print_json(totals | {"failures": failures})
    else:
        _print_failures(failures)
        say(f"{passed:,} of {len(cases):,} passed ({percent(accuracy)}).")
    if junit:
        _write_junit(junit, cases, found)
    raise typer.Exit(FAILED if accuracy < min_accuracy else 0)


def with_tests(
    bodies: Sequence[dict[str, Any]], files: Sequence[Path], options: ReadOptions
) -> list[dict[str, Any]]:
    """The files' rows are the tests of these domains, beside those that they have already."""
    read, names = _read(files, options), {body["name"] for body in bodies}
    for domain in (each for each in read if each.name not in names):
        if domain.availability != "never":
            raise InputError(
                f"--tests has rows for {excerpt(domain.name)}, and the files have no such domain. "
                "Correct that label, or give the domain examples."
            )
        note(f"skipped tests of {excerpt(domain.name)}: the files have no such domain")
    if any(row.is_annotated() or row.enabled_domains for d in read for row in d.expanded()):
        note("warning: a domain's test keeps only its text. `hotroute test` checks the rest.")
    tests = {domain.name: list(map(utterance_of, domain.examples)) for domain in read}
    return [b | {"tests": [*b.get("tests", ()), *tests.get(b["name"], ())]} for b in bodies]


def _read(files: Sequence[Path], options: ReadOptions) -> list[Domain]:
    """Their examples are the rows. Domains' own tests are read as a test split."""
    return read_and_report(files, replace(options, split="test")).domains


def _live_tests(client: Client) -> list[Domain]:
    read = (client.domain(each.name) for each in client.domains())
    return [
        Domain.model_construct(
            name=each.name, availability=each.availability, examples=[*each.tests]
        )
        for each in read
    ]


def _cases(domains: Sequence[Domain]) -> Iterator[_Case]:
    for domain in domains:
        for row in domain.expanded():
            if domain.availability == "enabled_only" and not row.enabled_domains:
                row = row.replaced(enabled_domains=[domain.name])
            yield _Case(None if domain.availability == "never" else domain.name, row)


def _wait_for_training(client: Client) -> int | None:
    """The newest version that a job has made. Only the admin key can see jobs."""
    try:
        while True:
            jobs = client.jobs()
            if not (training := [j for j in jobs if j.kind in _TRAINING and not j.ended]):
                return max((job.model_version or 0 for job in jobs), default=None)
            note(f"Waiting for job {training[0].id} ({training[0].kind}).")
            with suppress(JobFailed):
                client.wait(training[0])
    except Refused as refusal:
        if refusal.status != 403:
            raise
        return None


def _ask(client: Client, cases: Sequence[_Case], asking: dict[str, Any]) -> list[Answer]:
    """No test is logged as traffic, or sent to a language model."""
    shared = {key: value for key, value in asking.items() if value} | {"log": False, "llm": False}
    asked = {"utterance", "enabled_domains", "restrict"}
    items = [case.example.model_dump(include=asked) | shared for case in cases]
    batches = (items[start : start + _AT_ONCE] for start in range(0, len(items), _AT_ONCE))
    return [answer for batch in batches for answer in client.classify_batch(batch)]


def _diff(differences: Sequence[dict[str, Any]]) -> Iterator[str]:
    for each in differences:
        nothing = REFUSED if each["field"] == "domain" else "(none)"
        for sign, value in (("-", each["expected"]), ("+", each["got"])):
            shown = ", ".join(value) if isinstance(value, list) else value
            yield f"{sign} {each['field']}: {shown or nothing}"


def _print_failures(failures: Sequence[dict[str, Any]]) -> None:
    for failure in failures[:_SHOWN]:
        say(failure["utterance"])
        for line in _diff(failure["differences"]):
            say(f"  {line}")
    if len(failures) > _SHOWN:
        say(f"and {len(failures) - _SHOWN:,} more, which --json and --junit list")


def _write_junit(file: Path, cases: Sequence[_Case], found: Sequence[list[dict[str, Any]]]) -> None:
    totals = {"tests": str(len(cases)), "failures": str(sum(map(bool, found))), "errors": "0"}
    suites = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(suites, "testsuite", totals, name="hotroute")
    for case, differences in zip(cases, found, strict=True):
        names = {"classname": case.domain or REFUSED, "name": case.example.utterance}
        row = ElementTree.SubElement(suite, "testcase", {k: escaped(v) for k, v in names.items()})
        if lines := list(map(escaped, _diff(differences))):
            ElementTree.SubElement(row, "failure", message=" ".join(lines)).text = "\n".join(lines)
    file.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(suites).write(file, "utf-8", xml_declaration=True)

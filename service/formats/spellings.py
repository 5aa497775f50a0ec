"""Gives a label that a few rows mistype, such as `WEATHER` or `weather.`, its usual spelling."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from hotroute.model.schema.fields import excerpt
from hotroute.model.text.normal import normalise
from hotroute.service.formats.findings import Draft, Findings

_TIMES_RARER = 5


def respell(found: Findings) -> None:
    """Only rows are respelt. A name that a bot's export or a domain declares is meant as it is."""
    drafts = found.drafts + found.test_drafts
    rows = [draft for draft in drafts if draft.is_row]
    labels = _slips(draft.label for draft in drafts)
    if labels:
        declared = {draft.label for draft in drafts if not draft.is_row}
        declared |= {str(node["name"].value) for node in found.definitions}
        labels = {a: b for a, b in labels.items() if a not in declared and not found.is_fallback(a)}
    with_intents: dict[str | None, list[Draft]] = defaultdict(list)
    warnings: dict[tuple[str, str], str] = {}

    def usual(row: Draft, typed: str, slips: dict[str, str]) -> str:
        if typed in slips and (typed, slips[typed]) not in warnings:
            said = f"{excerpt(typed)} is read as {excerpt(slips[typed])}, its usual spelling."
            warnings[typed, slips[typed]] = f"{row.where}: {said}"
        return slips.get(typed, typed)

    for row in rows:
        if labels:
            row.label = row.label and usual(row, row.label, labels)
            row.enabled_domains = [labels.get(name, name) for name in row.enabled_domains]
        if row.intent:
            with_intents[row.label].append(row)
    for own in with_intents.values():
        intents = _slips(row.intent for row in own)
        for row in own:
            row.intent = usual(row, row.intent, intents)
    found.warnings += warnings.values()


def _slips(labels: Iterable[str | None]) -> dict[str, str]:
    """From each rare spelling to the commonest. Two common ones, as `US` and `us`, may be meant."""
    counts = Counter(filter(None, labels))
    commonest: dict[str, str] = {}
    slips = {}
    for label, count in counts.most_common():
        usual = commonest.setdefault(normalise(label), label)
        if count == 1 < counts[usual] or count * _TIMES_RARER <= counts[usual]:
            slips[label] = usual
    return slips

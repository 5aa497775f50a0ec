"""What a live router has that the files of its domains lack, and an import would keep."""

from collections.abc import Iterable, Sequence
from typing import Any

from hotroute.model.errors import InputError
from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.model.schema.fields import excerpt
from hotroute.service.cli.output import say
from hotroute.service.cli.remote import progress_bar
from hotroute.service.client import Client, DomainDetail

Lacking = dict[str, list[dict[str, str]]]
"""Under `corrections` and `tests`, each with its domain and utterance."""

_QUOTED = 50
_REMEDIES = {
    "corrections": "To add them to the files: hotroute export --corrections corrections.jsonl",
    "tests": 'Add them to the files, or give their domains "tests": [] to remove them.',
}


def has_learnt(domain: DomainDetail) -> bool:
    return bool(_from(domain, "feedback") or _from(domain, "llm"))


def _from(domain: DomainDetail, source: str) -> list[dict[str, Any]]:
    return [e for e in domain.examples if isinstance(e, dict) and e.get("source") == source]


def only_corrections(domains: Iterable[DomainDetail]) -> list[dict[str, Any]]:
    """Bodies that `import` adds to those of the same names in other files."""
    return [
        {"name": domain.name, "examples": taught}
        | ({"availability": "never"} if domain.availability == "never" else {})
        for domain in domains
        if (taught := _from(domain, "feedback"))
    ]


def refuse_bare_corrections(bodies: Iterable[dict[str, Any]]) -> None:
    """A file of corrections must not keep alive a domain that was removed from the other files."""
    for body in bodies:
        sources = {isinstance(e, dict) and e.get("source") for e in body.get("examples", ())}
        if sources == {"feedback"} and not body.keys() & {"description", "availability"}:
            raise InputError(
                f"The files have only corrections for {excerpt(body['name'])}. To delete it, "
                "remove those too. To keep it, give it examples or a description."
            )


def lacking_in_files(
    client: Client, live_names: Sequence[str], bodies: Sequence[dict[str, Any]], prefix: str
) -> Lacking:
    """Of the files' domains, and of the learnt refusals unless the files are only one prefix's."""
    from hotroute.model.text.keys import masked_key

    given = {body["name"]: body for body in bodies}
    given = given if prefix else {OUT_OF_SCOPE: {}} | given
    names = [name for name in live_names if name in given]
    lacking: Lacking = {"corrections": [], "tests": []}
    with progress_bar() as bar:
        for name in bar.track(names, description="reading domains"):
            live, body = client.domain(name), given[name]
            if taught := [each["utterance"] for each in _from(live, "feedback")]:
                texts = (
                    e if isinstance(e, str) else e["utterance"] for e in body.get("examples", ())
                )
                has = set(map(masked_key, texts))
                missing = (text for text in taught if masked_key(text) not in has)
                lacking["corrections"] += [{"domain": name, "utterance": text} for text in missing]
            if "tests" not in body:
                lacking["tests"] += [{"domain": name, "utterance": text} for text in live.tests]
    return {kind: rows for kind, rows in lacking.items() if rows}


def print_lacking(lacking: Lacking) -> None:
    for kind, rows in lacking.items():
        say(f"The router keeps {kind} that the files lack: {len(rows):,}.")
        for each in rows[:_QUOTED]:
            say(f"  {each['domain']}: {each['utterance']}")
        if len(rows) > _QUOTED:
            say(f"  and {len(rows) - _QUOTED:,} more")
        say(_REMEDIES[kind])

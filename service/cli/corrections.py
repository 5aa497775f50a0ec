"""What feedback taught a live router, beside the files that its domains are kept in."""

from collections.abc import Iterable, Sequence
from typing import Any

from hotroute.model.schema.domain import OUT_OF_SCOPE
from hotroute.service.cli.output import say
from hotroute.service.cli.remote import progress_bar
from hotroute.service.client import Client, DomainDetail

_QUOTED = 50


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


def corrections_lacking(
    client: Client, bodies: Sequence[dict[str, Any]], prefix: str
) -> list[dict[str, str]]:
    """Of the files' domains, and of the learnt refusals unless the files are only one prefix's."""
    from hotroute.model.text.keys import masked_key

    given = {body["name"]: body.get("examples", []) for body in bodies}
    given = given if prefix else {OUT_OF_SCOPE: []} | given
    names = [each.name for each in client.domains() if each.name in given and each.example_count]
    lacking = []
    with progress_bar() as bar:
        for name in bar.track(names, description="reading corrections"):
            if taught := [each["utterance"] for each in _from(client.domain(name), "feedback")]:
                has = {masked_key(e if isinstance(e, str) else e["utterance"]) for e in given[name]}
                missing = (text for text in taught if masked_key(text) not in has)
                lacking += [{"domain": name, "utterance": text} for text in missing]
    return lacking


def print_corrections(lacking: Sequence[dict[str, str]]) -> None:
    if not lacking:
        return
    say(f"Corrections that the files lack: {len(lacking):,}. The router keeps them.")
    for each in lacking[:_QUOTED]:
        say(f"  {each['domain']}: {each['utterance']}")
    if len(lacking) > _QUOTED:
        say(f"  and {len(lacking) - _QUOTED:,} more")
    say("To add them to the files: hotroute export --corrections corrections.jsonl")

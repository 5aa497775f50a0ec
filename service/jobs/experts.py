"""Intents and slots: trained in the background lane, then installed in the ordered one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import safetensors.numpy
from pydantic import Field

from hotroute.model.devices import Runtime
from hotroute.model.encoders.base import Encoder, Progress, part_of
from hotroute.model.experts.sources import centre_of, shortlist
from hotroute.model.experts.training import Trained, train_expert
from hotroute.service.definitions import DomainDefinition
from hotroute.service.fields import excerpt
from hotroute.service.history import experts, notes, parts
from hotroute.service.history.loading import encoder_spec, fetch_each
from hotroute.service.history.manifest import Content
from hotroute.service.jobs.drafting import Draft
from hotroute.service.jobs.payloads import Payload
from hotroute.service.jobs.reports import describe_change, report
from hotroute.service.jobs.task import NewJob, Outcome, Task
from hotroute.service.jobs.workshop import Workshop
from hotroute.service.serving.experts import Experts

# A long job installs this many at a time, so a crash loses little and other jobs get a turn.
_DOMAINS_A_TURN = 8


class Teach(Payload):
    """An expert job's state, which goes back and forth between the lanes."""

    domains: list[str]
    findings: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """For the report, by domain."""
    encoder: str | None = None
    entries: dict[str, dict[str, str]] = Field(default_factory=dict)
    notes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """The parts and the notes of the domains that wait to be installed."""

    def job(self) -> NewJob:
        return NewJob("expert", "background", tuple(self.domains), self.to_bytes())


def with_expert_job(outcome: Outcome, content: Content, names: Iterable[str]) -> Outcome:
    """Follow a job with one for those of these domains whose experts are not up to date."""
    if not (outdated := experts.outdated(content, names)):
        return outcome
    job = Teach(domains=outdated).job()
    return replace(outcome, follow_ups=[job, *outcome.follow_ups], expert_job=job.id)


def train_experts(task: Task, workshop: Workshop) -> Outcome:
    state, live = Teach.from_bytes(task.payload), task.manifest.content
    outdated = experts.outdated(live, state.domains)
    if not outdated:
        return Outcome(report=_report(state, live))
    names, draft = outdated[:_DOMAINS_A_TURN], Draft(live, task.store)
    encoder = workshop.encoders.open(encoder_spec(live, draft.fetch))
    done, total = len(state.domains) - len(outdated), len(state.domains)
    progress = part_of(task.progress, done / total, (done + len(names)) / total)
    findings = teach(draft, names, encoder, workshop.encoders.runtime, progress)
    state = Teach(
        domains=state.domains,
        findings=state.findings | findings,
        encoder=live.base[parts.ENCODER],
        entries={name: dict(draft.domains[name]) for name in names},
        notes={name: draft.notes[name] for name in names},
    )
    keeps = {h for e in state.entries.values() for p, h in e.items() if experts.is_expert_part(p)}
    install = NewJob(
        "install_experts", "ordered", tuple(names), state.to_bytes(), (), tuple(sorted(keeps))
    )
    return Outcome(blobs=list(draft.blobs.values()), follow_ups=[replace(install, continues=True)])


def install_experts(task: Task, _: Workshop) -> Outcome:
    """An expert whose examples or encoder changed meanwhile is dropped, and trained again."""
    state, live = Teach.from_bytes(task.payload), task.manifest.content
    names = [
        name
        for name in experts.outdated(live, state.entries)
        if live.base[parts.ENCODER] == state.encoder
        and live.notes[name][experts.ANNOTATIONS] == state.notes[name][experts.ANNOTATIONS]
    ]
    draft = Draft(live, task.store)
    for name in names:
        draft.take_expert(name, state.entries[name], state.notes[name])
    Experts().followed_by(Content(domains={n: draft.domains[n] for n in names}), draft.fetch)
    dropped = state.entries.keys() - names
    findings = {name: found for name, found in state.findings.items() if name not in dropped}
    state, content = Teach(domains=state.domains, findings=findings), draft.content()
    goes_on = experts.outdated(content, state.domains)
    return Outcome(
        content,
        change=describe_change(task, names) | {"kind": "expert"},
        report=_report(state, content),
        follow_ups=[replace(state.job(), continues=True)] if goes_on else (),
    )


def teach(
    draft: Draft, names: Sequence[str], encoder: Encoder, runtime: Runtime, progress: Progress
) -> dict[str, dict[str, Any]]:
    """Give each domain of the draft its expert, which those after it may attend to."""
    stored = {n: e[experts.CENTRE] for n, e in draft.domains.items() if experts.CENTRE in e}
    blobs = zip(stored, fetch_each(draft.fetch, list(stored.values())), strict=True)
    centres = {name: safetensors.numpy.load(blob)["centre"] for name, blob in blobs}
    findings = {}
    for i, name in enumerate(names):
        (definition,) = draft.fetch([draft.domains[name][parts.DEFINITION]])
        domain = DomainDefinition.from_bytes(definition).to_domain()
        centres[name] = centre_of(domain, encoder)
        # Its own former expert saw its held-out rows, and a private domain must not be explained.
        others = {n: c for n, c in centres.items() if n != name and _is_public(draft.notes[n])}
        nearest = (draft.domains[n][experts.PLAIN] for n in shortlist(centres[name], others))
        share = part_of(progress, i / len(names), (i + 1) / len(names))
        trained = train_expert(domain, encoder, draft.fetch(nearest), runtime, share)
        entry = draft.keep(
            {
                experts.PLAIN: trained.plain,
                experts.ATTENDING: trained.attending,
                experts.CENTRE: safetensors.numpy.save({"centre": centres[name]}),
            }
        )
        entry |= {f"{experts.SOURCE}{k}": source for k, source in enumerate(trained.sources)}
        note = experts.expert_note(draft.notes[name][experts.ANNOTATIONS], trained.held_out)
        draft.take_expert(name, entry, {experts.EXPERT: note})
        findings[name] = _findings(trained)
    return findings


def _is_public(note: dict[str, Any]) -> bool:
    return note["availability"] in ("open", "always")


def _findings(trained: Trained) -> dict[str, Any]:
    attends_to = trained.expert().attends_to
    return {"attends_to": attends_to, "attention": trained.reason, "warnings": trained.warnings}


def _report(state: Teach, content: Content) -> dict[str, Any]:
    found, warnings = [], []
    for name in state.domains:
        note, extra = content.notes.get(name, {}), dict(state.findings.get(name, {}))
        if note.get(experts.ANNOTATIONS) is None:
            warnings.append(f"{excerpt(name)} no longer has intents or slots to learn.")
        elif not experts.outdated(content, [name]):
            warnings += [f"{excerpt(name)}: {warning}" for warning in extra.pop("warnings", ())]
            standing = notes.standing(note)
            routing = {"accuracy": standing.accuracy, "accuracy_samples": standing.samples}
            found.append(
                {"name": name, **routing, **experts.figures(experts.held_out(note)), **extra}
            )
    return report(None, [], warnings) | {"domains": found}

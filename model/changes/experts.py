"""Training domains' experts, and installing them over whatever changed meanwhile."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import safetensors.numpy

from hotroute.model.changes.kinds import Findings, InstallExperts, Report, TrainExperts, accuracies
from hotroute.model.changes.training import Trainer
from hotroute.model.encoders.base import part_of
from hotroute.model.experts.sources import centre_of, shortlist
from hotroute.model.experts.training import train_expert
from hotroute.model.experts.weights import without_values
from hotroute.model.runtime.blobs import Blob
from hotroute.model.schema.fields import excerpt
from hotroute.model.state.parts import ENCODER
from hotroute.model.state.state import DomainExpert, State

# So many are installed at a time, so that a crash loses little and other changes get a turn.
_DOMAINS_A_TURN = 8


def experts_due(state: State, names: Iterable[str]) -> list[TrainExperts]:
    outdated = state.outdated_experts(names)
    return [TrainExperts(outdated)] if outdated else []


def train_experts(live: State, change: TrainExperts, trainer: Trainer) -> tuple[State, Report]:
    if not (outdated := live.outdated_experts(change.domains)):
        return live, _report(live, change.domains, change.findings)
    names, total = outdated[:_DOMAINS_A_TURN], len(change.domains)
    done = total - len(outdated)
    progress = part_of(trainer.progress, done / total, (done + len(names)) / total)
    new, findings = with_trained_experts(live, names, replace(trainer, progress=progress))
    trained = State(domains={name: new.domains[name] for name in names})
    encoder = live.base[ENCODER].hash
    step = InstallExperts(change.domains, change.findings | findings, encoder, trained)
    return live, Report(next_step=step)


def install_experts(live: State, change: InstallExperts, _: Trainer) -> tuple[State, Report]:
    """An expert whose examples or encoder changed meanwhile is dropped, and trained again."""
    trained = change.trained.experts
    current = {
        name: trained[name]
        for name in live.outdated_experts(trained)
        if live.base[ENCODER].hash == change.encoder
        and live.domains[name].annotations == trained[name].annotations
    }
    new, dropped = live.with_experts(current), trained.keys() - current.keys()
    findings = {name: found for name, found in change.findings.items() if name not in dropped}
    step = TrainExperts(change.domains, findings) if new.outdated_experts(change.domains) else None
    report = _report(new, change.domains, findings)
    return new, replace(report, changed=list(current), next_step=step)


def with_trained_experts(
    state: State, names: Sequence[str], trainer: Trainer
) -> tuple[State, Findings]:
    """Each new expert may attend to those that were trained before it."""
    assert state.model
    encoder, experts, findings = state.model.encoder, dict(state.experts), {}
    centres = {n: safetensors.numpy.load(e.centre.read())["centre"] for n, e in experts.items()}
    public = {n for n, d in state.domains.items() if d.availability in ("open", "always")}
    for i, name in enumerate(names):
        domain = state.domains[name].read(types=False)
        annotations = state.domains[name].annotations or ""
        centres[name] = centre_of(domain, encoder)
        # Leave out its own former expert, which saw its held-out rows, and private domains.
        others = {n: centre for n, centre in centres.items() if n != name and n in public}
        nearest = [
            without_values(experts[n].plain.read()) for n in shortlist(centres[name], others)
        ]
        progress = part_of(trainer.progress, i / len(names), (i + 1) / len(names))
        trained = train_expert(domain, encoder, nearest, trainer.encoders.runtime, progress)
        experts[name] = DomainExpert(
            Blob.of(trained.plain),
            Blob.of(trained.attending) if trained.attending else None,
            tuple(map(Blob.of, trained.sources.values())),
            Blob.of(safetensors.numpy.save({"centre": centres[name]})),
            annotations,
            trained.held_out,
        )
        findings[name] = {
            "attends_to": experts[name].network.attends_to,
            "attention": trained.reason,
            "warnings": trained.warnings,
        }
    return state.with_experts({name: experts[name] for name in names}), findings


def _report(state: State, names: Sequence[str], findings: Findings) -> Report:
    domains, warnings = [], []
    for name in names:
        found = dict(findings.get(name, {}))
        if name not in state.domains or state.domains[name].annotations is None:
            warnings.append(f"{excerpt(name)} no longer has intents or slots to learn.")
        elif not state.outdated_experts([name]):
            warnings += [f"{excerpt(name)}: {warning}" for warning in found.pop("warnings", ())]
            (routing,) = accuracies(state, [name])
            domains.append(routing | state.experts[name].held_out.figures() | found)
    return Report(domains, warnings)

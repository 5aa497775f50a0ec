"""A rebuild: train everything again in the background lane, then install it in the ordered one."""

from dataclasses import replace

from hotroute.model.domains import Domain
from hotroute.model.encoders.base import BILSTM, Encoder, EncoderSpec, Progress, part_of
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import SERVED
from hotroute.model.routing.stored import unpack_base
from hotroute.service.errors import Conflict
from hotroute.service.history import experts, parts
from hotroute.service.history.loading import encoder_spec, stored_vectors
from hotroute.service.history.manifest import Content
from hotroute.service.jobs.drafting import Draft
from hotroute.service.jobs.experts import teach, with_expert_job
from hotroute.service.jobs.payloads import Install, Rebuild
from hotroute.service.jobs.reports import describe_change, report
from hotroute.service.jobs.task import Lane, NewJob, Outcome, Task
from hotroute.service.jobs.workshop import Workshop
from hotroute.service.jobs.writing import rebuild_if_doubled

_TOLERANCE = 0.01  # Of the probes. Two trainings differ by about this much for no reason.


def rebuild(task: Task, workshop: Workshop) -> Outcome:
    asked, live = Rebuild.from_bytes(task.payload), task.manifest.content
    if not live.domains:
        raise Conflict("There is nothing to rebuild. Register a domain first.", code="no_domains")
    fetch = task.store.get_blobs
    domains = [d.to_domain() for d in workshop.definitions(live.domains.values())]
    current = encoder_spec(live, fetch)
    encoder = _encoder(asked, current, domains, workshop, part_of(task.progress, 0, 0.4))
    same = encoder.spec.fingerprint == current.fingerprint
    known = stored_vectors(live.domains.values(), fetch) if same else {}
    taught = encode_domains(domains, encoder, known, part_of(task.progress, 0.4, 0.7))
    recipe = SERVED[asked.recipe or unpack_base(*fetch([live.base[parts.SERVED]])).recipe.name]
    model = Model.fit(encoder, recipe, taught, workshop.device, part_of(task.progress, 0.7, 0.98))

    draft = Draft(live, task.store)
    draft.learn(model, None, taught)
    for name in live.domains:
        draft.take_expert(name, {}, {})
    result = Install(rebuild=asked, started_from=dict(live.base), content={})
    return _go_on("install", "ordered", result, draft)


def rebuild_experts(task: Task, workshop: Workshop) -> Outcome:
    """An expert reads its encoder's states, so another encoder needs them all trained again."""
    result = Install.from_bytes(task.payload)
    rebuilt = Content(**result.content)
    draft, names = Draft(rebuilt, task.store), experts.outdated(rebuilt, rebuilt.domains)
    encoder = workshop.encoders.open(encoder_spec(rebuilt, draft.fetch))
    teach(draft, names, encoder, workshop.encoders.runtime, part_of(task.progress, 0.98, 1))
    return _go_on("install", "ordered", result, draft)


def _go_on(kind: str, lane: Lane, result: Install, draft: Draft) -> Outcome:
    content = draft.content()
    payload = result.model_copy(update={"content": vars(content)}).to_bytes()
    step = NewJob(kind, lane, (), payload, keeps=tuple(sorted(content.blobs())), continues=True)
    return Outcome(blobs=list(draft.blobs.values()), follow_ups=[step])


def install(task: Task, workshop: Workshop) -> Outcome:
    """The domains that changed while the rebuild trained are learnt again on its base."""
    result, live = Install.from_bytes(task.payload), task.manifest.content
    automatic = result.rebuild.automatic
    if live.base != result.started_from:  # Another rebuild or a restore came first.
        if automatic:
            return Outcome(report=report(None, [], ["The base was replaced meanwhile."]))
        return Outcome(follow_ups=[replace(result.rebuild.job(), continues=True)])
    before = workshop.load(live)
    draft = _caught_up(Content(**result.content), task, workshop)
    with_experts = [name for name, entry in live.domains.items() if experts.PLAIN in entry]
    if draft.content().base[parts.ENCODER] == live.base[parts.ENCODER]:
        for name in with_experts:
            draft.take_expert(name, live.domains[name], live.notes[name])
    elif any(experts.PLAIN not in draft.domains[name] for name in with_experts):
        return _go_on("rebuild_experts", "background", result, draft)
    after = workshop.load(draft.content(), draft.fetch)
    assert before is not None and after is not None
    (old, total), (new, _) = _probes_right(before), _probes_right(after)
    warnings = []
    if new < old - max(1, _TOLERANCE * total):
        warnings = [f"Held-out accuracy falls from {old / total:.1%} to {new / total:.1%}."]
    findings = report(after, after.served.names, warnings)
    if warnings and automatic:
        message = f"{warnings[0]} So this rebuild was not installed; POST /rebuild installs one."
        return Outcome(report=findings, rejection=Conflict(message, code="regression"))
    outcome = Outcome(
        draft.content(),
        list(draft.blobs.values()),
        change=describe_change(task, []) | {"kind": "rebuild"},
        report=findings,
        follow_ups=rebuild_if_doubled(0, after) if automatic else (),
        checkpoint=True,
    )
    return with_expert_job(outcome, draft.content(), draft.domains)


def _probes_right(model: Model) -> tuple[int, int]:
    total = sum(standing.samples for standing in model.probe_scores.values())
    return total - sum(len(standing.misses) for standing in model.probe_scores.values()), total


def _encoder(
    asked: Rebuild,
    current: EncoderSpec,
    domains: list[Domain],
    workshop: Workshop,
    progress: Progress,
) -> Encoder:
    """A tuned encoder stays as it is unless the request speaks of it. A BiLSTM learns new words."""
    spec = EncoderSpec(asked.encoder) if asked.encoder else current
    if asked.tune is not None or spec.name == BILSTM:
        spec = EncoderSpec(spec.name, spec.revision)
    if asked.tune or spec.name == BILSTM:
        spec = train_encoder(spec, domains, workshop.encoders.runtime, progress)
    return workshop.encoders.open(spec)


def _caught_up(rebuilt: Content, task: Task, workshop: Workshop) -> Draft:
    live, draft = task.manifest.content, Draft(rebuilt, task.store)
    model = workshop.load(rebuilt)
    assert model is not None
    changed = [
        entry
        for name, entry in live.domains.items()
        if entry[parts.DEFINITION] != rebuilt.domains.get(name, {}).get(parts.DEFINITION)
    ]
    definitions = workshop.definitions(changed)
    deleted = [name for name in rebuilt.domains if name not in live.domains]
    same = live.base[parts.ENCODER] == rebuilt.base[parts.ENCODER]
    known = stored_vectors(changed, task.store.get_blobs) if same else {}
    progress = part_of(task.progress, 0.98, 1)
    taught = encode_domains([d.to_domain() for d in definitions], model.encoder, known, progress)
    draft.delete(deleted)
    for definition in definitions:
        draft.define(definition)
    draft.learn(model.revised(taught, deleted, workshop.device, progress), model, taught)
    return draft

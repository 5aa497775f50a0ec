"""The jobs that add, change and delete domains, or restore a version."""

from collections.abc import Sequence

from hotroute.model.domains import Domain
from hotroute.model.encoders.base import BILSTM, DEFAULT_ENCODER, Encoder, EncoderSpec, part_of
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import EncodedDomain, encode_domains
from hotroute.model.learning.gate import regressions
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import SERVED
from hotroute.service.history.loading import stored_vectors
from hotroute.service.history.log import History
from hotroute.service.jobs.drafting import Draft
from hotroute.service.jobs.experts import with_expert_job
from hotroute.service.jobs.payloads import Policy, Rebuild, Restore, Write
from hotroute.service.jobs.planning import Plan, plan_write
from hotroute.service.jobs.reports import describe_change, judge, overlap_warnings, report
from hotroute.service.jobs.task import NewJob, Outcome, Task
from hotroute.service.jobs.workshop import Workshop


def write_domains(task: Task, workshop: Workshop) -> Outcome:
    """Plan, train, check. Requests see nothing of it before the runner commits the outcome."""
    write, content = Write.from_bytes(task.payload), task.manifest.content
    plan = plan_write(write, content, workshop)
    before = workshop.load(content)
    if not plan.define and not plan.delete:
        # Sending a domain again is the way to retry an expert whose job failed or was cancelled.
        names = [definition.name for definition in write.put]
        outcome = Outcome(report=report(before, names, plan.warnings))
        return with_expert_job(outcome, content, () if write.dry_run else names)
    after, taught = _train(task, workshop, write.policy, plan, before)

    losses = regressions(before, after, taught) if before else []
    rejection, allowed = judge(losses, write, after)
    overlaps = overlap_warnings(after, [lessons.name for lessons in taught])
    names = [definition.name for definition in write.put or plan.define]
    findings = report(after, names, [*plan.warnings, *allowed, *overlaps], losses)
    if rejection or write.dry_run:
        return Outcome(report=findings, rejection=rejection)

    draft = Draft(content, task.store)
    draft.delete(plan.delete)
    for definition in plan.define:
        draft.define(definition)
    draft.learn(after, before, taught)
    workshop.load(draft.content(), draft.fetch)
    automatic = write.policy.auto_rebuild and not workshop.settings.no_auto_rebuild
    defined = [definition.name for definition in plan.define]
    outcome = Outcome(
        draft.content(),
        list(draft.blobs.values()),
        change=describe_change(task, defined + plan.delete),
        report=findings,
        follow_ups=rebuild_if_doubled(len(content.domains), after) if automatic else (),
    )
    return with_expert_job(outcome, draft.content(), defined)


def restore_version(task: Task, workshop: Workshop) -> Outcome:
    version = Restore.from_bytes(task.payload).version
    content = History(task.store).at(version).content
    workshop.load(content)
    change = describe_change(task, []) | {"restored": version}
    outcome = Outcome(content, change=change, report=report(None, []), checkpoint=True)
    return with_expert_job(outcome, content, content.domains)


def rebuild_if_doubled(count_before: int, after: Model) -> list[NewJob]:
    """At twice the base's domains, at four times and so on: a rejected rebuild is not retried."""
    trained_on = after.served.base.domains
    before, now = (max(1, n // trained_on) for n in (count_before, len(after.served.names)))
    return [Rebuild(automatic=True).job()] if now.bit_length() > before.bit_length() else []


def _train(
    task: Task, workshop: Workshop, policy: Policy, plan: Plan, before: Model | None
) -> tuple[Model, list[EncodedDomain]]:
    encoding, training = part_of(task.progress, 0, 0.6), part_of(task.progress, 0.6, 1)
    if before is None:
        encoder = _first_encoder(task, workshop, policy, plan.teach)
        recipe = SERVED[policy.recipe or workshop.settings.recipe or "default"]
        taught = encode_domains(plan.teach, encoder, progress=encoding)
        return Model.fit(encoder, recipe, taught, workshop.device, training), taught
    entries = task.manifest.content.domains
    known = stored_vectors(
        (entries[d.name] for d in plan.teach if d.name in entries), task.store.get_blobs
    )
    taught = encode_domains(plan.teach, before.encoder, known, encoding)
    return before.revised(taught, plan.delete, workshop.device, training), taught


def _first_encoder(
    task: Task, workshop: Workshop, policy: Policy, domains: Sequence[Domain]
) -> Encoder:
    spec = EncoderSpec(policy.encoder or workshop.settings.encoder or DEFAULT_ENCODER)
    if spec.name == BILSTM:
        progress = part_of(task.progress, 0, 0.5)
        spec = train_encoder(spec, domains, workshop.encoders.runtime, progress)
    return workshop.encoders.open(spec)

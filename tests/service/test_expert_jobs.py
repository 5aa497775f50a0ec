"""Experts through the queue, one step at a time, so that each race is run on purpose."""

import shutil

import pytest

from hotroute.model.changes import experts as expert_jobs
from hotroute.model.changes.kinds import Patch, Rebuild, Write
from hotroute.model.encoders.base import DEFAULT_ENCODER, EncoderSpec
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.experts import head, training
from hotroute.model.experts.score import Score
from hotroute.model.schema.domain import Domain
from hotroute.service.jobs.payloads import rebuild_job, restore_job, write_job
from hotroute.service.store import open_store
from hotroute.service.worker.cleanup import Retention, clean_up
from tests.model.experts.corpus import generate
from tests.service.stepping import POLICY, Service
from tests.stores import backup, restore


def definition(name, **changes):
    rows = [row.replaced(**changes) for row in generate(name, 30).examples]
    return Domain(name=name, examples=rows)


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.setattr(head, "_STEPS", (30, 30))
    with Service.on(tmp_path) as service:
        yield service


@pytest.fixture
def attending(service, monkeypatch):
    """Flights attends to weather, whatever its held-out rows would say."""
    monkeypatch.setattr(training, "measure", lambda e, *_: Score(9, len(e.attends_to)))
    service.write(definition("weather"), definition("flights"))
    service.settle()
    assert service.attended() == [{"domain": "weather", "weight": 1.0}]
    return service


@pytest.fixture
def other_encoder(tmp_path):
    folder = tmp_path / "encoder"
    shutil.copytree(open_checkpoint(EncoderSpec(DEFAULT_ENCODER)).folder, folder)
    with (folder / "config.json").open("a") as config:
        config.write("\n")  # Another fingerprint, without another download.
    return str(folder)


def test_a_domain_routes_at_once_and_has_slots_when_its_expert_job_ends(service):
    job = service.write(definition("flights"))
    assert service.ask() == {"domain": "flights", "intent": None, "slots": []}
    assert service.write(definition("weather", intent=None, slots=None)).expert_job is None
    service.settle()
    answer, ended = service.ask(), service.jobs.get(job.expert_job)
    assert answer["intent"]["name"] == "cancel"
    (slot,) = answer["slots"]
    assert slot.pop("confidence") > 0.5
    assert slot == {"name": "city", "value": "Lima", "start": 20, "end": 24}
    assert (ended.status, ended.model_version) == ("succeeded", 3)
    (found,) = ended.report["domains"]
    assert found["intent_samples"] == 6 and found["slot_f1"] > 0.5
    assert found["attention"] == "There is no other expert to attend to."


def test_an_expert_of_examples_that_changed_meanwhile_is_never_installed(service):
    first = service.write(definition("flights"))
    changed = Write(policy=POLICY, put=[definition("flights", intent="other")], replace=True)
    service.submit(write_job("replace", changed))
    for lane in ("background", "ordered", "ordered"):
        assert service.step(lane)
    assert service.ask()["intent"] is None
    assert not service.jobs.get(first.expert_job).ended
    service.settle()
    assert service.ask()["intent"]["name"] == "other"
    assert service.jobs.get(first.expert_job).status == "succeeded"


def test_a_domain_deleted_while_its_expert_trains_stays_deleted(service):
    job = service.write(definition("flights"))
    service.submit(write_job("delete", Write(policy=POLICY, delete=["flights"])))
    service.step("background")
    service.settle()
    assert not service.served().manifest.content.domains
    assert "no longer" in service.jobs.get(job.expert_job).report["warnings"][0]


def test_an_expert_answers_through_edits_and_leaves_with_the_annotations(service):
    service.write(definition("flights"))
    service.settle()
    before = service.ask()
    assert service.write(patch=Patch(name="flights", add_examples=["fly"])).expert_job is None
    assert service.write(definition("flights", intent="other")).expert_job
    assert service.ask() == before
    service.write(definition("flights", intent=None, slots=None))
    assert service.ask() == {"domain": "flights", "intent": None, "slots": []}


def test_a_source_outlives_its_domain_clean_up_and_a_backup(attending, tmp_path):
    before = attending.ask()
    attending.write(definition("weather", intent="other"))
    attending.settle()
    attending.write(delete=["weather"])
    attending.submit(rebuild_job(Rebuild()))
    attending.settle()
    assert clean_up(attending.store, Retention(1, 0, 0, 0, grace_seconds=0)).blobs
    assert attending.ask() == before
    backup(attending.store, tmp_path / "backup")
    with open_store(None, tmp_path / "second") as store:
        restore(tmp_path / "backup", store)
        assert Service(store).ask() == before


def test_a_domain_made_private_is_not_named_as_a_source(attending):
    attending.write(patch=Patch(name="weather", availability="enabled_only"))
    assert attending.attended() == []
    assert attending.attended("weather")


def test_restoring_a_version_from_before_its_expert_trains_one(service):
    service.write(definition("flights"))
    service.settle()
    job = service.submit(restore_job(1))
    service.settle()
    assert service.jobs.get(job).expert_job
    assert service.ask()["slots"]


def test_a_large_batch_is_installed_in_turns_under_one_job(service, monkeypatch):
    monkeypatch.setattr(expert_jobs, "_DOMAINS_A_TURN", 1)
    job = service.write(definition("flights"), definition("weather"))
    service.step("background")
    service.step("ordered")
    assert service.ask()["slots"] and not service.jobs.get(job.expert_job).ended
    service.settle()
    found = service.jobs.get(job.expert_job).report["domains"]
    assert [(d["name"], "attention" in d) for d in found] == [("flights", True), ("weather", True)]


@pytest.mark.parametrize("changes_encoder", [False, True])
def test_a_rebuild_loses_no_expert_even_one_that_went_live_meanwhile(
    service, other_encoder, changes_encoder
):
    service.write(definition("weather"))
    service.settle()
    job = service.submit(rebuild_job(Rebuild(encoder=other_encoder if changes_encoder else None)))
    service.submit(write_job("add", Write(policy=POLICY, put=[definition("flights")], force=True)))
    held = service.lease("background", "held")
    service.step("ordered")
    service.step("background")
    service.step("ordered")
    assert service.ask()["slots"]
    service.run(held)
    while not service.jobs.get(job).ended:
        assert service.step("ordered") or service.step("background")
    served = service.served()
    assert (served.state.model.encoder.spec.name == other_encoder) == changes_encoder
    readers = {name: e.network.header.encoder for name, e in served.state.experts.items()}
    assert readers == dict.fromkeys(
        ("weather", "flights"), served.state.model.encoder.spec.fingerprint
    )

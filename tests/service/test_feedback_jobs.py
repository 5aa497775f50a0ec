"""Feedback jobs that wait in a row become one version, and each still ends."""

import pytest

from hotroute.model.changes.kinds import Correct, Correction, Write
from hotroute.model.errors import InputError
from hotroute.service.history.log import History
from hotroute.service.jobs.payloads import feedback_job, write_job
from hotroute.service.worker.commit import CommitRefused
from tests.model.building import a_domain
from tests.service.stepping import POLICY, Service
from tests.utterances import LAUNDRY, PLANTS, RIDES


@pytest.fixture
def service(tmp_path):
    with Service.on(tmp_path) as service:
        service.write(a_domain("laundry", LAUNDRY), a_domain("plants", PLANTS))
        yield service


def teach(service, utterance, domain):
    item = Correction(utterance=utterance, domain=domain, learn=True)
    change = Correct(policy=POLICY, items=[item])
    return service.submit(feedback_job(change, [domain or "out_of_scope"]))


def test_queued_corrections_merge_up_to_a_job_of_another_kind(service):
    first = [teach(service, f"soak load {n}", "laundry") for n in range(30)]
    first += [teach(service, "spin it", domain) for domain in ("plants", None, "plants")]
    add = service.submit(write_job("add", Write(policy=POLICY, put=[a_domain("rides", RIDES)])))
    last = teach(service, "rinse it", "laundry")
    service.settle()
    jobs = [service.jobs.get(each) for each in (*first, add, last)]
    assert {job.status for job in jobs} == {"succeeded"}
    assert [job.model_version for job in jobs] == [2] * 33 + [3, 4]
    assert [each["name"] for each in jobs[30].report["domains"]] == ["plants"]
    assert service.jobs.stats().counts["feedback", "succeeded"] == 34
    assert service.ask("spin it")["domain"] == "plants"


def test_a_correction_that_fails_does_not_take_the_others_with_it(service):
    good = [teach(service, f"soak load {n}", "laundry") for n in range(3)]
    teach(service, "call a cab", "deleted meanwhile")
    while service.store.queue().lanes["ordered"][0] in good:
        service.step("ordered")
    assert {service.jobs.get(each).status for each in good} == {"succeeded"}
    with pytest.raises(InputError, match="deleted meanwhile"):
        service.step("ordered")


def test_a_correction_that_is_cancelled_while_it_is_merged_is_not_learnt(service, monkeypatch):
    teach(service, "soak it", "laundry")
    second, attempt = teach(service, "zap", "plants"), service.lease("ordered")
    monkeypatch.setattr(attempt, "progress", lambda _: service.jobs.cancel(second))
    with pytest.raises(CommitRefused):
        service.run(attempt)
    assert [job.id for job in attempt.merged] == [second]
    service.store.release(attempt.lease)
    service.step("ordered")
    domains = service.served().state.domains
    assert [domains[name].example_count for name in domains] == [len(LAUNDRY) + 1, len(PLANTS)]


def test_a_large_domains_corrections_are_stored_apart_and_read_with_it(service):
    parcels = a_domain("parcels", [f"track parcel number {n} for me" for n in range(200)])
    service.write(parcels)
    before = History(service.store).latest().content
    teach(service, "has my box left", "parcels")
    service.settle()
    new = History(service.store).latest().content.blobs() - before.blobs()
    assert sum(map(len, service.store.get_blobs(new))) < 3000
    assert service.ask("has my box left")["domain"] == "parcels"
    assert len(service.served().state.domains["parcels"].read().examples) == 201
    service.write(parcels)  # The same request as before, which must not count as a repeat.
    state = service.served().state
    assert len(state.domains["parcels"].read().examples) == 200 and not state.model.memory.domains

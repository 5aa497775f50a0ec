"""The first stage trains in the background, while other jobs change the model."""

import pytest

from hotroute.model.changes.kinds import Rebuild
from hotroute.service.jobs.payloads import first_stage_job, rebuild_job, restore_job
from tests.model.building import a_domain
from tests.service.stepping import Service
from tests.utterances import LAUNDRY, PARCELS, PLANTS, RIDES


@pytest.fixture
def service(tmp_path):
    with Service.on(tmp_path) as service:
        service.write(a_domain("rides", RIDES), a_domain("plants", PLANTS), a_domain("x", LAUNDRY))
        yield service


def rows_of(service):
    stage = service.served().state.model.first
    return stage and {name: row.keys.tolist() for name, row in stage.served.rows.items()}


def test_it_catches_up_with_what_changed_while_it_trained(service):
    job = service.submit(first_stage_job())
    held = service.lease("background", "own")
    service.write(a_domain("parcels", PARCELS), a_domain("rides", RIDES[:6]), delete=["x"])
    before = service.served()
    service.run(held)
    service.settle()
    assert service.jobs.get(job).status == "succeeded"
    assert rows_of(service) == {
        n: r.keys.tolist() for n, r in before.state.model.served.rows.items()
    }
    for name, entry in before.manifest.content.domains.items():
        assert entry.items() < service.served().manifest.content.domains[name].items()


def test_an_add_is_one_version_for_both_stages(service):
    service.submit(first_stage_job())
    service.settle()
    version = service.served().version
    assert service.write(a_domain("parcels", PARCELS)).model_version == version + 1
    assert "parcels" in rows_of(service)
    service.submit(restore_job(1))
    service.settle()
    assert rows_of(service) is None


@pytest.mark.parametrize("dropped", [False, True])
def test_a_rebuild_trains_it_again_or_drops_it(service, dropped):
    service.submit(first_stage_job())
    service.settle()
    service.write(a_domain("parcels", PARCELS))
    service.submit(rebuild_job(Rebuild(drop_first_stage=dropped)))
    service.step("background")
    service.write(a_domain("rides", RIDES[:6]))
    service.settle()
    served = service.served()
    assert ("first" in served.manifest.content.base) is not dropped
    assert dropped or (
        served.state.model.first.served.base.domains,
        len(rows_of(service)["rides"]),
    ) == (4, 6)

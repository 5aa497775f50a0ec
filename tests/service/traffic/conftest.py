import pytest

from tests.processes import Service
from tests.stores import backend, shared_redis, store

__all__ = ["backend", "shared_redis", "store"]

ADMIN, USER = "admin-s3cret", "user-s3cret"


@pytest.fixture(scope="package")
def _logging_replica(shared_service):
    settings = {"admin_key": ADMIN, "api_key": USER, "traffic_days": 1, "no_auto_rebuild": True}
    with Service("--no-worker", redis_url=shared_service.settings["redis_url"], **settings) as own:
        yield own


@pytest.fixture
def logged(_logging_replica, demo):
    """A second replica of the demo, with the log on. `demo` itself has it off."""
    newest = demo.get("/readyz")["model_version"]
    _logging_replica.classify("hello", min_version=newest, log=False)
    yield _logging_replica
    _logging_replica.http.delete("/traffic").raise_for_status()

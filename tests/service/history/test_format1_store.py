"""The files in format1/ were written by the first release. Never write them again."""

import shutil
from pathlib import Path

from hotroute.service.history.log import History
from hotroute.service.jobs.queue import Jobs
from hotroute.service.store import open_store
from tests.redis_server import RedisServer
from tests.stores import ended, put, restore, texts_of, working

FILES = Path(__file__).parent / "format1"


def assert_versions(store):
    history = History(store)
    assert [line["version"] for line in history.versions()] == [4, 3, 2]
    assert list(texts_of(store, history.at(2))) == ["weather", "alarm"]
    texts = [("alarm", "wake"), ("weather", "rain"), ("taxi", "ride")]
    assert list(texts_of(store).items()) == texts
    content = history.latest().content
    assert (content.notes, content.shared) == ({"alarm": [1]}, {"cut": 0.29})


def assert_jobs(store):
    jobs = Jobs(store)
    assert jobs.submit(put(taxi="ride"), History(store).latest()).id == "done"
    with working(store):
        assert ended(jobs, jobs.get("waiting")).model_version == 5
    assert jobs.stats().counts == {("put", "succeeded"): 2}


def test_a_first_release_backup_still_restores(store):
    restore(FILES / "backup.zip", store)
    assert_versions(store)


def test_a_first_release_sqlite_store_still_opens(tmp_path):
    shutil.copy(FILES / "hotroute.db", tmp_path)
    with open_store(None, tmp_path) as store:
        assert_versions(store)
        assert_jobs(store)


def test_a_first_release_redis_store_still_opens(tmp_path):
    shutil.copy(FILES / "dump.rdb", tmp_path)
    server = RedisServer(tmp_path, "--appendonly", "no")
    with server, open_store(server.url, tmp_path, may_lose_data=True) as store:
        assert_versions(store)
        assert_jobs(store)

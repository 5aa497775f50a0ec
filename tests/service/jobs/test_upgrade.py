"""An older release stops at a store whose stamp is above its own format."""

import sqlite3
from contextlib import closing

import pytest
import redis

from hotroute.model.changes.kinds import Correct, Policy, Write
from hotroute.model.state.content import FORMAT
from hotroute.service.history import records
from hotroute.service.history.backup import backup, restore
from hotroute.service.history.manifest import EMPTY
from hotroute.service.history.retention import cut_log
from hotroute.service.jobs.payloads import feedback_job, write_job
from hotroute.service.jobs.queue import Jobs
from hotroute.service.store import open_store
from hotroute.service.store.redis.scripts import PREFIX
from hotroute.service.traffic.traffic_log import TrafficLog
from hotroute.service.worker.review import request_review
from tests.stores import apply_texts, ended, put, working, write


def stamp(backend):
    if backend.url:
        with redis.Redis.from_url(backend.url) as client:
            return int(client.hget(PREFIX + "meta", "format"))
    with closing(sqlite3.connect(backend.folder / "hotroute.db")) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


@pytest.fixture
def old_store(store, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "FORMAT", 4)
        write(store, weather="rain")
        write(store, taxi="ride")
    return store


def submit(job):
    return lambda store: Jobs(store).submit(job, EMPTY)


@pytest.mark.parametrize(
    "action",
    [
        submit(feedback_job(Correct(policy=Policy(), items=[]), [])),
        submit(write_job("batch", Write(policy=Policy(), merge="append"))),
        lambda store: request_review(Jobs(store), TrafficLog(store), 0, EMPTY),
        lambda store: cut_log(store, 1, 0, 2),
    ],
    ids=["feedback", "import", "review", "a checkpoint of clean-up"],
)
def test_an_old_worker_is_locked_out_by_what_it_cannot_read(backend, old_store, action):
    assert stamp(backend) == 1
    action(old_store)
    assert stamp(backend) == FORMAT


def test_a_new_worker_locks_old_ones_out_before_it_makes_a_version(backend, old_store):
    stamps = []
    with working(old_store, lambda task: stamps.append(stamp(backend)) or apply_texts(task)):
        ended(Jobs(old_store), submit(put(alarm="wake"))(old_store))
    assert stamps == [FORMAT]


def test_a_restored_backup_locks_old_workers_out(backend, store, tmp_path):
    with open_store(None, tmp_path / "source") as source:
        write(source, weather="rain")
        backup(source, tmp_path / "backup")
    restore(tmp_path / "backup", store)
    assert stamp(backend) == FORMAT

"""Both real stores as fixtures, and a toy handler that stands where the model would."""

import json
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from hotroute.service.history.backup import Archive, check, fill, new_archive, write_store
from hotroute.service.history.log import History, prepare_commit
from hotroute.service.jobs.job import JobRecord
from hotroute.service.store import blob_hash, open_store
from hotroute.service.store.base import Transaction
from hotroute.service.worker.scheduler import run_worker
from tests.redis_server import RedisServer


class Backend:
    """Where a store lives. Each `open` is like another process."""

    def __init__(self, url, folder, stack):
        self.url, self.folder, self._stack = url, folder, stack

    def open(self):
        return self._stack.enter_context(open_store(self.url, self.folder))


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), "--appendfsync", "no") as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def backend(request, tmp_path):
    url = None
    if request.param == "redis":
        server = request.getfixturevalue("shared_redis")
        server.flush()
        url = server.url
    with ExitStack() as stack:
        yield Backend(url, tmp_path / "store", stack)
    (tmp_path / "store" / "hotroute.reserve").unlink(missing_ok=True)


@pytest.fixture
def store(backend):
    return backend.open()


def backup(store, path):
    """Of one router's versions, without its record."""
    with new_archive(path) as archive:
        return write_store(store, archive)


def restore(path, store):
    with Archive(path) as archive:
        return fill(store, check(archive))


def copy_store(redis_url, folder, target_url=None):
    """Through a backup, into another Redis or else into `folder`."""
    with open_store(redis_url, folder) as source:
        backup(source, folder / "backup")
    with open_store(target_url, folder) as target:
        restore(folder / "backup", target)


def eventually(condition, seconds=30, every=0.005):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(every)
    return value


def ended(jobs, job):
    return eventually(lambda: (now := jobs.get(job.id)).ended and now)


def edited(content, texts):
    """Set each domain's definition to a text, or delete the domain for None."""
    domains = dict(content.domains)
    for name, text in texts.items():
        if text is None:
            del domains[name]
        else:
            domains[name] = {"definition": blob_hash(text.encode())}
    blobs = [text.encode() for text in texts.values() if text is not None]
    return replace(content, domains=domains), blobs


def commit(store, content, blobs=(), checkpoint=False):
    """Write a version with no job."""
    history = History(store)
    parent = history.latest()
    draft = prepare_commit(parent, content, {"kind": "test"}, checkpoint)
    store.put_blobs([*blobs, *draft.blobs])
    change = Transaction(if_digest=parent.digest, needs=sorted(draft.needs), entries=[draft.entry])
    assert store.apply(change)
    return history.latest(parent)


def write(store, **texts):
    return commit(store, *edited(History(store).latest().content, texts))


def texts_of(store, manifest=None):
    domains = (manifest or History(store).latest()).content.domains
    blobs = store.get_blobs(parts["definition"] for parts in domains.values())
    return {name: blob.decode() for name, blob in zip(domains, blobs, strict=True)}


def texts_job(kind, lane, texts, **fields):
    payload, frees_space = json.dumps(texts).encode(), not any(texts.values())
    return JobRecord.new(kind, lane, payload, list(texts), frees_space=frees_space, **fields)


def put(**texts):
    return texts_job("put", "ordered", texts)


def add(**texts):
    return texts_job("add", "ordered", texts, creates=list(texts))


def background(kind="rebuild", **fields):
    return JobRecord.new(kind, "background", uuid.uuid4().bytes, **fields)


def stage_texts(attempt, **texts):
    attempt.stage(*edited(attempt.parent.content, texts), {"job": attempt.job.id})


def apply_texts(attempt):
    texts = json.loads(attempt.job.payload)
    stage_texts(attempt, **texts)
    attempt.commit({"texts": texts}, repeatable=True)


@contextmanager
def working(store, handler=apply_texts, **options):
    stop = threading.Event()
    arguments = (store, lambda *_: handler, "cpu", stop)
    thread = threading.Thread(target=run_worker, args=arguments, kwargs=options)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()

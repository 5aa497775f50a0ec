"""`POST /files` reads in a child process."""

import asyncio
import os
import subprocess
import sys

import pytest

from hotroute.service import child
from hotroute.service.errors import TooLarge, Unavailable
from hotroute.service.formats import child as reader
from hotroute.service.http import children
from hotroute.service.settings import Settings
from tests.file_writers import parquet

LONG_TABLE = b"text,label\n" + b"".join(b"a,%d\n" % n for n in range(100)) * 9000
REQUEST = {"filename": "a.csv", "no_slots": False, "out_of_scope": []}


def test_the_childs_reply_and_its_refusal_reach_the_caller(demo):
    query = {"filename": "a: b.csv", "prefix": "x/", "out_of_scope": "no"}
    reply = demo.http.post("/files", params=query, content="text,label\nhé,no\nho,\n")
    assert reply.json() == {
        "domains": [{"name": "x/no", "examples": ["hé"], "availability": "never"}],
        "skipped": [{"reason": "rows without a label", "count": 1, "names": ["a: b.csv, line 3"]}],
        "warnings": [],
    }
    refused = demo.http.post("/files", params=query, content=b"text,label\n\xff")
    assert refused.status_code == 422
    assert refused.json()["error"]["message"].startswith("a: b.csv, line 2: this is not UTF-8")


def test_parquet_is_read_within_the_childs_caps_and_a_split_can_be_chosen(demo):
    data = parquet({"text": ["hi", "ho"], "label": ["a", "a"], "split": ["train", "test"]})
    reply = demo.http.post(
        "/files", params={"filename": "a.parquet", "split": "test"}, content=data
    )
    assert reply.json()["domains"] == [{"name": "a", "examples": ["ho"]}]


@pytest.fixture
def started(monkeypatch):
    """Each child that is started. None ends by itself."""
    started, popen = [], subprocess.Popen

    def spawn(_, **options):
        started.append(popen(["sleep", "600"], **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", spawn)
    return started


def read(pool, data):
    return pool.run(reader.__name__, REQUEST, data, Settings())


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


def test_few_children_run_at_once_and_none_outlives_its_request_or_the_service(started):
    async def scenario():
        pool = children.Children(stopping := asyncio.Event())
        reads = [asyncio.create_task(read(pool, bytes(1 << 20))) for _ in range(3)]
        await until(lambda: len(started) >= children.AT_ONCE)
        await asyncio.sleep(0.05)
        assert len(started) == children.AT_ONCE
        assert os.getpriority(os.PRIO_PROCESS, started[0].pid) == min(os.nice(0) + 10, 19)

        reads[0].cancel()
        await until(lambda: started[0].returncode == -9 and len(started) == 3)

        stopping.set()
        for each in reads[1:]:
            with pytest.raises(Unavailable, match="stopping"):
                await each
        await until(lambda: all(each.returncode == -9 for each in started))

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("cap", "value", "says"),
    [("MEMORY_BYTES", 80_000_000, "needs more memory"), ("CPU_SECONDS", 1, "takes over 1 s")],
)
def test_a_file_that_passes_the_childs_cap_is_refused(monkeypatch, cap, value, says):
    monkeypatch.setattr(child, cap, value)
    with pytest.raises(TooLarge, match=says):
        asyncio.run(read(children.Children(asyncio.Event()), LONG_TABLE))


def test_a_child_ends_when_its_parent_is_gone():
    given = child.request_line(REQUEST, len(LONG_TABLE), Settings()) + LONG_TABLE
    ended = subprocess.run(
        [sys.executable, "-m", reader.__name__], input=given, capture_output=True
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, b"", b"")


def test_a_child_imports_nothing_heavy():
    script = f"import sys, {reader.__name__}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "fastapi", "openpyxl", "pyarrow", "redis"} & set(loaded)

"""Stores and a backup that release 0.2.0 wrote. Never write release2/stores.tar.xz again.

release2/write.py shows what they hold, and recorded.json beside each store its replies.
"""

import json
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from hotroute.model.state.content import FORMAT
from hotroute.service.history.log import History
from hotroute.service.routers import backup as backups
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import key_in
from hotroute.service.store import open_store
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.redis_server import RedisServer
from tests.service.stepping import Service

ROUTERS = ["default", "live", "shop"]


@pytest.fixture
def files(tmp_path):
    with tarfile.open(Path(__file__).parent / "release2/stores.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture(params=["sqlite", "redis"])
def released(request, files):
    """The store, and what the release recorded of it."""
    folder, url = files / request.param, None
    with ExitStack() as stack:
        if request.param == "redis":
            url = stack.enter_context(RedisServer(folder, "--appendonly", "no")).url
        store = stack.enter_context(open_store(url, folder, may_lose_data=True))
        yield store, json.loads((folder / "recorded.json").read_text())


def assert_settings_and_key(directory, recorded):
    shop = directory.get("shop")
    assert directory.names() == ROUTERS and shop.settings == {"refusal_rate": 0.05}
    assert key_in(shop, recorded["key"]["key"].encode()).role == "api"


def assert_traffic(store, recorded):
    traffic = TrafficLog(store)
    messages, items = recorded["traffic"]["items"], recorded["review"]["items"]
    assert [each.utterance for each in traffic.messages] == [m["utterance"] for m in messages]
    reviewed = {each.utterance for each in traffic.reviews.newest().found.items}
    assert items and reviewed >= {item["utterance"] for item in items}
    assert [label.domain for label in traffic.labels] == ["rides"]
    (sample,) = traffic.samples_as_in()
    assert (sample.domain, sample.correct) == ("rides", bool(recorded["accuracy"]["accuracy"]))


def test_the_store_keeps_its_routers_keys_and_traffic_and_finishes_its_jobs(released):
    store, recorded = released
    directory = Directory(store)
    assert_settings_and_key(directory, recorded)
    with ExitStack() as stack:
        stores = [stack.enter_context(directory.store_of(directory.get(n))) for n in ROUTERS]
        assert [each.format() for each in stores] == [FORMAT] * 3
        default, live, shop = services = list(map(Service, stores))
        assert_traffic(shop.store, recorded)
        for service in services:
            service.settle()
        jobs = {job.id: job for service in services for job in service.jobs.recent()}
        erased = recorded["jobs"].pop("erase").split("-")[1]
        statuses = {name: jobs[job].status for name, job in recorded["jobs"].items()}
        assert statuses == dict.fromkeys(recorded["jobs"], "succeeded")
        assert [set(History(each).latest().content.domains) for each in stores] == [
            {"music", "taxi", "laundry", "plants", "gifts"},
            {"music", "rides", "laundry", "plants"},
            {"music", "rides", "laundry"},
        ]
        assert default.ask("my socks are still wet")["domain"] == "laundry"
        assert shop.ask("fetch me a minicab")["domain"] == "rides"
        assert live.ask("call me a cab")["domain"] == "rides"
    assert directory.is_erasing(erased)
    directory.finish_erasing(erased)
    assert not directory.is_erasing(erased)


def test_the_backup_restores_every_router_with_its_keys(files):
    with open_store(None, files / "restored") as store:
        directory = Directory(store)
        for name, path in backups.routers_in_folder(files / "backup").items():
            backups.restore_router(directory, name, path, keys=True)
        assert_settings_and_key(directory, json.loads((files / "sqlite/recorded.json").read_text()))
        with directory.store_of(directory.get("shop")) as shop:
            assert Service(shop).ask("call me a cab")["domain"] == "rides"

"""`backup` and `restore` leave no router out without saying so."""

import shutil
from zipfile import ZipFile

import pytest

from hotroute.service.history import backup as archives
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.store import open_store
from tests.redis_server import RedisServer
from tests.stores import texts_of, write

HELD = {"bank": {"cards": "lost"}, "default": {"weather": "rain"}, "empty": {}, "shop": {"a": "b"}}


@pytest.fixture
def source(tmp_path):
    with open_store(None, tmp_path / "source") as store:
        directory = Directory(store)
        for name, texts in HELD.items():
            with directory.store_of(directory.put(name, RouterSettings(traffic_days=2.0))) as own:
                if texts:
                    write(own, **texts)
        directory.add_key("shop", "api")
    return "--data-dir", tmp_path / "source"


@pytest.fixture
def target(tmp_path):
    return "--data-dir", tmp_path / "target"


def held_in(folder, url=None):
    with open_store(url, folder) as store:
        directory = Directory(store)
        return {n: texts_of(directory.store_of(directory.get(n))) for n in directory.names()}


def without(path, unwanted):
    with ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist() if not unwanted(name)}
    with ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def test_one_file_holds_every_router_and_brings_all_back(hotroute, source, backend, tmp_path):
    file = tmp_path / "all.zip"
    target = ("--redis-url", backend.url) if backend.url else ("--data-dir", backend.folder)
    told = hotroute("backup", file, "--json", *source).json()
    assert (told["version"], [each["router"] for each in told["routers"]]) == (1, list(HELD))
    restored = hotroute("restore", file, *target)
    assert restored.code == 0 and "1 keys of routers were left out" in restored.err
    assert held_in(backend.folder, backend.url) == HELD
    directory = Directory(backend.open())
    assert directory.get("empty").settings == {"traffic_days": 2}
    assert hotroute("restore", file, *target).code == 1
    assert hotroute("restore", file, "--with-keys", *target).code == 0
    assert len(directory.get("shop").keys) == 1


def test_one_router_is_taken_from_a_file_of_several(hotroute, source, target, tmp_path):
    hotroute("backup", file := tmp_path / "all.zip", *source)
    for choice in (("--router", "shop"), ("--router", "a"), ("--router", "b", "--from", "bank")):
        assert hotroute("restore", file, *choice, *target).code == 0
    assert hotroute("restore", file, "--from", "absent", *target).code == 2
    wanted = {"default": {}, "shop": HELD["shop"], "a": HELD["default"], "b": HELD["bank"]}
    assert held_in(target[1]) == wanted
    assert hotroute("restore", file, *target).code == 0  # As after one that was stopped.
    assert held_in(target[1]) == wanted | HELD


def test_the_variable_names_one_router_and_says_so_and_a_flag_wins(
    hotroute, source, target, tmp_path, monkeypatch
):
    hotroute("backup", tmp_path / "all.zip", *source)
    monkeypatch.setenv("HOTROUTE_ROUTER", "shop")
    assert "3 other routers" in hotroute("backup", tmp_path / "shop.zip", *source).err
    assert hotroute("backup", tmp_path / "folder", "--all-routers", *source).code == 0
    assert "3 other routers" in hotroute("restore", tmp_path / "all.zip", *target).err
    assert held_in(target[1]) == {"default": {}, "shop": HELD["shop"]}
    assert hotroute("restore", tmp_path / "all.zip", "--all-routers", *target).code == 0
    assert held_in(target[1]) == HELD


@pytest.mark.parametrize("lost", ["routers/shop/blobs", "routers/shop/", "routers.json", "log/"])
def test_a_file_that_lacks_a_part_restores_no_router(hotroute, source, target, tmp_path, lost):
    hotroute("backup", file := tmp_path / "all.zip", *source)
    without(file, lambda name: name.startswith(lost))
    assert "damaged" in hotroute("restore", file, *target).err
    assert held_in(target[1]) == {"default": {}}


def test_a_store_that_holds_something_else_is_given_no_router(hotroute, source, target, tmp_path):
    hotroute("backup", file := tmp_path / "all.zip", *source)
    with open_store(None, target[1]) as store:
        write(store, taxi="ride")
    assert hotroute("restore", file, *target).code == 1
    assert held_in(target[1]) == {"default": {"taxi": "ride"}}


def test_a_router_that_is_erased_while_it_is_copied_leaves_nothing_in_the_file(
    hotroute, source, tmp_path, monkeypatch
):
    write_store = archives.write_store

    def erasing(store, archive, prefix):
        if "bank" in prefix:
            archive.writestr(prefix + "part", "of its text")
            with open_store(None, source[1]) as other:
                Directory(other).begin_erasing("bank")
        return write_store(store, archive, prefix)

    monkeypatch.setattr(archives, "write_store", erasing)
    assert hotroute("backup", file := tmp_path / "all.zip", *source).code == 0
    assert b"bank" not in file.read_bytes() and b"shop" in file.read_bytes()


@pytest.mark.parametrize("flags", [(), ("--all-routers",), ("--router", "shop")])
def test_a_mistyped_store_is_an_error_and_nothing_is_made(hotroute, shared_redis, tmp_path, flags):
    shared_redis.flush()
    for store in (("--data-dir", tmp_path / "sotre"), ("--redis-url", shared_redis.url)):
        assert hotroute("backup", tmp_path / "backup", *flags, *store).code == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("lost", ["default.zip", "shop.zip"])
def test_a_folder_that_lacks_a_file_restores_no_router(hotroute, source, target, tmp_path, lost):
    written = hotroute("backup", folder := tmp_path / "folder", "--all-routers", *source).out
    assert "default.zip" in written.splitlines()[-1]  # So a backup that is killed lacks it.
    (folder / lost).unlink()
    refused = hotroute("restore", folder, "--all-routers", *target)
    assert refused.code == 2 and lost in refused.err and not target[1].exists()


def test_a_folder_with_no_list_restores_unless_a_draft_shows_that_it_was_cut_short(
    hotroute, source, target, tmp_path
):
    """As release 0.2.0 wrote them."""
    hotroute("backup", folder := tmp_path / "folder", "--all-routers", *source)
    without(folder / "default.zip", lambda name: name == "folder.json")
    (folder / ".hotroute-x").mkdir()
    assert hotroute("restore", folder, "--all-routers", *target).code == 2
    shutil.rmtree(folder / ".hotroute-x")
    assert hotroute("restore", folder, "--all-routers", *target).code == 0
    assert held_in(target[1]) == HELD


def test_nothing_is_restored_into_a_redis_that_would_lose_it(hotroute, source, tmp_path):
    hotroute("backup", file := tmp_path / "all.zip", *source)
    with RedisServer(tmp_path / "redis", "--appendonly", "no") as redis:
        refused = hotroute("restore", file, "--redis-url", redis.url)
        assert refused.code == 1 and "appendonly yes" in refused.err
        assert redis.command("DBSIZE") == 0
        assert (
            hotroute("restore", file, "--redis-url", redis.url, "--redis-may-lose-data").code == 0
        )

"""Routers through the client, the commands and the console."""

import pytest
from playwright.sync_api import expect

from hotroute.service.client import Client, Refused
from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings, key_in
from hotroute.service.store import open_store
from tests.browsing import ask, go, press
from tests.routers import ADMIN, new_router
from tests.stores import texts_of, write
from tests.utterances import LAUNDRY


def test_the_client_manages_routers_and_works_within_one(keyed):
    with Client(keyed.url, ADMIN, router="shop") as admin:
        assert admin.put_router("shop", limits={"max_domains": 5}).limits == {"max_domains": 5}
        key = admin.add_key("shop", "admin")
        with Client(keyed.url, key.key, router="shop") as own:
            own.add_domain("laundry", LAUNDRY)
            assert own.classify("is the dryer done").domain == "laundry"
            assert admin.copy_router("shop", "live").model_version == 1
            assert admin.revoke_key("shop", key.id).role == "admin" and admin.keys("shop") == []
            with pytest.raises(Refused, match="key is wrong or revoked"):
                own.domains()
        assert admin.erase_router("shop").status == "succeeded"
        assert [(each.name, each.domains) for each in admin.routers(prefix="l")] == [("live", 1)]


def test_commands_take_a_router(keyed, hotroute, monkeypatch, tmp_path):
    monkeypatch.setenv("HOTROUTE_URL", keyed.url)
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", ADMIN)
    assert "no router" in hotroute("domains", "--router", "shop").err
    hotroute("routers", "put", "shop", "--max-domains", 5, "--refusal-rate", 0.1)
    changed = hotroute("routers", "put", "shop", "--unset", "refusal-rate", "--json").json()
    assert (changed["limits"], changed["refusal_rate"]) == ({"max_domains": 5}, None)
    (tmp_path / "laundry.txt").write_text("\n".join(LAUNDRY))
    assert hotroute("import", tmp_path / "laundry.txt", "--router", "shop").code == 0
    assert "laundry   added" in hotroute("routers", "copy", "shop", "live").out
    assert hotroute("routers", "erase", "shop", stdin=b"n\n").code == 1
    assert hotroute("routers", "erase", "shop", "--yes").code == 0
    assert [row.split()[0] for row in hotroute("routers").out.splitlines()[2:]] == [
        "default",
        "live",
    ]
    key = hotroute("routers", "keys", "live", "--add", "api").out.strip()
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", key)
    monkeypatch.setenv("HOTROUTE_ROUTER", "live")
    assert "laundry" in hotroute("classify", "is the dryer done").out


def test_routers_are_backed_up_alone_or_all_together(backend, store, directory, hotroute, tmp_path):
    source = ("--redis-url", backend.url) if backend.url else ("--data-dir", backend.folder)
    shop = directory.put("shop", RouterSettings(refusal_rate=0.1))
    directory.put("empty", RouterSettings(traffic_days=2.0))
    key, _ = directory.add_key("shop", "api")
    write(directory.store_of(shop), orders="shop's")
    write(store, weather="default's")
    assert hotroute("backup", tmp_path / "default.zip", "--router", "default", *source).code == 0
    assert hotroute("backup", tmp_path / "all", "--all-routers", *source).code == 0
    assert "new folder" in hotroute("backup", tmp_path / "all", "--all-routers", *source).err
    hotroute("backup", tmp_path / "shop.zip", "--router", "shop", *source)
    assert hotroute("restore", tmp_path / "shop.zip", "--router", "again", *source).code == 0
    again = directory.get("again")
    assert (again.settings, again.keys) == (shop.settings, [])
    assert texts_of(directory.store_of(again)) == {"orders": "shop's"}
    assert hotroute("restore", tmp_path / "default.zip", "--router", "shop", *source).code == 1
    (tmp_path / "bad.zip").write_bytes((tmp_path / "shop.zip").read_bytes()[100:])
    assert hotroute("restore", tmp_path / "bad.zip", "--router", "bad", *source).code == 2
    assert directory.names() == ["again", "default", "empty", "shop"]

    target = ("--data-dir", tmp_path / "new", "--all-routers", "--with-keys")
    assert hotroute("restore", tmp_path / "all", *target).code == 0
    with open_store(None, tmp_path / "new") as new:
        restored = Directory(new)
        assert texts_of(new) == {"weather": "default's"}
        assert restored.get("empty").settings == {"traffic_days": 2}
        assert key_in(restored.get("shop"), key.encode()).role == "api"


def test_the_console_picks_a_router_and_takes_a_routers_own_key(keyed, page):
    key = new_router(keyed, "shop", ["laundry", "rides"]).new_key("admin")["key"]
    page.goto(keyed.url + "/#domains")
    for given, refusal in ((key, "That key is for the router shop"), (ADMIN, None)):
        page.get_by_label("Key", exact=True).fill(given)
        press(page, "Use this key")
        if refusal:
            expect(page.get_by_text(refusal)).to_be_visible()
    expect(page.get_by_role("link", name="weather")).to_be_visible()
    page.get_by_label("Router").select_option("shop")
    expect(page.get_by_role("link", name="laundry")).to_be_visible()
    expect(page.get_by_role("link", name="weather")).to_have_count(0)
    press(page, "Change key")
    page.get_by_label("Key", exact=True).fill(key)
    press(page, "Use this key")
    expect(page.get_by_label("Router")).to_have_count(0)
    go(page, "Try")
    expect(ask(page, "is the dryer done")).to_contain_text("laundry")
    expect(page.locator("#serving")).to_contain_text("version 1")

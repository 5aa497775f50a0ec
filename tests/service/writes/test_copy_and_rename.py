"""What a router has learnt outlives a copy, a rename and a merge."""

from tests.routers import ADMIN, RouterOn, new_router
from tests.utterances import LAUNDRY, PLANTS

TAUGHT, STRAY = "my socks need a lift", "what is the meaning of life"


def teach(router, utterance, domain, **fields):
    body = {"utterance": utterance, "domain": domain, "learn": True, **fields}
    assert router.write("POST", "/feedback", body)["job"]["status"] == "succeeded"


def test_a_copy_keeps_the_targets_corrections_and_lists_what_goes(keyed, hotroute, monkeypatch):
    staging = new_router(keyed, "staging", ["rides", "laundry"])
    keyed.write("POST", "/routers/staging/copy", {"to": "prod"})
    prod = RouterOn(keyed, "prod")
    prod.add("plants", PLANTS)
    for lesson in ((TAUGHT, "rides"), (STRAY, None), (LAUNDRY[0], "rides")):
        teach(prod, *lesson)
    staging.write("PATCH", "/domains/rides", {"name": "taxi"})
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", ADMIN)
    before = prod.get("/versions")
    checked = hotroute("routers", "copy", "staging", "prod", "--check", "--url", keyed.url)
    assert all(example in checked.out for example in PLANTS) and "deletes 1 domain" in checked.err
    assert prod.get("/versions") == before
    report = keyed.write("POST", "/routers/staging/copy", {"to": "prod"})["report"]
    rows = {row["name"]: (row["change"], row["moved_to"]) for row in report["changes"]}
    assert rows == {
        "plants": ("deleted", None),
        "rides": ("deleted", "taxi"),
        "taxi": ("added", None),
    }
    assert [prod.classify(text)["domain"] for text in (TAUGHT, STRAY, LAUNDRY[0])] == [
        "taxi",
        None,
        "taxi",
    ]
    report = keyed.write("POST", "/routers/staging/copy", {"to": "prod", "replace": True})["report"]
    assert "This copy removes 3 examples learnt from feedback." in report["warnings"]
    assert prod.classify(TAUGHT)["candidates"] == staging.classify(TAUGHT)["candidates"]


def test_a_copy_waits_for_the_jobs_that_its_source_has_accepted(keyed, hotroute, monkeypatch):
    staging = new_router(keyed, "staging")
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", ADMIN)
    for name, examples in (("plants", PLANTS), ("laundry", LAUNDRY)):
        staging.http.post("/domains", json={"name": name, "examples": examples}).raise_for_status()
    checked = hotroute("routers", "copy", "staging", "new", "--check", "--json", "--url", keyed.url)
    assert [row["name"] for row in checked.json()["report"]["changes"]] == ["plants", "laundry"]
    assert keyed.http.get("/routers/new").status_code == 404
    for number in range(5):
        staging.http.patch("/domains/plants", json={"description": f"Plants {number}"})
    staging.http.post("/rebuild", json={"recipe": "paper"}).raise_for_status()
    keyed.write("POST", "/routers/staging/copy", {"to": "new"})
    new = RouterOn(keyed, "new")
    assert new.get("/domains/plants")["description"] == "Plants 4"
    assert new.get("/readyz")["recipe"] == "paper"


def test_an_example_that_was_removed_after_a_rename_does_not_return(keyed):
    shop = new_router(keyed, "shop", ["rides", "laundry"])
    teach(shop, TAUGHT, "laundry")
    shop.write("PATCH", "/domains/laundry", {"name": "washing"})
    shop.write("PATCH", "/domains/washing", {"remove_examples": [TAUGHT]})
    shop.write("DELETE", "/domains/washing")
    shop.add_all([{"name": "laundry", "examples": LAUNDRY}], merge="update")
    assert shop.get("/domains/laundry")["examples"] == LAUNDRY


def test_other_domains_corrections_follow_a_rename_and_a_merge(keyed):
    shop = new_router(keyed, "shop", ["rides", "laundry"])
    shop.add("plants", PLANTS)
    request = {"enabled_domains": ["laundry", "rides"], "restrict": True}
    teach(shop, "wash my cab", "rides", **request)
    for write, name in (
        (("PATCH", "/domains/laundry", {"name": "washing"}), "washing"),
        (("POST", "/domains/washing/merge", {"into": "plants"}), "plants"),
    ):
        shop.write(*write)
        assert shop.get("/domains/rides")["examples"][-1]["enabled_domains"] == [name, "rides"]
        answer = shop.classify("wash my cab", enabled_domains=[name, "rides"], restrict=True)
        assert answer["domain"] == "rides" and answer["confidence"] >= 0.99
    assert shop.classify(LAUNDRY[0])["domain"] == "plants"
    assert shop.get("/versions")["versions"][0]["change"]["moved"] == {"washing": "plants"}


def test_a_routers_key_is_refused_while_it_would_guard_nothing(demo):
    reply = demo.http.post("/routers/default/keys", json={"role": "api"})
    assert reply.status_code == 409 and "HOTROUTE_ADMIN_KEY" in reply.text
    assert demo.get("/routers/default/keys")["keys"] == []


def test_a_browser_that_leaves_out_the_final_slash_gets_the_console(demo):
    page = demo.http.get("/routers/default", headers={"Accept": "text/html"}, follow_redirects=True)
    assert page.url.path == "/routers/default/" and "<html" in page.text
    assert demo.get("/routers/default")["name"] == "default"

from tests.routers import new_router

TEXT, RIGHT = "call me a cab on 3/4/2022 at 9am", "2022-04-03T09:00:00+02:00"


def test_a_routers_locale_and_zone_reach_each_way_of_asking(keyed):
    router = new_router(keyed, "berlin", ["rides"])
    router.write("PATCH", "/domains/rides", {"slot_types": {"when": {"type": "datetime"}}})
    info = router.put(locale="en-GB", timezone="europe/berlin")
    for shown in (info, router.get("/readyz")):
        assert (shown["locale"], shown["timezone"]) == ("en-GB", "Europe/Berlin")

    asked = {"utterance": TEXT, "enabled_domains": ["rides"]}
    (batch,) = router.http.post("/classify/batch", json={"items": [asked]}).json()["results"]
    for answer in (router.classify(TEXT), batch):
        assert [slot["resolved"] for slot in answer["slots"]] == [RIGHT]
    (entity,) = router.http.post("/model/parse", json={"text": TEXT}).json()["entities"]
    assert entity["value"] == "2022-04-03T09:00:00.000+02:00"

    router.put(timezone=None)
    assert router.classify(TEXT)["slots"][0]["resolved"] == "2022-04-03T09:00:00+00:00"

"""Each version and job says who asked for it, and why."""

from hotroute.service.client import Client
from tests.routers import ADMIN, RouterOn, new_router
from tests.utterances import PLANTS


def test_every_kind_of_write_keeps_its_message_and_its_author(keyed):
    new_router(keyed, "staging", ["rides"])
    shop = new_router(keyed, "shop", ["rides", "laundry"])
    key, teach = shop.new_key("admin"), shop.new_key("teach")
    told = [{"utterance": "a lift for Zelda", "domain": "rides"}]
    with Client(keyed.url, key["key"], router="shop") as client:
        writes = [
            lambda **m: client.add_domain("plants", PLANTS, **m),
            lambda **m: client.update_domain("plants", description="Plants", **m),
            lambda **m: client.add_domains([{"name": "pens", "description": "Buy a pen"}], **m),
            lambda **m: client.rename_domain("pens", "ink", **m),
            lambda **m: client.merge_domain("ink", "plants", **m),
            lambda **m: client.delete_domain("laundry", **m),
            lambda **m: client.rebuild(**m),
            lambda **m: client.restore_version(1, **m),
            lambda **m: client.wait(client.feedback_batch(told, learn=True, **m).job),
            lambda **m: client.erase_text("Zelda", learnt=True, **m),
        ]
        for number, write in enumerate(writes):
            job, why = write(message=(text := f"Why & how\n№ {number}")), (text, key["id"])
            version = client.versions()[0]
            assert (job.message, job.author) == (version.message, version.author) == why
    RouterOn(keyed, "shop", teach["key"]).write("POST", "/feedback", told[0] | {"learn": True})
    assert shop.get("/versions")["versions"][0]["author"] == teach["id"]

    with Client(keyed.url, ADMIN, router="shop") as client:
        client.copy_router("staging", "shop", message="For Pat")
        copied = client.versions()[0]
        assert (copied.message, copied.author) == ("For Pat", "admin")
        assert copied.change["source"] == {"router": "staging", "version": 1}
        assert "in the message of 1 version" in client.erase_text("for pat").remains[0]
    assert "staging" not in RouterOn(keyed, "shop", key["key"]).http.get("/versions").text


def test_a_message_is_refused_if_it_is_too_long_given_twice_or_holds_what_is_erased(keyed):
    shop = new_router(keyed, "shop", ["rides"])
    for path, body in [
        ("/domains/rides", {"message": "x" * 2001}),
        ("/traffic?message=no version would keep it", None),
        ("/domains/rides?message=one", {"message": "two"}),
        ("/traffic?containing=Zelda&learnt=true&message=zelda asked", None),
    ]:
        reply = shop.http.request("DELETE", path, json=body)
        assert (reply.status_code, reply.json()["error"]["field"]) == (422, "message")

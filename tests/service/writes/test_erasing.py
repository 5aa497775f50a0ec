"""An erased word is in no byte of the store, however it came in."""

from contextlib import ExitStack
from zipfile import ZipFile

import pytest

from hotroute.model import Router
from hotroute.model.text.search import Search
from hotroute.service.client import Client, Refused
from hotroute.service.store import open_store
from hotroute.service.worker.cleanup import Retention, clean_up
from tests.model.library.examples import MUSIC, WEATHER, flights
from tests.processes import Service
from tests.redis_server import RedisServer
from tests.routers import ADMIN, new_router
from tests.stores import eventually
from tests.utterances import RIDES

WORD = "Quixbright"
MANY = [f"{text} at gate {chr(97 + n)}" for text in RIDES for n in range(140 // len(RIDES) + 1)]


def holds(data):
    return WORD.lower().encode() in data.lower()


def settled(client):
    eventually(lambda: all(job.ended for job in client.jobs()), 300, 0.05)


def learn_by_every_way_in(service, client):
    def teach(text, domain, **fields):
        client.wait(client.feedback(text.format(WORD), domain, learn=True, **fields).job)

    client.classify(f"is {WORD} cold")
    service.http.post("/model/parse", json={"text": f"tell {WORD} a joke"}).raise_for_status()
    client.add_traffic([f"{ask} a gift card for {WORD}" for ask in ("buy", "get", "send", "print")])
    teach("will it rain on {}", "weather")
    teach("who is {}", None)
    teach("a cab for {}", "rides")  # A large domain only notes it, beside its definition.
    slots = [{"name": "city", "start": 7, "end": 7 + len(WORD), "canonical": WORD}]
    teach("fly to {}", "flights", intent="book", slots=slots)
    teach("{} is only previewed", "music", dry_run=True)
    teach("play {} again", "music")
    client.update_domain("music", remove_examples=[f"play {WORD} again"])
    client.wait(client.tool_used(client.find_tools(f"a song by {WORD}", top_k=9), "music").job)
    drawn = [{"utterance": f"is it windy in {WORD}", "domain": "weather"}]
    client.wait(client.feedback_batch(drawn, sample=True).job)
    client.start_review()
    item = next(item for item in client.review().items if WORD in item.utterance)
    label = {"utterance": item.utterance, "domain": "music"}
    client.wait(client.feedback_batch([label], learn=True).job)
    group = [{"utterance": f"{WORD} wants {it}", "source": "feedback"} for it in ("a pen", "ink")]
    client.add_domain("pens", group, force=True)
    client.rename_domain("weather", "forecast")
    client.rebuild()
    teach("another cab for {}", "rides")
    settled(client)


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_an_erased_word_is_nowhere_in_the_store_or_a_new_backup(kind, tmp_path, hotroute):
    folder = tmp_path / "store"
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path / "redis")) if kind == "redis" else None
        where = {"redis_url": redis.url} if redis else {"data_dir": folder}
        service = stack.enter_context(Service(traffic_days=1, no_auto_rebuild=True, **where))
        client = stack.enter_context(Client(service.url))

        def stored():
            files = (
                [redis.stored_bytes()] if redis else [p.read_bytes() for p in folder.glob("*.db*")]
            )
            flag = ("--redis-url", redis.url) if redis else ("--data-dir", folder)
            assert hotroute("backup", tmp_path / "new.zip", *flag).code == 0
            with ZipFile(tmp_path / "new.zip") as backup:
                return b"".join(files), b"".join(map(backup.read, backup.namelist()))

        own = {"weather": WEATHER, "music": MUSIC, "rides": MANY, "flights": flights()[::4]}
        client.add_domains({"name": name, "examples": each} for name, each in own.items())
        learn_by_every_way_in(service, client)

        first = client.erase_text(WORD.upper())
        assert first.erased >= 6 and first.learnt == len(first.examples) == 9
        assert "9 learnt examples" in first.remains[0] and "learnt=true" in first.remains[0]
        assert list(map(holds, stored())) == [True, True]
        versions = client.versions()
        preview = client.erase_text(WORD, learnt=True, dry_run=True)
        assert client.versions() == versions
        client.rebuild(wait=False)  # It has read the examples, and must not bring them back.
        done = client.erase_text(WORD, learnt=True)
        assert done.report.changes == preview.report.changes
        assert sum(row.learnt_removed for row in done.report.changes) == 9
        assert done.remains == ["Backups and exported files keep what they have."]
        assert list(map(holds, stored())) == [False, False]

        settled(client)
        with open_store(redis and redis.url, folder) as store:
            clean_up(store, Retention(grace_seconds=0))
        assert list(map(holds, stored())) == [False, False]
        assert not holds(service.output().encode())
        assert client.domain("rides").examples == MANY
        assert client.classify(WEATHER[0]).domain == "forecast"
        with pytest.raises(Refused, match="cleaned up"):
            client.restore_version(versions[0].version)


def test_erasing_says_what_it_leaves_and_never_touches_the_owners_examples(keyed):
    shop = new_router(keyed, "shop", ["rides"], traffic_days=1)
    shop.add("staff", ["page O'Brien", "where is the manager"])
    keyed.write("POST", "/routers/shop/copy", {"to": "live"})
    with Client(keyed.url, ADMIN, router="shop") as client:
        client.add_traffic(["I am Pat O\u2019Brien", "call me on 9845012345"])
        by_number = client.erase_text("9845012345")
        assert by_number.erased == 0 and "stored masked" in by_number.remains[0]
        assert client.erase_text("Call me on 9845012345").erased == 1
        versions, done = client.versions(), client.erase_text("o'brien", learnt=True)
        assert (done.erased, done.learnt, done.report.changes) == (1, 0, [])
        assert "your own examples" in done.remains[0] and "'staff'" in done.remains[0]
        assert "copied to 'live'" in done.remains[1]
        assert client.versions() == versions and "page O'Brien" in client.domain("staff").examples


@pytest.mark.parametrize(
    ("asked", "stored", "found"),
    [
        ("jane  doe", "I am JANE\u00a0DOE.", True),
        ("Smith-Jones", "ask smith\u2011jones", True),
        ("Zoe\u0308", "Zo\u00eb here", True),
        ("jane", "ja\u200bne", True),
        ("9845012345", "[number]", False),
        ("call 9845012345", "do not call [number]", False),
        ("\u200b", "anything", False),
    ],
)
def test_a_search_finds_a_name_however_it_was_typed_and_no_one_elses(asked, stored, found):
    assert Search(asked)(stored) is found


def test_a_router_file_holds_no_erased_word(tmp_path):
    router = Router(device="cpu").fit({"weather": WEATHER, "music": MUSIC, "songs": ["hum a tune"]})
    router.feedback(f"play {WORD}", "songs", learn=True)
    router.merge("songs", "music")
    router.rebuild()
    for erased in (0, 1):
        assert not erased or router.erase(WORD) == 1
        router.save(tmp_path / "router")
        assert holds((tmp_path / "router").read_bytes()) is not bool(erased)
    assert router.definitions()[1]["examples"] == [*MUSIC, "hum a tune"]

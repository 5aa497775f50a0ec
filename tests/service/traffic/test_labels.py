"""Labels, samples and groups while the model changes. The worker runs in steps, in this process."""

import csv
import threading
from contextlib import contextmanager

import pytest

from hotroute.model.review.result import Group, Review
from hotroute.service.client import Client
from hotroute.service.errors import ServiceError
from hotroute.service.routers.directory import Directory
from hotroute.service.settings import Settings
from hotroute.service.traffic.lineage import GONE, Lineage, Turn
from hotroute.service.worker.cleanup import Cleaner, Retention
from tests.processes import Service, demo_domains
from tests.service.cli.conftest import hotroute
from tests.service.stepping import Service as Stepping
from tests.service.traffic.conftest import ADMIN, USER
from tests.service.traffic.test_routes import WEATHER
from tests.utterances import GIFT_CARDS, PLANTS, variations

__all__ = ["hotroute"]

VET = variations(["book a vet for my", "I need a vet to see my"], ["dog", "cat", "rabbit"])
PASSWORD = variations(["reset my", "I forgot my"], ["password", "login password", "old password"])
DOMAINS = {d["name"]: d for d in demo_domains() if d["name"] in ("weather", "music", "news")}
NOTHING_OLD = Retention(versions=1, grace_seconds=0)


def clean_up_once(store, retention=None, worker=None):
    """As a worker with these settings would."""
    cleaner = Cleaner(store, retention or Retention(), worker or Settings(review_after=0))
    cleaner.clean(store, Directory(store).get("default"))


class Bot:
    def __init__(self, service, worker):
        self.service, self.worker, self.client = service, worker, Client(service.url, ADMIN)

    def finish(self, job):
        self.worker.settle()
        return self.service.http.get(f"/jobs/{job['id']}", params={"wait": 60}).json()

    def change(self, method, path, body=None):
        job = self.finish(self.service.http.request(method, path, json=body).json())
        assert job["status"] == "succeeded", job
        return job["model_version"]

    def restore(self, version):
        return self.change("POST", f"/versions/{version}/restore")

    def review(self, texts=()):
        if texts:
            self.client.add_traffic(texts)
        return self.change("POST", "/review")

    def send(self, texts, domain, **fields):
        items = [{"utterance": text, "domain": domain} for text in texts]
        reply = self.service.http.post("/feedback/batch", json={"items": items, **fields})
        return reply.raise_for_status().json()["job"]

    def queue(self, reason=None):
        return [i.utterance for i in self.client.review().items if reason in (None, i.reason)]

    def by_domain(self):
        return {d.name: (d.accuracy, d.samples) for d in self.client.accuracy().domains}

    def fitted(self):
        return len(self.worker.served().state.model.sample)

    @contextmanager
    def working(self):
        """For a command, which waits for its job."""
        stop = threading.Event()

        def work():
            while not stop.wait(0.02):
                self.worker.settle()

        (thread := threading.Thread(target=work)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


@pytest.fixture(scope="module")
def _bot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labels")
    settings = {"admin_key": ADMIN, "api_key": USER, "traffic_days": 1, "no_auto_rebuild": True}
    with (
        Stepping.on(folder) as worker,
        Service("--no-worker", data_dir=folder / "store", **settings) as service,
    ):
        yield Bot(service, worker)


@pytest.fixture
def bot(_bot, monkeypatch):
    _bot.client.erase_traffic()
    _bot.worker.settle()
    others = {each.name for each in _bot.client.domains()} - DOMAINS.keys()
    _bot.finish({"id": _bot.worker.write(*DOMAINS.values(), delete=sorted(others)).id})
    monkeypatch.setenv("HOTROUTE_URL", _bot.service.url)
    monkeypatch.setenv("HOTROUTE_ADMIN_KEY", ADMIN)
    return _bot


def test_a_group_keeps_its_number_until_the_groups_are_listed_again(bot, hotroute, tmp_path):
    bot.review([*VET, *PASSWORD, *GIFT_CARDS, *WEATHER])
    first, second, third = bot.client.review().groups[:3]
    with bot.working():
        assert hotroute("review", "add", 1, "one").code == 0
        assert hotroute("review", "add", 1, "again").code == 1
        assert hotroute("review", "export", tmp_path / "queue.csv").code == 0  # It reviews again.
        assert hotroute("review", "add", 2, "two").code == 0
    for name, group in (("one", first), ("two", second)):
        examples = bot.service.get(f"/domains/{name}")["examples"]
        assert {(e["utterance"], e["source"]) for e in examples} == {
            (text, "feedback") for text in group.utterances
        }
    assert [g.number for g in bot.client.review().groups if g.words == third.words] in ([3], [])
    bot.review()
    assert bot.client.review().groups[0].number == 1


def test_a_review_that_nobody_lists_gives_no_number_to_another_group():
    def review(*groups):
        return Review([], [Group(len(texts), [], None, list(texts)) for texts in groups])

    listed = review("abcd", "efgh", "ijkl", "mnop")
    later = review("wxyz", "efghq", "ijklmnop").numbered_after(listed, last_number=5)
    assert [group.number for group in later.groups] == [6, 2, 7]


@pytest.mark.parametrize("loss", ["cancelled", "failed", "restored", "replaced"])
def test_labels_that_were_lost_are_offered_again_and_count_once(bot, loss):
    version = bot.review(WEATHER)
    queue, drawn = bot.queue(), bot.queue("sample")
    job = bot.send(queue, "weather", learn=True)
    counted = bot.client.accuracy().samples
    assert bot.queue() == [] and counted >= len(drawn) > 0
    if loss == "cancelled":
        bot.service.http.delete(f"/jobs/{job['id']}")
    if loss == "failed":
        bot.worker.lease("ordered").fail(ServiceError("It ran out of memory."))
    assert (bot.finish(job)["status"] == "succeeded") == (loss in ("restored", "replaced"))
    if loss == "replaced":
        bot.change("PUT", "/domains/weather", DOMAINS["weather"])
    elif loss == "restored":
        bot.restore(version)
    assert bot.queue() == queue
    clean_up_once(bot.worker.store, NOTHING_OLD)
    bot.review()
    assert (bot.queue(), bot.queue("sample")) == (queue, drawn)
    bot.finish(bot.send(queue, "weather", learn=True))
    assert bot.queue() == [] and bot.client.accuracy().samples == counted


def test_a_label_that_only_fits_is_undone_and_redone_by_restores_and_outlives_its_job(bot):
    before = bot.review(PLANTS + WEATHER)
    drawn = bot.queue("sample")
    after = bot.finish(bot.send(drawn, None))["model_version"]
    assert after > before and bot.queue("sample") == []
    bot.restore(before)
    assert bot.queue("sample") == drawn
    bot.restore(after)
    clean_up_once(bot.worker.store, NOTHING_OLD)
    assert len(bot.worker.store.ended()) <= 1 and bot.queue("sample") == []


def test_samples_draws_and_the_queue_follow_a_rename_and_its_undoing(bot):
    towns = ["Oslo", "Lima", "Cork", "Bern", "Rome", "Kyiv", "Pune", "Riga"]
    bot.review(3 * variations(["will it rain in", "how cold is it in", "is it windy in"], towns))
    first, *rest = bot.queue("sample")
    chosen = [text for text in bot.queue()[:12] if text not in rest]
    bot.finish(bot.send(chosen, "weather"))
    before, counted = bot.service.get("/readyz")["model_version"], bot.by_domain()["weather"]
    bot.change("PATCH", "/domains/weather", {"name": "sky"})
    bot.change("POST", "/domains", {"name": "weather", "examples": PLANTS})
    assert bot.by_domain() == {"sky": counted} and rest and first not in bot.queue()
    for item in bot.client.review().items:
        assert item.domain == item.candidates[0].domain == "sky"
    bot.finish(bot.send(rest, "sky"))
    bot.review()
    bot.finish(bot.send(bot.queue(), "sky", learn=True))
    ((accuracy, samples),) = bot.by_domain().values()
    assert accuracy == 1 and samples > counted[1]
    bot.finish(bot.send(PLANTS, "weather", sample=True))
    bot.restore(before)
    assert bot.by_domain() == {"weather": (1, samples)}
    bot.change("PATCH", "/domains/weather", {"name": "rain"})
    bot.change("POST", "/domains/rain/merge", {"into": "news", "force": True})
    bot.change("POST", "/domains", {"name": "rain", "examples": PLANTS})
    clean_up_once(bot.worker.store, NOTHING_OLD)
    assert len(bot.client.versions()) == 1 and bot.by_domain() == {"news": (1, samples)}


def test_names_are_followed_along_the_versions_that_each_descends_from():
    turns = [Turn(3, {"a": "b"}), Turn(5, {"b": "c"}, merged=("c",)), Turn(7, restored=2)]
    lineage = Lineage(9, [*turns, Turn(8, {"c": "a2"}), Turn(9, restored=4)])
    assert lineage.names(2, 6) == {"a": "c", "b": GONE}
    assert lineage.names(2, 7) == {} and lineage.names(4, 9) == {}
    assert lineage.names(4, 7) == {"b": "a", "a": GONE}
    assert lineage.names(6, 8) == {"c": "a2", "a2": GONE, "a": GONE, "b": GONE}
    assert [v for v in range(1, 10) if lineage.is_undone(v)] == [5, 6, 7, 8]


def test_a_sheet_follows_a_rename_and_brings_back_no_erased_message(bot, hotroute, tmp_path):
    bot.review([*WEATHER[:2], "will it rain on Zelda"])
    path = tmp_path / "queue.csv"
    assert hotroute("review", "export", path, "--stored").code == 0
    rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
    with path.open("w", newline="") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(
            r | {"label": "ok" if "Oslo" in r["utterance"] else "Weather"} for r in rows
        )
    bot.change("PATCH", "/domains/weather", {"name": "sky"})
    bot.change("POST", "/domains", {"name": "weather", "examples": PLANTS})
    clean_up_once(bot.worker.store, NOTHING_OLD)
    bot.client.erase_traffic(containing="zelda")
    with bot.working():
        assert "Left out 1" in hotroute("review", "import", path).err
    learnt = [e for e in bot.service.get("/domains/sky")["examples"] if isinstance(e, dict)]
    assert {each["utterance"] for each in learnt if "source" in each} == set(WEATHER[:2])
    assert bot.service.get("/domains/weather")["examples"] == PLANTS


def test_a_sample_that_is_sent_again_counts_once_and_its_own_repeats_count(bot):
    def told():
        return sum(bot.service.metric("hotroute_feedback_total").values())

    texts = ["is the gale over", "is the gale over", "how bad is the hail", "any frost tonight"]
    bot.review(texts)
    assert bot.queue("sample")
    fitted, before = bot.fitted(), told()
    bot.send(texts, "weather", sample=True)
    counted = bot.client.accuracy().samples
    bot.send(["put on a sea shanty"], "music", learn=True)  # So the retry is a job of its own.
    bot.finish(bot.send(texts, "weather", sample=True))
    bot.finish(bot.send(texts[::-1], "weather", sample=True))
    assert bot.client.accuracy().samples == counted == len(texts)
    assert (bot.fitted() - fitted, told() - before) == (len(texts), len(texts) + 1)
    bot.send(texts[:1], "weather", sample=True)
    assert bot.client.accuracy().samples == counted + 1


def test_feedback_is_masked_before_it_is_queued_and_is_one_label_either_way(bot):
    typed = "mail the forecast to zelda@example.org or ring 9845012345"
    bot.review([typed])
    (masked,) = bot.queue()
    bot.send([typed], "weather", sample=True)
    assert bot.queue() == []
    bot.send([masked], "weather", sample=True)
    body = {"utterance": typed, "domain": "weather", "learn": True}
    bot.finish(bot.service.http.post("/feedback", json=body).json()["job"])
    assert bot.client.accuracy().samples == 1
    assert bot.service.get("/domains/weather")["examples"][-1]["utterance"] == masked
    stored = b"".join(bot.worker.store.get_blobs(bot.worker.store.blobs_before(float(1 << 40))))
    assert masked.encode() in stored and b"zelda@" not in stored and b"9845012345" not in stored


def test_a_dry_run_gives_the_job_and_counts_and_keeps_nothing(bot):
    version = bot.review(WEATHER)
    queue, counts = bot.queue(), bot.service.metric("hotroute_feedback_total")
    one = {"utterance": queue[0], "domain": "music", "learn": True}
    jobs = [bot.send(queue, "music", learn=True, sample=True, dry_run=True)]
    jobs.append(bot.service.http.post("/feedback?dry_run=true", json=one).json()["job"])
    assert bot.queue() == queue
    assert [bot.finish(job)["status"] for job in jobs] == ["succeeded"] * 2
    assert (bot.queue(), bot.client.accuracy().samples) == (queue, 0)
    assert bot.service.metric("hotroute_feedback_total") == counts
    assert bot.client.versions()[0].version == version


@pytest.mark.parametrize("learn", [False, True])
def test_feedback_with_a_stale_tag_labels_nothing(bot, learn):
    stale = bot.service.http.get("/versions").headers["ETag"]
    bot.change("PATCH", "/domains/news", {"description": f"Headlines {learn}"})
    bot.review(WEATHER[:1])
    body = {"items": [{"utterance": WEATHER[0], "domain": "weather"}], "learn": learn}
    reply = bot.service.http.post("/feedback/batch", json=body, headers={"If-Match": stale})
    assert (reply.status_code, bot.queue()) == (412, WEATHER[:1])


@pytest.mark.parametrize("fields", [{}, {"predicted": None}, {"learn": True}])
def test_the_api_key_cannot_tell_a_private_domain_from_an_unknown_one(bot, fields):
    def replies(**more):
        item = {"utterance": PLANTS[0], "domain": "acme/plants", **fields, **more}
        batch = {"items": [item, {"utterance": "a", "domain": "unknown"}]}
        headers = {"Authorization": f"Bearer {USER}"}
        sent = (("/feedback", item), ("/feedback/batch", batch))
        found = (bot.service.http.post(path, json=body, headers=headers) for path, body in sent)
        return [(reply.status_code, reply.json()) for reply in found]

    unknown = replies()
    private = {"name": "acme/plants", "examples": PLANTS, "availability": "enabled_only"}
    bot.change("POST", "/domains", private)
    assert replies() == replies(enabled_domains=["music"]) == unknown
    assert replies(enabled_domains=["acme/*"])[0][0] == (403 if "learn" in fields else 200)
    assert bot.client.feedback(PLANTS[0], "acme/plants").correct is False

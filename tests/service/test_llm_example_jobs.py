"""What the service does with a language model's examples: disputes, erasing and forgetting."""

import time

from playwright.sync_api import expect

from hotroute.model.deferring.records import Lesson
from hotroute.model.text.search import Search
from hotroute.service.client import Client
from hotroute.service.history.holding import find_in_versions
from hotroute.service.traffic.deferring import LESSONS, forget_job, teach_job
from hotroute.service.traffic.traffic_log import TrafficLog
from tests.model.building import a_domain
from tests.model.test_llm_examples import GIFTS
from tests.routers import new_router
from tests.service.cli.conftest import hotroute
from tests.service.stepping import POLICY, Service
from tests.utterances import LAUNDRY, PLANTS, RIDES

__all__ = ["hotroute"]


def test_erasing_and_forgetting_reach_waiting_lessons_and_learnt_ones(tmp_path):
    with Service.on(tmp_path) as service:
        service.write(a_domain("laundry", LAUNDRY[:4]), a_domain("plants", PLANTS[:4]))
        traffic = TrafficLog(service.store)

        def wait(*texts):
            lessons = [Lesson(number, 0, text, "plants") for number, text in enumerate(texts)]
            assert traffic.lessons.append(lessons, LESSONS, traffic.status().erasures)

        wait("water the fern of Ada Quill", LAUNDRY[0])
        service.submit(teach_job(POLICY))
        service.settle()
        assert find_in_versions(service.store, Search("ada quill")).was_learnt
        wait("Ada Quill has a cactus", "prune the roses")
        assert (
            traffic.count_matching(Search("ada quill")) == traffic.erase_matching("ada quill") == 1
        )
        for dry_run, left in ((True, 1), (False, 0)):
            job = service.submit(forget_job(dry_run=dry_run))
            service.settle()
            (row,) = service.jobs.get(job).report["changes"]
            assert (row["learnt_removed"], row["removed"]) == (1, [])
            assert len(list(traffic.lessons)) == len(list(traffic.disputes)) == left
            assert service.served().state.domains["plants"].llm_count == left


def test_a_router_goes_from_groups_to_a_dispute_that_a_label_settles(demo, page, hotroute):
    with Client(demo.url) as admin, Client(demo.url, router="disputes") as client:
        new_router(demo, "disputes", max_error=0.05, traffic_days=1)
        client.add_traffic([{"utterance": text} for text in GIFTS])
        client.start_review()
        assert set(client.review().groups[0].utterances) <= set(GIFTS)
        client.add_domains(
            [{"name": "gifts", "examples": GIFTS}, {"name": "rides", "examples": RIDES[:4]}]
        )
        assert client.review().groups == []
        admin.put_router("disputes", traffic_days=0, max_error=0.05)
        for text in (GIFTS[0], RIDES[5]):
            ticket = client.classify(text).ticket
            client.feedback_batch([{"utterance": text, "domain": "rides", "ticket": ticket}])
        deadline = time.monotonic() + 60
        while len(client.domain("rides").examples) < 5 and time.monotonic() < deadline:
            time.sleep(0.1)
        client.rename_domain("rides", "taxis")
        item = client.review().items[0]
        assert (item.reason, item.domain, item.llm_domain) == ("disputed", "gifts", "taxis")
        where = "--url", demo.url, "--router", "disputes"
        assert "language model says taxis" in hotroute("review", *where).out
        page.goto(f"{demo.url}/routers/disputes/#review")
        expect(page.get_by_role("button", name="Take the language model's: taxis")).to_be_visible()
        expect(page.get_by_role("button", name="Keep your label: gifts")).to_be_visible()
        client.feedback(GIFTS[0], "gifts")
        assert client.review().items == []
        assert "are gone" in hotroute("llm", "forget", *where).out
        assert client.domain("taxis").examples == RIDES[:4]
        admin.erase_router("disputes")

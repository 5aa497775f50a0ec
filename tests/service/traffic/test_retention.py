"""Whose `traffic_days` a clean-up applies, with no new message."""

import time

import pytest

from hotroute.service.routers.directory import Directory
from hotroute.service.routers.record import RouterSettings
from hotroute.service.settings import Settings
from hotroute.service.traffic.schema import DAY, Label, Sample
from hotroute.service.traffic.traffic_log import announce_days
from tests.service.traffic.test_labels import NOTHING_OLD, clean_up_once
from tests.service.traffic.test_log import ROOMY, hear, recorder_on, store_review
from tests.stores import write

BRIEF = 1e-6 / DAY


def filled(store):
    recorder, texts = recorder_on(store), ["an order", "my order", "the order"]
    hear(recorder, *texts)
    store_review(traffic := recorder.traffic, texts, lambda _: time.time())
    traffic.labels.append([Label(1, None)], ROOMY, 0)
    traffic.samples.append([Sample(time.time(), None, True)], ROOMY, 0)
    return traffic


@pytest.mark.parametrize(
    ("replicas", "router", "worker", "is_kept"),
    [
        ([1, BRIEF], None, 0, False),
        ([], None, BRIEF, False),
        ([1], BRIEF, 0, False),
        ([1], 0, 1, False),
        ([], None, 0, True),
        ([1, 0], None, 0, True),
        ([BRIEF, 1], None, BRIEF, True),
        ([BRIEF], 1, BRIEF, True),
    ],
)
def test_a_lower_setting_applies_and_a_missing_one_erases_nothing(
    store, replicas, router, worker, is_kept
):
    traffic = filled(store)
    for days in replicas:
        announce_days(store, Settings(traffic_days=days))
    Directory(store).put("default", RouterSettings(traffic_days=router))
    clean_up_once(store, worker=Settings(traffic_days=worker))
    totals = traffic.status().totals
    counts = [totals[name].count for name in ("messages", "reviews", "labels", "samples")]
    assert counts == ([3, 1, 1, 1] if is_kept else [0, 0, 0, 1])


def test_damaged_labels_keep_no_old_version_from_going(store):
    for text in ("buy", "sell"):
        write(store, shop=text)
    store.streams.append("labels", b"damaged", 1, ROOMY, 0)
    clean_up_once(store, NOTHING_OLD)
    assert store.head().first == 2

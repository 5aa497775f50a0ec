"""A served router changes its encoder by itself, unless one was named."""

import pytest

from hotroute.model.encoders.base import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from tests.languages import RUSSIAN
from tests.processes import Service
from tests.routers import new_router
from tests.stores import eventually


@pytest.fixture
def service():
    """The shared service's worker starts no rebuild by itself."""
    with Service() as service:
        yield service


def test_a_named_encoder_alerts_and_an_unnamed_one_is_changed_without_a_write(service):
    shop = new_router(service, "shop", ["rides", "laundry"])
    shop.put(encoder=DEFAULT_ENCODER)
    (warning,) = shop.add("bank", RUSSIAN["bank"])["report"]["warnings"]
    assert "'bank' are not in English" in warning and "until a rebuild" in warning
    assert shop.metric("hotroute_unread_domains") == {"shop": 1}
    assert 0 <= shop.metric("hotroute_held_out_refused")["shop"] <= 1
    assert "rebuild" not in [job["kind"] for job in shop.get("/jobs")["jobs"]]

    shop.put(encoder=None)
    eventually(lambda: shop.get("/readyz")["encoder"] == MULTILINGUAL_ENCODER, 120, 0.1)
    (job,) = (job for job in shop.get("/jobs")["jobs"] if job["kind"] == "rebuild")
    assert "'bank' are not in English, so the encoder is now" in job["report"]["warnings"][0]
    assert shop.classify("сколько денег на моей карте")["domain"] == "bank"
    assert shop.metric("hotroute_unread_domains") == {"shop": 0}

    shop.write("POST", "/rebuild", {"encoder": DEFAULT_ENCODER})
    shop.write("POST", "/rebuild", {})
    assert shop.get("/readyz")["encoder"] == DEFAULT_ENCODER

import copy
import functools

import pytest

from hotroute.model import Router
from tests.model.library.examples import THREE, flights
from tests.processes import demo_domains


@pytest.fixture(autouse=True)
def _quick(encoders_open_once):
    pass


@functools.cache
def _three():
    return Router().fit(THREE)


@functools.cache
def _with_flights():
    router = copy.copy(_three())
    router.add("flights", flights())
    return router


@pytest.fixture
def router():
    """A change replaces a router's state, so a shallow copy is a router of its own."""
    return copy.copy(_three())


@pytest.fixture
def travel():
    return copy.copy(_with_flights())


@pytest.fixture(scope="session")
def demo_router():
    plain = {
        domain["name"]: [e if isinstance(e, str) else e["utterance"] for e in domain["examples"]]
        for domain in demo_domains()
    }
    return Router(auto_rebuild=False).fit(plain)


@pytest.fixture
def demo(demo_router):
    """In place of the service of that name: the demo's domains, without experts."""
    return copy.copy(demo_router)

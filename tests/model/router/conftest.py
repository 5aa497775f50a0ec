import copy
import functools

import pytest

from hotroute.model import Router
from tests.model.router.examples import THREE, flights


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

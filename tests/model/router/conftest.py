import copy
import functools

import pytest

from hotroute.model import Router
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.router import changes, saving
from tests.model.router.examples import THREE, flights

_open_once = functools.cache(open_encoder)


@pytest.fixture(scope="module", autouse=True)
def _encoders_open_once():
    with pytest.MonkeyPatch.context() as patch:
        for module in (changes, saving):
            patch.setattr(module, "open_encoder", _open_once)
        yield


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

import pytest

from hotroute.model.encoders.loading import open_encoder


@pytest.fixture(scope="session")
def encoder():
    return open_encoder()

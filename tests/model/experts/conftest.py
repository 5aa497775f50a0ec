import pytest


@pytest.fixture(scope="session")
def encoder(default_encoder):
    return default_encoder

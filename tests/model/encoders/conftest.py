import pytest


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Keeps the graphs of throwaway checkpoints out of the user's cache."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path / "cache"

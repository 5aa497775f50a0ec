from tests.stores import backend, shared_redis, store

__all__ = ["backend", "shared_redis", "store"]

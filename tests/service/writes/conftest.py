from tests.service.routers.conftest import hotroute, keyed, keyed_replica

__all__ = ["hotroute", "keyed", "keyed_replica"]

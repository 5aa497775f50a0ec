"""The engine as a library: a state, a lock and a file."""

from hotroute.model.router.router import Router
from hotroute.model.schema import Answer

__all__ = ["Answer", "Router"]

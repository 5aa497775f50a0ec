"""The routing model. It knows nothing of HTTP or of any store.

The names here are its public interface, which docs/python.md describes.
"""

from typing import TYPE_CHECKING

from hotroute.model.errors import FailedTestsError, InputError, ModelError, RegressionError
from hotroute.model.runtime import telemetry

if TYPE_CHECKING:
    from hotroute.model.library.router import Router
    from hotroute.model.schema.answer import Answer

__all__ = ["Answer", "FailedTestsError", "InputError", "ModelError", "RegressionError", "Router"]

telemetry.switch_off()


def __getattr__(name: str) -> object:
    """Every command imports this package, so NumPy is loaded only for those who ask."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hotroute.model.library import router

    return getattr(router, name)

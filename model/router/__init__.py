"""The model as a library: one object to fit, add to, classify with, save and load."""

from hotroute.model.router.answers import Answer
from hotroute.model.router.facade import Router
from hotroute.model.router.refusal import RegressionError

__all__ = ["Answer", "RegressionError", "Router"]

"""The error of the regression gate."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hotroute.model.errors import ModelError

if TYPE_CHECKING:
    from hotroute.model.learning.gate import Regression


class RegressionError(ModelError):
    """A domain was not added, since it would take too many examples from others."""

    def __init__(self, message: str, regressions: Sequence["Regression"] = ()) -> None:
        super().__init__(message)
        self.regressions = list(regressions)

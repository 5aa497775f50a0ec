"""Errors that a user of the model can put right."""

from collections.abc import Sequence
from dataclasses import dataclass


class ModelError(Exception):
    """The message names the cause and the remedy. `code` is for programs."""

    code = "model_error"

    def __init__(self, *args: object, code: str | None = None, field: str | None = None) -> None:
        super().__init__(*args)
        self.code, self.field = code or self.code, field


class EncoderError(ModelError):
    """An encoder cannot be found, read or run."""


class DeviceError(ModelError):
    """The device that was asked for is not there."""


class InputError(ModelError, ValueError):
    """An argument or some data cannot be used as it is."""

    code = "invalid"


@dataclass(frozen=True)
class Regression:
    """A domain that would lose examples to another."""

    domain: str
    taken_by: str
    before: float
    after: float
    """The share of its exemplars, or of its probes, that the domain wins."""
    examples: Sequence[str]


class RegressionError(ModelError):
    """A change was rejected, since it would lower the accuracy of existing domains."""

    code = "regression"

    def __init__(self, message: str, regressions: Sequence[Regression] = ()) -> None:
        super().__init__(message)
        self.regressions = list(regressions)

    def domains(self) -> list[str]:
        """The domains that would lose examples."""
        return [regression.domain for regression in self.regressions]

    def explained(self, how_to_allow: str) -> str:
        return (
            f"{self} Nothing was changed. Make the examples more distinct, or if enabled lists "
            f"tell these domains apart, {how_to_allow}"
        )


class FailedTestsError(ModelError):
    """A change was rejected, since one of the domains' `tests` would fail."""

    code = "tests_failed"

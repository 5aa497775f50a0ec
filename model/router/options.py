"""The choices that a router keeps, and saves with itself."""

from dataclasses import dataclass
from typing import get_args

from hotroute.model.devices import PrecisionChoice
from hotroute.model.errors import InputError
from hotroute.model.router.arguments import one_of
from hotroute.model.routing.confidence import RATES
from hotroute.model.routing.recipe import SERVED


@dataclass(frozen=True)
class Options:
    """The field names are part of the saved format."""

    encoder: str
    recipe: str
    precision: PrecisionChoice
    refusal_rate: float
    auto_rebuild: bool

    def __post_init__(self) -> None:
        one_of(self.recipe, SERVED, "recipe")
        one_of(self.precision, get_args(PrecisionChoice), "precision")
        if (
            not isinstance(self.refusal_rate, int | float)
            or not 0 <= self.refusal_rate <= RATES[-1]
        ):
            raise InputError(
                f"refusal_rate is {self.refusal_rate!r}. Give a share from 0 to {RATES[-1]}."
            )

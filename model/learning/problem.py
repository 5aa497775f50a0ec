"""What one training is given."""

from dataclasses import dataclass

from hotroute.model.routing.inputs import Inputs
from hotroute.model.routing.table import Table
from hotroute.model.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Problem:
    new: Table
    frozen: Table
    inputs: Inputs
    labels: Ints
    """Places among the new rows, then the frozen ones."""
    weights: Floats
    rest: Floats | None
    """For the softmax: the log-sum-exp of the frozen rows' logits, which stands in for them."""
    joint: bool
    """Whether the base learns too."""
    hidden: Floats | None = None
    """Each input's hidden vector before training, if it is known already."""
    share: float = 1.0
    """Of the steps that one training may take. Less where it is one of several groups."""

"""The linear part of the hidden layer, in its two forms. Their field names are stored format."""

from dataclasses import dataclass

from hotroute.model.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class DenseLayer:
    """A full matrix: the paper's trained layer, and the whitening of a model of formats 1 to 4."""

    weight: Floats
    bias: Floats

    def __call__(self, vectors: Floats) -> Floats:
        return vectors @ self.weight + self.bias

    def folded_into(self, rows: Floats) -> Floats:
        """Rows that give a plain vector the product that `rows` give its image, less the bias."""
        return rows @ self.weight.T


@dataclass(frozen=True, eq=False)
class LowRankLayer:
    """A whitening that shrinks a few directions, and treats all others alike."""

    axes: Floats
    """A row for each direction. Its squared length is the share that the direction loses."""
    scales: Floats
    bias: Floats

    def __call__(self, vectors: Floats) -> Floats:
        return (vectors - vectors @ self.axes.T @ self.axes) * self.scales + self.bias

    def folded_into(self, rows: Floats) -> Floats:
        scaled = rows * self.scales
        return scaled - scaled @ self.axes.T @ self.axes

"""Shares, and figures that say how far confidences can be trusted."""

from collections.abc import Iterable, Sequence

import numpy as np


def ratio(part: float, total: int) -> float | None:
    return part / total if total else None


def share(flags: Iterable[float]) -> float | None:
    listed = list(flags)
    return ratio(sum(listed), len(listed))


def calibration_error(confidences: Sequence[float], right: Sequence[bool], bins: int = 15) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    places = np.minimum(np.multiply(confidences, bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, np.subtract(confidences, right))).sum() / len(right))


def auroc(higher: Sequence[float], lower: Sequence[float]) -> float:
    """The chance that one of `higher` is above one of `lower`. A tie counts half."""
    ordered = np.sort(lower)
    below = ordered.searchsorted(higher, "left") + ordered.searchsorted(higher, "right")
    return float(below.mean() / 2 / len(lower))

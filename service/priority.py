"""Letting short requests have the cores first."""

import os
import sys


def lower_priority(niceness: int) -> None:
    """Of this thread and those that it starts. Only Linux keeps a priority for each thread."""
    if sys.platform == "linux":
        os.nice(niceness)

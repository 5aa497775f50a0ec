"""What every training in torch uses: an optimiser and a seed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """It calls torch's functional form, since `torch.optim.Adam` takes seconds to import.

    Each group is some parameters and their learning rate.
    """

    def __init__(self, *groups: tuple[Iterable[Tensor], float], epsilon: float = 1e-8) -> None:
        self._groups = [(list(map(_with_state, own)), rate) for own, rate in groups]
        self._epsilon = epsilon

    @torch.no_grad()
    def step(self, share: float = 1.0) -> None:
        """At this share of the rates. It clears the gradients."""
        for group, rate in self._groups:
            moved = [(p, p.grad, *state) for p, *state in group if p.grad is not None]
            if not moved:
                continue
            parameters, gradients, means, squares, steps = map(list, zip(*moved, strict=True))
            adam(
                *(parameters, gradients, means, squares, [], steps),
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate * share,
                weight_decay=0.0,
                eps=self._epsilon,
                maximize=False,
            )
            for parameter in parameters:
                parameter.grad = None


def _with_state(parameter: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    count = torch.zeros((), dtype=torch.float32, device=parameter.device)
    return parameter, torch.zeros_like(parameter), torch.zeros_like(parameter), count


@contextmanager
def seeded(seed: int, device: str = "cpu") -> Iterator[None]:
    """Seed torch, and give the caller's random state back afterwards."""
    with torch.random.fork_rng([torch.cuda.current_device()] if device == "cuda" else []):
        # `torch.manual_seed` would also seed every other GPU, whose state is not given back.
        torch.default_generator.manual_seed(seed)
        if device == "cuda":
            torch.cuda.manual_seed(seed)
        yield

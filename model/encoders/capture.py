"""Recording a computation on fixed buffers as CUDA graphs. Never yet run on a GPU."""

import logging
import threading
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from hotroute.model.encoders.buckets import Shape

Step = Callable[[Shape], Tensor]
"""Computes on the buffers, and gives the part of them that holds the result."""

_log = logging.getLogger(__name__)
_ONE_AT_A_TIME = threading.Lock()  # torch allows a process one capture at a time.
_WARM_UPS = 3


def capture_graphs(step: Step, shapes: Sequence[Shape]) -> dict[Shape, torch.cuda.CUDAGraph]:
    """A graph for each shape, or none at all if any fails or disagrees with the eager step."""
    # A stream of their own: freeing a graph frees the cuBLAS workspace of every graph that was
    # captured on its stream, so two encoders must not share one, nor lose some graphs only.
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    side.wait_stream(torch.cuda.current_stream())
    try:
        # torch.cuda.graph does not leave its stream when a capture fails; this context does.
        with _ONE_AT_A_TIME, torch.cuda.stream(side):
            pool = torch.cuda.graph_pool_handle()
            graphs = {}
            for shape in shapes:
                for _ in range(_WARM_UPS):
                    result = step(shape)
                graph = graphs[shape] = torch.cuda.CUDAGraph()
                # "thread_local" lets other threads go on serving the previous encoder.
                with torch.cuda.graph(graph, pool, side, capture_error_mode="thread_local"):
                    step(shape)
                _check(graph, result)
            return graphs
    except RuntimeError as error:
        _log.warning("The encoder runs without CUDA graphs, and so more slowly: %s", error)
        return {}
    finally:
        torch.cuda.current_stream().wait_stream(side)


def _check(graph: torch.cuda.CUDAGraph, result: Tensor) -> None:
    eager = result.clone()
    result.zero_()
    graph.replay()
    if not torch.allclose(result, eager, atol=5e-3):
        raise RuntimeError("a replay differs from the computation that it recorded")

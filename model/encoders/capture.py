"""Recording a computation on fixed buffers as CUDA graphs. Never yet run on a GPU."""

import logging
import threading
import weakref
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from hotroute.model.encoders.buckets import Shape

Step = Callable[[Shape], Tensor]
"""Computes on the buffers, and gives the part of them that holds the result."""
Graphs = dict[Shape, torch.cuda.CUDAGraph]

_log = logging.getLogger(__name__)
_ONE_AT_A_TIME = threading.Lock()  # torch allows a process one capture at a time.
_WARM_UPS = 3
_STREAMS = 32  # `torch.cuda.Stream()` hands out so many in turn, and then the same ones again.
_taken: set[int] = set()
"""The streams that live graphs were captured on."""


def capture_graphs(owner: object, step: Step, shapes: Sequence[Shape]) -> Graphs:
    """A graph for each shape, or none at all if any fails or disagrees with the eager step.

    Freeing a graph frees the cuBLAS workspace of every graph that was captured on its stream.
    So these graphs have a stream to themselves, and are freed together when `owner` is.
    """
    graphs: Graphs = {}
    with _ONE_AT_A_TIME:
        try:
            side = _free_stream()
            _taken.add(side.cuda_stream)
            release = weakref.finalize(owner, _release, graphs, side.cuda_stream)
            release.atexit = False
            _capture_all(graphs, step, shapes, side)
            torch.cuda.empty_cache()  # What the warm-ups took is of no use to any other stream.
        except RuntimeError as error:
            # As text: a log handler that kept the error would keep its frames, and their graphs.
            _log.warning("The encoder runs without CUDA graphs, and so more slowly: %s", str(error))
            graphs.clear()
    return graphs


def _free_stream() -> torch.cuda.Stream:
    for _ in range(_STREAMS):
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        if stream.cuda_stream not in _taken:
            return stream
    raise RuntimeError(f"other encoders hold all {_STREAMS} streams")


def _release(graphs: Graphs, stream: int) -> None:
    graphs.clear()  # Before another encoder can take the stream.
    _taken.discard(stream)


def _capture_all(
    graphs: Graphs, step: Step, shapes: Sequence[Shape], side: torch.cuda.Stream
) -> None:
    """It avoids `torch.cuda.graph`, which waits for the device and empties its caches each time."""
    side.wait_stream(torch.cuda.current_stream())
    try:
        with torch.cuda.stream(side):
            pool = torch.cuda.graph_pool_handle()
            for shape in shapes:
                for _ in range(_WARM_UPS):
                    result = step(shape)
                graph = graphs[shape] = torch.cuda.CUDAGraph()
                # "thread_local" lets other threads go on serving with other encoders.
                graph.capture_begin(pool, capture_error_mode="thread_local")
                try:
                    step(shape)
                finally:
                    graph.capture_end()
                _check(graph, result)
    finally:
        side.synchronize()  # Only this thread waits. Requests never queue behind this stream.


def _check(graph: torch.cuda.CUDAGraph, result: Tensor) -> None:
    eager = result.clone()
    result.zero_()
    graph.replay()
    if not torch.allclose(result, eager, atol=5e-3):
        raise RuntimeError("a replay differs from the computation that it recorded")

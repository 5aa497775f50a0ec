"""The encoder on a GPU, by torch. Tests run it on a CPU; it has never yet run on a GPU.

All work goes to the default stream, in order. So one set of device buffers serves every thread,
and a result is copied out before the next batch can overwrite it.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from hotroute.model.encoders import buckets
from hotroute.model.encoders.base import Encoded, Tokens
from hotroute.model.encoders.buckets import MOST_ROWS, MOST_TOKENS, Shape
from hotroute.model.encoders.capture import capture_graphs
from hotroute.model.encoders.checkpoint import EncoderCheckpoint
from hotroute.model.encoders.transformer import Transformer
from hotroute.model.errors import EncoderError
from hotroute.model.runtime.arrays import Array

_LIVE_STATES = 14  # At a step's peak, in arrays of a value for each token and unit of width.
_WORKSPACE_BYTES = 32 << 20  # cuBLAS's, for each stream, on an H100.


class _Launch(NamedTuple):
    """A micro-batch under way. Its tensors are on the host, and ready once `done` has passed."""

    positions: list[int]
    sequences: list[list[int]]
    vectors: Tensor
    """The last layer's, and beside them the middle layer's."""
    states: Tensor | None
    done: torch.cuda.Event | None


class GpuEncoder:
    def __init__(
        self, checkpoint: EncoderCheckpoint, device: str, *, half: bool, capture: bool = True
    ) -> None:
        self.spec = checkpoint.spec
        self.width = checkpoint.width
        self.tokenizer = checkpoint.tokenizer()
        self._cuda = device == "cuda"
        dtype = torch.float16 if half else torch.float32
        self._transformer = Transformer(checkpoint).to(device, dtype).eval().requires_grad_(False)
        self._ids = torch.zeros(MOST_TOKENS, dtype=torch.int64, device=device)
        self._vectors = torch.zeros(MOST_ROWS, 2 * self.width, device=device)
        self._states = torch.zeros(MOST_TOKENS, 3 * self.width, dtype=dtype, device=device)
        self._buffers = threading.Lock()
        shapes = buckets.shapes(self.tokenizer.limit)
        self.graphs = capture_graphs(self, self._step, shapes) if self._cuda and capture else {}
        self.device_bytes = self._device_bytes()
        self.encode(["warm up"])

    @property
    def piece_embeddings(self) -> Array:
        return self._transformer.words.weight.cpu().half().numpy()

    def encode(self, texts: Sequence[str], *, states: bool = False) -> Encoded:
        vectors = np.empty((len(texts), 2 * self.width), np.float32)
        truncated: list[bool] = []
        tokens: dict[int, Tokens] = {}
        running: list[_Launch] = []
        # Each part is tokenised and queued while the device works on the part before. The last
        # part is empty, and only collects.
        for start in [*range(0, len(texts), MOST_ROWS), len(texts)]:
            sequences, cut = self.tokenizer(texts[start : start + MOST_ROWS])
            truncated += cut
            queued = [
                self._launch(shape, [start + i for i in own], [sequences[i] for i in own], states)
                for shape, own in buckets.plan(sequences, self.tokenizer.limit)
            ]
            for launch in running:
                if launch.done is not None:
                    launch.done.synchronize()
                vectors[launch.positions] = launch.vectors.numpy()
                tokens |= _tokens(launch)
            running = queued
        if not np.isfinite(vectors).all():
            raise EncoderError(f"{self.spec.name} overflows on this device. Use --precision fp32.")
        in_order = [tokens[i] for i in range(len(texts))] if states else None
        last, middle = (half.copy() for half in np.hsplit(vectors, 2))
        return Encoded(last, truncated, in_order, middle)

    def _device_bytes(self) -> int:
        """Its weights and buffers, and an estimate of what its graphs keep for the largest step."""
        held = (*self._transformer.parameters(), self._ids, self._vectors, self._states)
        step = _LIVE_STATES * MOST_TOKENS * self.width * self._states.itemsize
        return sum(each.nbytes for each in held) + (step + _WORKSPACE_BYTES if self.graphs else 0)

    def _launch(
        self, shape: Shape, positions: list[int], sequences: list[list[int]], states: bool
    ) -> _Launch:
        # torch keeps pinned blocks for reuse, and holds each back until its copy has finished.
        ids = torch.empty(shape, dtype=torch.int64, pin_memory=self._cuda)
        buckets.fill(ids.numpy(), sequences)
        with self._buffers:
            self._ids[: shape.cells].copy_(ids.view(-1), non_blocking=True)
            if graph := self.graphs.get(shape):
                graph.replay()
            else:
                self._step(shape)
            vectors = self._fetch(self._vectors[: len(sequences)])
            shown = self._fetch(self._states_of(shape)[: len(sequences)]) if states else None
            done = torch.cuda.current_stream().record_event() if self._cuda else None
        return _Launch(positions, sequences, vectors, shown, done)

    def _step(self, shape: Shape) -> Tensor:
        """It reads and writes only fixed buffers, as a CUDA graph requires."""
        ids = self._ids[: shape.cells].view(shape)
        real = ids != buckets.PADDING
        last, shown = self._transformer(ids.clamp(min=0), real)
        torch.cat(shown, dim=2, out=self._states_of(shape))
        middle = functional.normalize((shown[1].float() * real[..., None]).sum(1), dim=1)
        return torch.cat([last, middle], dim=1, out=self._vectors[: shape.rows])

    def _states_of(self, shape: Shape) -> Tensor:
        return self._states[: shape.cells].view(*shape, -1)

    def _fetch(self, result: Tensor) -> Tensor:
        host = torch.empty(result.shape, dtype=result.dtype, pin_memory=self._cuda)
        return host.copy_(result, non_blocking=True)


def _tokens(launch: _Launch) -> dict[int, Tokens]:
    if launch.states is None:
        return {}
    rows = zip(launch.positions, launch.sequences, launch.states.numpy(), strict=True)
    return {i: Tokens(ids, states[: len(ids)].astype(np.float32)) for i, ids, states in rows}

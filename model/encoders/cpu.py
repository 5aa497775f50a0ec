"""The encoder on a CPU, by ONNX Runtime."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs

from hotroute.model.arrays import Array, Floats, unit
from hotroute.model.devices import usable_cores
from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.base import Encoded
from hotroute.model.encoders.checkpoint import Checkpoint
from hotroute.model.encoders.tokens import Tokenizer, micro_batches, pad

_GRAPH_VERSION = 1  # Part of the cache's key: raise it when graph.py changes.
_BATCH_TOKENS = 256  # More than this no longer fits a core's cache, and runs slower.


class CpuEncoder:
    def __init__(self, checkpoint: Checkpoint, *, int8: bool, threads: int) -> None:
        self.spec = checkpoint.spec
        self.width = checkpoint.width
        self._checkpoint = checkpoint
        self._tokenize = Tokenizer(checkpoint)
        self._session = _session(self._int8_graph() if int8 else self._exact_graph(), threads)
        self._result = [self._session.get_outputs()[-1].name]

    def encode(self, texts: Sequence[str]) -> Encoded:
        sequences, truncated = self._tokenize(texts)
        vectors = np.empty((len(texts), self.width), np.float32)
        for batch in micro_batches(sequences, _BATCH_TOKENS):
            feed = self._feed([sequences[i] for i in batch])
            (states,) = self._session.run(self._result, feed)
            vectors[batch] = self._pool(states, feed["spread"][:, 0])
        return Encoded(unit(vectors), truncated)

    def _feed(self, sequences: Sequence[Sequence[int]]) -> dict[str, Array]:
        ids, real = pad(sequences)
        count, length = real.shape
        collect = np.flatnonzero(real)
        mask = np.zeros((count, 1, length, length), np.float32)
        np.copyto(mask, np.float32(-1e9), where=~real[:, None, None, :])
        feed: dict[str, Array] = {
            "ids": ids[real],
            "places": collect % length,
            "spread": real.cumsum().reshape(real.shape) - 1,
            "collect": collect,
            "mask": mask,
        }
        if self._checkpoint.family == "mpnet":
            feed["offsets"] = np.arange(length) - np.arange(length)[:, None]
        return feed

    def _pool(self, states: Floats, starts: Array) -> Floats:
        if self._checkpoint.pooling == "cls":
            return states[starts]
        reduce = np.maximum if self._checkpoint.pooling == "max" else np.add
        pooled: Floats = reduce.reduceat(states, starts)
        return pooled

    def _exact_graph(self) -> bytes:
        from hotroute.model.encoders.graph import encoder_graph

        return encoder_graph(self._checkpoint, peaks=None)

    def _int8_graph(self) -> Path | bytes:
        """Quantising takes a second or more and much memory, so the result is kept on disk."""
        levels = 127 if _sums_are_exact() else 64
        name = f"{self.spec.fingerprint}-{_GRAPH_VERSION}-{levels}.onnx"
        path = platformdirs.user_cache_path("hotroute") / name
        if path.is_file():
            return path
        from hotroute.model.encoders.graph import encoder_graph

        graph = encoder_graph(self._checkpoint, self._peaks(), levels)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(graph)
                os.fsync(file.fileno())
            Path(file.name).replace(path)
        except OSError:
            return graph  # A read-only home only makes the next start slower.
        return path

    def _peaks(self) -> list[Floats]:
        """How large each channel gets. The outliers are the same for any text, so any will do."""
        sequences, _ = self._tokenize(background_texts()[::4])
        outputs = _session(self._exact_graph(), 1).run(None, self._feed(sequences))
        return [np.abs(states).max(0) for states in outputs]


def _sums_are_exact() -> bool:
    """Without VNNI, x86 adds pairs of 8-bit products in 16 bits, where full weights overflow."""
    from hotroute.model.encoders.graph import overflow_graph

    (total,) = _session(overflow_graph(), 1).run(None, {"bytes": np.full((4, 64), 255, np.uint8)})
    return bool(total[0, 0] == 64 * 255 * 127)


def _session(graph: Path | bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or usable_cores()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    # A spinning thread would take the core that HTTP or the worker needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

"""The encoder on a CPU, by ONNX Runtime."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import onnxruntime
import platformdirs

from hotroute.model.encoders.background import background_texts
from hotroute.model.encoders.base import Encoded, Tokens
from hotroute.model.encoders.checkpoint import EncoderCheckpoint
from hotroute.model.encoders.tokens import micro_batches
from hotroute.model.runtime import telemetry
from hotroute.model.runtime.arrays import Array, Floats, unit
from hotroute.model.runtime.devices import usable_cores
from hotroute.model.runtime.files import replacing

Item = TypeVar("Item")
_GRAPH_VERSION = 3  # Part of the cache's key: raise it when graph.py changes.
_BATCH_TOKENS = 256  # More than this no longer fits a core's cache, and runs slower.
_SHORT_TOKENS = 64


class Cores:
    """A caller works on its own thread, and takes helpers only for cores that are idle.

    Helpers last for one call. So they have their caller's priority, which a thread inherits on
    Linux, and a retired encoder leaves no thread behind.
    """

    def __init__(self, count: int) -> None:
        self._idle = count
        self._lock = threading.Lock()

    def each(self, task: Callable[[Item], None], items: Sequence[Item]) -> None:
        waiting = list(items)

        def work(*, helping: bool) -> None:
            try:
                while not (helping and self._idle < 0):  # A new caller wants this core.
                    with self._lock:
                        if not waiting:
                            return
                        item = waiting.pop()
                    task(item)
            finally:
                with self._lock:
                    self._idle += 1

        with self._lock:
            helpers = max(0, min(self._idle, len(items)) - 1)
            self._idle -= 1 + helpers
        if not helpers:
            return work(helping=False)
        with ThreadPoolExecutor(helpers, "encoder") as pool:
            helped = [pool.submit(work, helping=True) for _ in range(helpers)]
            work(helping=False)
        for future in helped:
            future.result()
        return None


class CpuEncoder:
    def __init__(self, checkpoint: EncoderCheckpoint, *, int8: bool, threads: int) -> None:
        self.spec = checkpoint.spec
        self.width = checkpoint.width
        self.tokenizer = checkpoint.tokenizer()
        self._checkpoint = checkpoint
        self._cores = Cores(threads or usable_cores())
        self.piece_embeddings = self._half_words() if int8 else checkpoint.weights()["words.weight"]
        self._session = _session(self._int8_graph() if int8 else self._exact_graph())
        self._shown = [output.name for output in self._session.get_outputs()[-3:]]

    def encode(self, texts: Sequence[str], *, states: bool = False) -> Encoded:
        sequences, truncated = self.tokenizer(texts)
        vectors, middle = np.empty((2, len(texts), self.width), np.float32)
        tokens: dict[int, Tokens] = {}

        def run(batch: list[int]) -> None:
            feed = self._feed([sequences[i] for i in batch])
            layers = self._session.run(self._shown if states else self._shown[-2:], feed)
            starts = feed["spread"][:, 0]
            vectors[batch] = self._pool(layers[-1], starts)
            middle[batch] = np.add.reduceat(layers[-2], starts)
            if states:
                for i, rows in zip(batch, np.split(np.hstack(layers), starts[1:]), strict=True):
                    tokens[i] = Tokens(sequences[i], rows)

        self._cores.each(run, list(micro_batches([len(s) for s in sequences], _BATCH_TOKENS)))
        in_order = [tokens[i] for i in range(len(texts))] if states else None
        return Encoded(unit(vectors), truncated, in_order, unit(middle))

    def _feed(self, sequences: Sequence[Sequence[int]]) -> dict[str, Array]:
        lengths = list(map(len, sequences))
        is_short = len(lengths) == 1 and lengths[0] <= _SHORT_TOKENS
        words = self.piece_embeddings.take(list(chain.from_iterable(sequences)), 0)
        feed = (_layout_of_one if is_short else _layout)(*lengths)
        if self._checkpoint.family == "mpnet":
            places = np.arange(max(lengths))
            feed = feed | {"offsets": places - places[:, None]}
        return feed | {"words": words.astype(np.float32, copy=False)}

    def _pool(self, states: Floats, starts: Array) -> Floats:
        if self._checkpoint.pooling == "cls":
            return states[starts]
        reduce = np.maximum if self._checkpoint.pooling == "max" else np.add
        pooled: Floats = reduce.reduceat(states, starts)
        return pooled

    def _half_words(self) -> Array:
        """Mapped from disk, so processes share the table and hold only the rows they meet."""
        table = _cached(
            f"{self.spec.fingerprint}.words",
            lambda: self._checkpoint.weights()["words.weight"].astype("<f2").tobytes(),
        )
        flat = (
            np.memmap(table, "<f2", "r") if isinstance(table, Path) else np.frombuffer(table, "<f2")
        )
        return np.asarray(flat).reshape(-1, self.width)

    def _exact_graph(self) -> bytes:
        from hotroute.model.encoders.graph import encoder_graph

        return encoder_graph(self._checkpoint, peaks=None)

    def _int8_graph(self) -> Path | bytes:
        levels = 127 if _sums_are_exact() else 64

        def build() -> bytes:
            from hotroute.model.encoders.graph import encoder_graph

            return encoder_graph(self._checkpoint, self._peaks(), levels)

        return _cached(f"{self.spec.fingerprint}-{levels}.onnx", build)

    def _peaks(self) -> list[Floats]:
        """How large each channel gets. The outliers are the same for any text, so any will do."""
        sequences, _ = self.tokenizer(background_texts()[::4])
        outputs = _session(self._exact_graph()).run(None, self._feed(sequences))
        return [np.abs(states).max(0) for states in outputs]


def _layout(*lengths: int) -> dict[str, Array]:
    """Where tokens that lie end to end go in the padded rectangle that attention reads."""
    length = max(lengths)
    real = np.arange(length) < np.array(lengths)[:, None]
    collect = np.flatnonzero(real)
    mask = np.zeros((len(lengths), 1, length, length), np.float32)
    np.copyto(mask, np.float32(-1e9), where=~real[:, None, None, :])
    spread = real.cumsum().reshape(real.shape) - 1
    return {"places": collect % length, "spread": spread, "collect": collect, "mask": mask}


_layout_of_one = cache(_layout)


def _cached(name: str, build: Callable[[], bytes]) -> Path | bytes:
    """Building a graph takes seconds, much memory and the onnx package, so it is kept on disk."""
    folder, stem = platformdirs.user_cache_path("hotroute"), f"{_GRAPH_VERSION}-{name}"
    with contextlib.suppress(OSError):
        for path in folder.glob(f"{stem}.*"):  # A name ends in the size, to tell a partial copy.
            if path.suffix == f".{path.stat().st_size}":
                return path
    content = build()
    path = folder / f"{stem}.{len(content)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    except OSError:
        return content  # A read-only home only makes the next start slower.
    return path


def _sums_are_exact() -> bool:
    """Without VNNI, x86 adds pairs of 8-bit products in 16 bits, where full weights overflow."""

    def build() -> bytes:
        from hotroute.model.encoders.graph import overflow_graph

        return overflow_graph()

    probe = _session(_cached("overflow.onnx", build))
    (total,) = probe.run(None, {"bytes": np.full((4, 64), 255, np.uint8)})
    return bool(total[0, 0] == 64 * 255 * 127)


def _session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    if telemetry.is_off(telemetry.ONNX_RUNTIME):
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The operators are too small to share: whole micro-batches run side by side instead.
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

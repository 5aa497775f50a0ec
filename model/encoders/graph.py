"""The encoder as an ONNX graph, built from the checkpoint's weights.

The tokens of a batch lie end to end, so the dense layers never see padding; only attention does.
In int8, each token has its own activation scale, so a text's vector does not depend on its batch.
The table of word embeddings stays outside: it is most of the weights, and few of its rows are read.
"""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from hotroute.model.encoders.checkpoint import EncoderCheckpoint
from hotroute.model.runtime.arrays import Array, Floats

_CONTRIB = ("BiasGelu", "MatMulIntegerToFloat")
_GELU_FLOOR = 0.17  # GELU is never below minus this, so nearly all of a byte can go above zero.
_GELU_ZERO = 16


class _Graph:
    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.ops(1, kind, *inputs, **attributes)[0]

    def ops(self, count: int, kind: str, *inputs: str | Array, **attributes: Any) -> list[str]:
        outputs = [f"{kind}.{len(self._nodes)}.{i}" for i in range(count)]
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = "com.microsoft" if kind in _CONTRIB else None
        self._nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs

    def _constant(self, value: Array) -> str:
        name = f"constant.{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(value, name))
        return name

    def serialize(self, inputs: Mapping[str, int], outputs: list[str]) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=11)
        return bytes(model.SerializeToString())


class _EncoderGraph(_Graph):
    def __init__(
        self, checkpoint: EncoderCheckpoint, peaks: list[Floats] | None, levels: int
    ) -> None:
        super().__init__()
        self._checkpoint = checkpoint
        self._weights = checkpoint.weights()
        self._peaks = None if peaks is None else iter(peaks)
        self._levels = levels
        self.normed: list[str] = []

    def embed(self) -> str:
        places = self.op("Gather", self._weights["places.weight"], "places")
        return self._norm("norm", "words", places)

    def attention_bias(self) -> str:
        if (distances := self._weights.get("distances")) is None:
            return "mask"
        offsets = self.op("Add", "offsets", np.array(len(distances) // 2))
        return self.op("Add", "mask", self.op("Gather", distances.T.copy(), offsets, axis=1))

    def layer(self, name: str, states: str, bias: str) -> str:
        qkv = self._dense(f"{name}.qkv", states, smooth=True)
        padded = self.op("Gather", self.op("Add", qkv, self._weights[f"{name}.qkv.bias"]), "spread")
        parts, heads = self.ops(3, "Split", padded, axis=2, num_outputs=3), self._checkpoint.heads
        attended = self.op("Attention", *parts, bias, q_num_heads=heads, kv_num_heads=heads)
        flat = self.op("Reshape", attended, np.array([-1, self._checkpoint.width]))
        mixed = self._dense(f"{name}.mix", self.op("Gather", flat, "collect"))
        states = self._norm(f"{name}.mix_norm", mixed, states, self._weights[f"{name}.mix.bias"])
        up = self._dense(f"{name}.up", states, smooth=True)
        up = self.op("BiasGelu", up, self._weights[f"{name}.up.bias"])
        down = self._dense(f"{name}.down", up, after_gelu=True)
        return self._norm(f"{name}.down_norm", down, states, self._weights[f"{name}.down.bias"])

    def _norm(self, name: str, *terms: str | Array) -> str:
        """Measured: these plain operators beat the fused SkipLayerNormalization."""
        total = functools.reduce(lambda left, right: self.op("Add", left, right), terms)
        gain, shift = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        normed = self.op("LayerNormalization", total, gain, shift, epsilon=self._checkpoint.epsilon)
        self.normed.append(normed)
        return normed

    def _dense(self, name: str, value: str, smooth: bool = False, after_gelu: bool = False) -> str:
        """The product alone: the operator that follows adds the bias."""
        weight = self._weights[f"{name}.weight"].T
        if self._peaks is None:
            return self.op("MatMul", value, weight.copy())
        if smooth:  # A few channels dwarf the rest; move half of their range into the weights.
            factor = np.sqrt((next(self._peaks) + 1e-4) / (np.abs(weight).max(1) + 1e-4))
            value, weight = self.op("Mul", value, 1 / factor), weight * factor[:, None]
        zero = np.array(_GELU_ZERO if after_gelu else 128, np.uint8)
        step = np.array(1 / (255 - zero), np.float32)
        peak = self.op("ReduceMax", value if after_gelu else self.op("Abs", value), np.array([1]))
        if after_gelu:
            peak = self.op("Max", peak, np.array(_GELU_FLOOR / (_GELU_ZERO * step), np.float32))
        weight_step = np.maximum(np.abs(weight).max(0), 1e-9) / self._levels
        return self.op(
            "MatMulIntegerToFloat",
            self.op("QuantizeLinear", self.op("Div", value, peak), step, zero),
            np.ascontiguousarray(np.round(weight / weight_step), np.int8),
            *(peak, weight_step * step, zero),
        )


def encoder_graph(
    checkpoint: EncoderCheckpoint, peaks: list[Floats] | None, levels: int = 127
) -> bytes:
    """A graph whose last three outputs are the token states of the checkpoint's shown layers.

    Without `peaks` it is exact, and first gives each normalised state in turn. With them (the
    largest size of each channel of those) it is int8, with weights from `-levels` to `levels`.
    """
    graph = _EncoderGraph(checkpoint, peaks, levels)
    states, bias = graph.embed(), graph.attention_bias()
    for layer in range(checkpoint.layers):
        states = graph.layer(f"layers.{layer}", states, bias)
    inputs = dict.fromkeys(("places", "spread", "collect"), TensorProto.INT64)
    inputs |= dict.fromkeys(("words", "mask"), TensorProto.FLOAT)
    if checkpoint.family == "mpnet":
        inputs["offsets"] = TensorProto.INT64
    shown = [graph.op("Identity", graph.normed[2 * i + 2]) for i in checkpoint.shown_layers]
    return graph.serialize(inputs, graph.normed + shown if peaks is None else shown)


def overflow_graph() -> bytes:
    """A graph that gives 64 * 255 * 127 for an input of 255s, unless the CPU saturates."""
    graph = _Graph()
    one = np.array(1, np.float32)
    total = graph.op("MatMulIntegerToFloat", "bytes", np.full((64, 16), 127, np.int8), one, one)
    return graph.serialize({"bytes": TensorProto.UINT8}, [total])

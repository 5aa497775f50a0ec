"""The encoder in torch: what runs on a GPU, and the reference for the CPU graph."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.encoders.base import Encoded
from hotroute.model.encoders.checkpoint import Checkpoint
from hotroute.model.encoders.tokens import micro_batches, pad

_BATCH_TOKENS = 32_768


class _Layer(nn.Module):
    def __init__(self, checkpoint: Checkpoint, inner: int, dropout: float) -> None:
        super().__init__()
        width = checkpoint.width
        self.heads = checkpoint.heads
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.mix_norm = nn.LayerNorm(width, checkpoint.epsilon)
        self.up = nn.Linear(width, inner)
        self.down = nn.Linear(inner, width)
        self.down_norm = nn.LayerNorm(width, checkpoint.epsilon)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        query, key, value = (
            self.qkv(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = functional.scaled_dot_product_attention(query, key, value, bias)
        states = self.mix_norm(states + self.dropout(self.mix(attended.transpose(1, 2).flatten(2))))
        fed = self.down(functional.gelu(self.up(states)))
        out: Tensor = self.down_norm(states + self.dropout(fed))
        return out


class Transformer(nn.Module):
    """A BERT-, MPNet- or XLM-R-style encoder with its pooling."""

    def __init__(self, checkpoint: Checkpoint, dropout: float = 0.0) -> None:
        super().__init__()
        weights = {name: torch.from_numpy(value) for name, value in checkpoint.weights().items()}
        self.pooling = checkpoint.pooling
        self.distances: Tensor | None
        self.register_buffer("distances", weights.get("distances"))
        self.words = nn.Embedding(0, 0)
        self.places = nn.Embedding(0, 0)
        self.words.weight = nn.Parameter(weights["words.weight"])
        self.places.weight = nn.Parameter(weights["places.weight"])
        inner = len(weights["layers.0.up.bias"])
        with torch.device("meta"):
            self.norm = nn.LayerNorm(checkpoint.width, checkpoint.epsilon)
            self.layers = nn.ModuleList(
                _Layer(checkpoint, inner, dropout) for _ in range(checkpoint.layers)
            )
        self.load_state_dict(weights, assign=True)

    def forward(self, ids: Tensor, real: Tensor) -> Tensor:
        """One unit vector, in float32, for each row of `ids`."""
        places = torch.arange(ids.shape[1], device=ids.device)
        states = self.norm(self.words(ids) + self.places(places))
        bias = torch.zeros_like(real, dtype=states.dtype).masked_fill(~real, -torch.inf)
        bias = bias[:, None, None, :]
        if self.distances is not None:
            offsets = places[None, :] - places[:, None] + len(self.distances) // 2
            bias = (bias + self.distances[offsets].permute(2, 0, 1)).contiguous()
        for layer in self.layers:
            states = layer(states, bias)
        states = states.float()
        if self.pooling == "cls":
            pooled = states[:, 0]
        elif self.pooling == "max":
            pooled = states.masked_fill(~real[..., None], -torch.inf).amax(1)
        else:
            pooled = (states * real[..., None]).sum(1)
        return functional.normalize(pooled, dim=1)


class TorchEncoder:
    def __init__(self, checkpoint: Checkpoint, device: str, *, half: bool) -> None:
        self.spec = checkpoint.spec
        self.width = checkpoint.width
        self._device = device
        self.tokenizer = checkpoint.tokenizer()
        dtype = torch.float16 if half else torch.float32
        self._transformer = Transformer(checkpoint).to(device, dtype).eval()

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Encoded:
        sequences, truncated = self.tokenizer(texts)
        vectors = np.empty((len(texts), self.width), np.float32)
        for batch in micro_batches(sequences, _BATCH_TOKENS):
            ids, real = (
                torch.from_numpy(array).to(self._device)
                for array in pad([sequences[i] for i in batch])
            )
            vectors[batch] = self._transformer(ids, real).cpu().numpy()
        return Encoded(vectors, truncated)

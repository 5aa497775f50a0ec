"""The encoder in torch: what runs on a GPU, and the reference for the CPU graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hotroute.model.encoders.checkpoint import EncoderCheckpoint


class _Layer(nn.Module):
    def __init__(self, checkpoint: EncoderCheckpoint, inner: int, dropout: float) -> None:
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

    def __init__(self, checkpoint: EncoderCheckpoint, dropout: float = 0.0) -> None:
        super().__init__()
        weights = {name: torch.from_numpy(value) for name, value in checkpoint.weights().items()}
        self.pooling = checkpoint.pooling
        self._shown = checkpoint.shown_layers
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

    def forward(self, ids: Tensor, real: Tensor) -> tuple[Tensor, list[Tensor]]:
        """A float32 unit vector for each row of `ids`, and the states of the shown layers.

        Nothing here reads a value back or branches on one, so a CUDA graph can capture it.
        """
        places = torch.arange(ids.shape[1], device=ids.device)
        states = self.norm(self.words(ids) + self.places.weight[: ids.shape[1]])
        bias = torch.zeros_like(real, dtype=states.dtype).masked_fill(~real, -torch.inf)
        bias = bias[:, None, None, :]
        if self.distances is not None:
            offsets = places[None, :] - places[:, None] + len(self.distances) // 2
            bias = (bias + self.distances[offsets].permute(2, 0, 1)).contiguous()
        shown = []
        for number, layer in enumerate(self.layers):
            states = layer(states, bias)
            shown += [states] * self._shown.count(number)
        return functional.normalize(self._pool(states.float(), real), dim=1), shown

    def _pool(self, states: Tensor, real: Tensor) -> Tensor:
        if self.pooling == "cls":
            return states[:, 0]
        if self.pooling == "max":
            return states.masked_fill(~real[..., None], -torch.inf).amax(1)
        return (states * real[..., None]).sum(1)

"""Reading a sentence-transformers model, from the Hugging Face hub or a folder."""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import tokenizers

from hotroute.model.encoders import hub
from hotroute.model.encoders.base import FINGERPRINTS, REVISIONS, EncoderSpec
from hotroute.model.encoders.tokens import MAX_TOKENS, Tokenizer
from hotroute.model.errors import EncoderError
from hotroute.model.runtime.arrays import Floats

_REQUIRED = ("config.json", "tokenizer.json", "model.safetensors")
_POOLING = "1_Pooling/config.json"
_SETTINGS = (
    "config.json",
    "modules.json",
    _POOLING,
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
# The families differ in what they call a layer's parts, and little else.
_BERT_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}
_MPNET_PARTS = _BERT_PARTS | {
    "query": "attention.attn.q",
    "key": "attention.attn.k",
    "value": "attention.attn.v",
    "mix": "attention.attn.o",
    "mix_norm": "attention.LayerNorm",
}
_FAMILIES = ("bert", "mpnet", "roberta", "xlm-roberta")
_POOLINGS = {"mean_tokens": "mean", "mean_sqrt_len_tokens": "mean", "cls_token": "cls",
             "max_tokens": "max"}  # fmt: skip


@dataclass(frozen=True)
class EncoderCheckpoint:
    spec: EncoderSpec
    folder: Path
    family: str
    layers: int
    heads: int
    width: int
    vocabulary: int
    epsilon: float
    first_position: int
    max_tokens: int
    pooling: str
    prefix: str
    lowercase: bool

    @property
    def shown_layers(self) -> tuple[int, int, int]:
        """The layers whose token states an encoder gives out: the first, middle and last."""
        return 0, (self.layers - 1) // 2, self.layers - 1

    def tokenizer(self) -> Tokenizer:
        try:
            source = tokenizers.Tokenizer.from_file(self.folder / "tokenizer.json")
            tokenizer = Tokenizer(source, self.max_tokens, self.prefix, lowercase=self.lowercase)
        except ValueError as error:
            message = f"The tokenizer of {self.spec.name} cannot be read: {error}"
            raise EncoderError(message) from error
        if tokenizer.size > self.vocabulary:
            raise EncoderError(
                f"The tokenizer of {self.spec.name} has {tokenizer.size} tokens, but its model has "
                f"{self.vocabulary}. Use the tokenizer.json that came with the weights."
            )
        return tokenizer

    def weights(self) -> dict[str, Floats]:
        """The weights, under the parameter names of `Transformer`."""
        weights = self._pretrained()
        if self.spec.trained:
            tuned = safetensors.numpy.load(self.spec.trained)
            weights |= {name: value.astype(np.float32) for name, value in tuned.items()}
        return weights

    def _pretrained(self) -> dict[str, Floats]:
        import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16.

        try:
            stored = safetensors.numpy.load_file(self.folder / "model.safetensors")
            return self._renamed(
                {
                    re.sub(r"^(bert|mpnet|roberta)\.", "", name): value.astype(
                        np.float32, copy=False
                    )
                    for name, value in stored.items()
                }
            )
        except (KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
            raise EncoderError(
                f"The weights of {self.spec.name} are not those of a {self.family} model in "
                f"float32, float16 or bfloat16: {error!r}."
            ) from error

    def _renamed(self, stored: dict[str, Floats]) -> dict[str, Floats]:
        words = stored["embeddings.word_embeddings.weight"]
        if words.shape != (self.vocabulary, self.width):
            raise ValueError(f"config.json does not describe embeddings of shape {words.shape}")
        places = stored["embeddings.position_embeddings.weight"][self.first_position :]
        weights = {
            "words.weight": words,
            "places.weight": places[: self.max_tokens],
        }
        if self.family == "mpnet":
            table = stored["encoder.relative_attention_bias.weight"]
            weights["distances"] = table[_distance_buckets(self.max_tokens, len(table))]
        else:  # Every token is of the first type, so that row is a constant.
            weights["places.weight"] += stored["embeddings.token_type_embeddings.weight"][0]
        names = _MPNET_PARTS if self.family == "mpnet" else _BERT_PARTS
        for kind in ("weight", "bias"):
            weights[f"norm.{kind}"] = stored[f"embeddings.LayerNorm.{kind}"]
            for layer in range(self.layers):
                parts = {k: stored[f"encoder.layer.{layer}.{v}.{kind}"] for k, v in names.items()}
                parts["qkv"] = np.concatenate([parts.pop(k) for k in ("query", "key", "value")])
                weights |= {f"layers.{layer}.{k}.{kind}": value for k, value in parts.items()}
        return weights


def _distance_buckets(tokens: int, buckets: int) -> list[int]:
    """MPNet's bucket for each distance from a query to a key, from `1 - tokens` upward."""
    side, exact = buckets // 2, buckets // 4

    def bucket(distance: int) -> int:
        if distance < exact:
            return distance
        share = math.log(distance / exact) / math.log(128 / exact)
        return min(side - 1, exact + int(share * (side - exact) + 1e-6))

    return [bucket(abs(d)) + side * (d > 0) for d in range(1 - tokens, tokens)]


def open_checkpoint(spec: EncoderSpec) -> EncoderCheckpoint:
    """Find the model's files. If the spec has a fingerprint, any copy that matches it will do."""
    if os.path.isdir(spec.name):  # noqa: PTH112 (Path raises for a name that is too long)
        folder = Path(spec.name).resolve()
        return _read(replace(spec, name=str(folder)), folder)
    if spec.name in REVISIONS and spec.revision is None:
        fingerprint = spec.fingerprint or (None if spec.trained else FINGERPRINTS[spec.name])
        spec = replace(spec, revision=REVISIONS[spec.name], fingerprint=fingerprint)
    if spec.fingerprint is None:
        return _from_hub(spec)
    for folder in hub.cached_copies(spec.name, first=spec.revision):
        with suppress(EncoderError):
            return _read(replace(spec, revision=folder.name), folder)
    # A repository's history can be rewritten, and a mirror may hold only the newest revision.
    pinned = [REVISIONS[spec.name]] if spec.name in REVISIONS else []
    errors = []
    for revision in dict.fromkeys([spec.revision, *pinned, None]):
        try:
            return _from_hub(replace(spec, revision=revision))
        except EncoderError as error:
            errors.append(error)
    raise errors[0]


def _from_hub(spec: EncoderSpec) -> EncoderCheckpoint:
    """The settings come first, so that a model that is not supported costs no large download."""
    folder = hub.fetch(spec.name, spec.revision, _SETTINGS)
    spec = replace(spec, revision=folder.name)
    _require_files(spec, folder, ["config.json"])
    with _unreadable_explained(spec):
        _describe(spec, folder)
    return _read(spec, hub.fetch(spec.name, spec.revision, _REQUIRED))


def _read(spec: EncoderSpec, folder: Path) -> EncoderCheckpoint:
    _require_files(spec, folder, _REQUIRED)
    with _unreadable_explained(spec):
        checkpoint = _describe(spec, folder)
        fingerprint = _fingerprint(checkpoint)
    if spec.fingerprint not in (None, fingerprint):
        raise EncoderError(
            f"The files of {spec.name} are not the ones that this model was trained with. "
            f"Put the original files back in {folder}."
        )
    return replace(checkpoint, spec=replace(spec, fingerprint=fingerprint))


def _require_files(spec: EncoderSpec, folder: Path, names: Sequence[str]) -> None:
    for name in names:
        if not (folder / name).is_file():
            raise EncoderError(
                f"The encoder {spec.name} has no {name}. "
                f"A sentence-transformers model with {', '.join(_REQUIRED)} is needed."
            )


@contextmanager
def _unreadable_explained(spec: EncoderSpec) -> Iterator[None]:
    try:
        yield
    except (OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise EncoderError(f"The files of {spec.name} cannot be read: {error!r}.") from error


def _fingerprint(checkpoint: EncoderCheckpoint) -> str:
    digest = hashlib.sha256(checkpoint.spec.trained or b"")
    settings = checkpoint.pooling, checkpoint.prefix, checkpoint.max_tokens, checkpoint.lowercase
    digest.update(json.dumps(settings).encode())
    for name in _REQUIRED:
        with (checkpoint.folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _describe(spec: EncoderSpec, folder: Path) -> EncoderCheckpoint:
    def read(name: str) -> Any:
        return json.loads((folder / name).read_bytes()) if (folder / name).is_file() else {}

    def require(holds: bool, what: str) -> None:
        if not holds:
            raise EncoderError(f"The encoder {spec.name} is not supported: {what}.")

    config, sentence = read("config.json"), read("sentence_bert_config.json")
    family = config.get("model_type")
    require(family in _FAMILIES, f"it is a {family} model, and not one of {', '.join(_FAMILIES)}")
    require(config.get("hidden_act", "gelu") == "gelu", "its activation is not GELU")
    require(
        config.get("position_embedding_type", "absolute") == "absolute",
        "its position embeddings are not absolute",
    )
    heads = config["num_attention_heads"]
    require(heads > 0 and config["hidden_size"] % heads == 0, "its heads do not divide its width")
    for module in read("modules.json"):
        kind = module["type"].rpartition(".")[2]
        require(kind in ("Transformer", "Pooling", "Normalize"), f"it has a {kind} module")
        # A fingerprint covers the pooling, so a model that was trained without the file opens.
        if kind == "Pooling" and not (spec.fingerprint or (folder / _POOLING).is_file()):
            raise EncoderError(
                f"The encoder {spec.name} has no {_POOLING}, though its modules.json lists a "
                "pooling module. Copy the whole model, with its subfolders."
            )
    pooling = _pooling(read(_POOLING))
    require(pooling in _POOLINGS.values(), f"it pools by {pooling}, not by mean, cls or max")
    first_position = 0 if family == "bert" else config.get("pad_token_id", 1) + 1
    return EncoderCheckpoint(
        spec=spec,
        folder=folder,
        family=family,
        layers=config["num_hidden_layers"],
        heads=heads,
        width=config["hidden_size"],
        vocabulary=config["vocab_size"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        first_position=first_position,
        max_tokens=min(
            MAX_TOKENS,
            sentence.get("max_seq_length") or MAX_TOKENS,
            config["max_position_embeddings"] - first_position,
        ),
        pooling=pooling,
        prefix=_prefix(spec.name, read("config_sentence_transformers.json")),
        lowercase=sentence.get("do_lower_case", False),
    )


def _pooling(config: dict[str, Any]) -> str:
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if on is True]
    modes = [_POOLINGS.get(flag, flag) for flag in flags if flag != "include_prompt"]
    return str(config.get("pooling_mode") or " and ".join(modes) or "mean")


def _prefix(name: str, config: dict[str, Any]) -> str:
    """The model's own prompt. E5 models state theirs only in their model cards."""
    prompts = config.get("prompts") or {}
    for key in ("classification", "Classification", config.get("default_prompt_name")):
        if prompts.get(key):
            return str(prompts[key])
    is_e5 = re.search(r"(^|[-_])e5[-_]", Path(name).name, re.IGNORECASE)
    return str(prompts.get("query") or "query: ") if is_e5 else ""

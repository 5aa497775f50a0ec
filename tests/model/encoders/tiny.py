"""Tiny random checkpoints, laid out as the hub's are."""

import json
import string

import numpy as np
import safetensors.numpy
import tokenizers

from hotroute.model.encoders.base import EncoderSpec

FAMILIES = ("bert", "mpnet", "xlm-roberta")
WIDTH, INNER, LAYERS, LIMIT = 32, 64, 3, 40
LETTERS = string.ascii_lowercase
VOCABULARY = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", *LETTERS, *(f"##{c}" for c in LETTERS)]
TEXTS = ["a", "play some jazz", "", "wake me at six", "the quick brown fox " * 9, "?", "ok go"]


def tiny_spec(folder, family="bert", pooling="mean_tokens", **changes):
    config = {
        "model_type": family,
        "hidden_size": WIDTH,
        "num_attention_heads": 4,
        "num_hidden_layers": LAYERS,
        "vocab_size": len(VOCABULARY),
        "max_position_embeddings": LIMIT + 2 * (family != "bert"),
    }
    (folder / "1_Pooling").mkdir(parents=True)
    (folder / "1_Pooling/config.json").write_text(json.dumps({f"pooling_mode_{pooling}": True}))
    (folder / "config.json").write_text(json.dumps(config | changes))
    (folder / "tokenizer.json").write_text(_tokenizer().to_str())
    safetensors.numpy.save_file(_weights(config), folder / "model.safetensors")
    return EncoderSpec(str(folder))


def _tokenizer():
    ids = {token: number for number, token in enumerate(VOCABULARY)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(ids))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    marks = [{"ids": [2]}, {"seq": "A"}, {"ids": [3]}]
    tokenizer.post_processor = tokenizers.processors.TemplateProcessing(marks)
    return tokenizer


def _weights(config):
    family = config["model_type"]
    shapes = {
        "embeddings.word_embeddings.weight": (len(VOCABULARY), WIDTH),
        "embeddings.position_embeddings.weight": (config["max_position_embeddings"], WIDTH),
    }
    if family == "mpnet":
        shapes["encoder.relative_attention_bias.weight"] = (32, 4)
        squares, norm = [f"attn.{part}" for part in "qkvo"], "attention.LayerNorm"
    else:
        shapes["embeddings.token_type_embeddings.weight"] = (2, WIDTH)
        squares = ["self.query", "self.key", "self.value", "output.dense"]
        norm = "attention.output.LayerNorm"
    layer = {f"attention.{name}": (WIDTH, WIDTH) for name in squares} | {
        "intermediate.dense": (INNER, WIDTH),
        "output.dense": (WIDTH, INNER),
        "output.LayerNorm": (WIDTH,),
        norm: (WIDTH,),
    }
    parts = {f"encoder.layer.{i}.{name}": s for i in range(LAYERS) for name, s in layer.items()}
    for name, shape in (parts | {"embeddings.LayerNorm": (WIDTH,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    generator, prefix = np.random.default_rng(0), "roberta." if family == "xlm-roberta" else ""
    return {
        prefix + name: generator.normal(name.endswith("Norm.weight"), 0.2, shape).astype("f4")
        for name, shape in shapes.items()
    }

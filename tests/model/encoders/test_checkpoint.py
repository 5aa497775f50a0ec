import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import safetensors.torch

from hotroute.model.encoders.base import EncoderSpec
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.errors import EncoderError
from tests.model.encoders.tiny import TEXTS, tiny_spec

pytestmark = pytest.mark.usefixtures("cache")


@pytest.mark.parametrize(
    "name", ["sentence-transformers/all-MiniLM-L6-v", "./no/such/folder", "two words", "x" * 999]
)
def test_mistyped_name_is_a_clear_error(name, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(EncoderError, match=r"is no folder.*Give a folder, or a hub name"):
        open_encoder(EncoderSpec(name))


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("content", [None, b"", b"[]", b"{}", b"version https://git-lfs"])
def test_broken_file_is_a_clear_error(tmp_path, file, content):
    spec = tiny_spec(tmp_path)
    (tmp_path / file).unlink()
    if content is not None:
        (tmp_path / file).write_bytes(content)
    with pytest.raises(EncoderError, match=tmp_path.name):
        open_encoder(spec)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "gpt2"}, "it is a gpt2 model"),
        ({"hidden_act": "relu"}, "not GELU"),
        ({"num_attention_heads": 5}, "heads do not divide"),
        ({"num_hidden_layers": 9}, "not those of a bert model"),
        ({"hidden_size": 64}, "does not describe embeddings"),
        ({"vocab_size": 10}, "tokenizer.json that came with"),
        ({"pooling": "lasttoken"}, "pools by lasttoken"),
    ],
)
def test_unsupported_model_is_not_run_wrongly(tmp_path, change, message):
    with pytest.raises(EncoderError, match=message):
        open_encoder(tiny_spec(tmp_path, **change))


def test_weights_in_bfloat16_are_read(tmp_path):
    spec, path = tiny_spec(tmp_path), tmp_path / "model.safetensors"
    exact, stored = open_checkpoint(spec).weights(), safetensors.torch.load(path.read_bytes())
    safetensors.torch.save_file({name: value.bfloat16() for name, value in stored.items()}, path)
    rounded = open_checkpoint(spec).weights()["words.weight"]
    np.testing.assert_allclose(rounded, exact["words.weight"], rtol=0.01)


def test_dense_module_is_not_silently_skipped(tmp_path):
    spec = tiny_spec(tmp_path)
    (tmp_path / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    with pytest.raises(EncoderError, match="Dense module"):
        open_checkpoint(spec)


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        ("1_Pooling/config.json", {"pooling_mode_cls_token": True}),
        ("config_sentence_transformers.json", {"prompts": {"classification": "sort: "}}),
        ("sentence_bert_config.json", {"max_seq_length": 8}),
    ],
)
def test_changed_files_cannot_serve_old_rows(tmp_path, file, settings):
    pinned = open_checkpoint(tiny_spec(tmp_path)).spec
    (tmp_path / file).write_text(json.dumps(settings))
    with pytest.raises(EncoderError, match="not the ones that this model was trained with"):
        open_checkpoint(pinned)


def test_moved_folder_is_still_the_same_encoder(tmp_path):
    pinned = open_checkpoint(tiny_spec(tmp_path / "here")).spec
    shutil.move(tmp_path / "here", tmp_path / "there")
    moved = replace(pinned, name=str(tmp_path / "there"))
    assert open_checkpoint(moved).spec == moved


def test_e5_model_is_not_run_without_its_prefix(tmp_path):
    e5, plain = (open_encoder(tiny_spec(tmp_path / name)) for name in ("e5-small", "other"))
    prefixed = plain.encode([f"query: {text}" for text in TEXTS])
    np.testing.assert_allclose(e5.encode(TEXTS).vectors, prefixed.vectors, atol=0.02)
    (ids,), _ = e5.tokenizer(["jazz"])
    assert ids[e5.tokenizer.lead : -1] == e5.tokenizer.pieces("jazz")


def test_folder_copied_without_its_pooling_is_refused_unless_a_model_was_trained_on_it(tmp_path):
    spec = tiny_spec(tmp_path)
    shutil.rmtree(tmp_path / "1_Pooling")
    trained_on = open_checkpoint(spec).spec
    (tmp_path / "modules.json").write_text('[{"type": "sentence_transformers.models.Pooling"}]')
    with pytest.raises(EncoderError, match=r"has no 1_Pooling/config\.json"):
        open_checkpoint(spec)
    assert open_checkpoint(trained_on).spec == trained_on

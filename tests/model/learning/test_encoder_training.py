from dataclasses import replace

import numpy as np
import pytest
import torch

from hotroute.model.encoders.base import BILSTM, EncoderSpec
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.errors import DeviceError, EncoderError
from hotroute.model.learning import encoder_training
from hotroute.model.learning.encoder_training import train_encoder
from hotroute.model.learning.examples import encode_domains
from hotroute.model.learning.model import Model
from hotroute.model.routing.recipe import PAPER
from hotroute.model.runtime.devices import Runtime
from tests.model.building import a_domain, a_query, an_example, answers_of
from tests.model.encoders.tiny import FAMILIES, TEXTS, tiny_spec

EXACT = Runtime("cpu", "fp32")
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


def domain(name, *words):
    frames = ("{}", "some {} please", "i want {}", "{} for me now")
    return a_domain(name, tuple(an_example(f.format(word)) for word in words for f in frames))


MUSIC, FOOD = domain("music", "jazz", "rock", "blues"), domain("food", "pizza", "soup", "rice")


@pytest.fixture(scope="module")
def bilstm():
    return open_encoder(train_encoder(EncoderSpec(BILSTM), [MUSIC, FOOD], EXACT))


def separation(spec):
    """How much closer a domain's examples are to each other than to the other domain's."""
    encode = open_encoder(spec, EXACT).encode
    music, food = (encode([e.utterance for e in d.examples]).vectors for d in (MUSIC, FOOD))
    return ((music @ music.T).mean() + (food @ food.T).mean()) / 2 - (music @ food.T).mean()


def test_paper_recipe_on_the_bilstm_can_be_served(bilstm):
    model = Model.fit(bilstm, PAPER, encode_domains([MUSIC, FOOD], bilstm))
    answers = answers_of(model, [a_query("give me JAZZ"), a_query("give me soup")])
    assert [answer.candidates[0].domain for answer in answers] == ["music", "food"]
    assert separation(bilstm.spec) > 0.5


def test_unknown_words_are_all_one_token(bilstm):
    (ids,), _ = bilstm.tokenizer(["Jazz zeppelin, 天気"])
    assert bilstm.tokenizer.spell(ids) == ["[CLS]", "jazz", *["[UNK]"] * 4, "[SEP]"]


def test_bilstm_vector_does_not_depend_on_its_batch(bilstm):
    batched = bilstm.encode(TEXTS, states=True)
    for text, vector, tokens in zip(TEXTS, batched.vectors, batched.tokens, strict=True):
        alone = bilstm.encode([text], states=True)
        np.testing.assert_allclose(alone.vectors[0], vector, atol=1e-5)
        np.testing.assert_allclose(alone.tokens[0].states, tokens.states, atol=1e-5)
        assert tokens.states.shape == (len(tokens.ids), 3 * bilstm.width)


def test_encoder_never_sees_a_probe(bilstm):
    words = a_domain("words", tuple(an_example(f"word{i}") for i in range(10)))
    encoder = open_encoder(train_encoder(EncoderSpec(BILSTM), [words], EXACT))
    (encoded,) = encode_domains([words], encoder)
    unknown = [encoder.tokenizer.pieces(text) == [0] for text in encoded.inputs.texts]
    assert np.flatnonzero(unknown).tolist() == sorted(encoded.probes) != []


def test_bilstm_without_its_own_weights_is_a_clear_error(bilstm):
    with pytest.raises(EncoderError, match="no weights until it is trained"):
        open_encoder(EncoderSpec(BILSTM))
    with pytest.raises(EncoderError, match="not the ones"):
        open_encoder(replace(bilstm.spec, trained=bilstm.spec.trained[:-1]))
    with pytest.raises(EncoderError, match="no examples"):
        train_encoder(EncoderSpec(BILSTM), [a_domain("empty")], EXACT)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", FAMILIES)
def test_tuning_parts_the_domains_for_a_cpu_to_serve(tmp_path, monkeypatch, family, device):
    brisk = encoder_training._TUNING._replace(rate=2e-3, epochs=30)
    monkeypatch.setattr(encoder_training, "_TUNING", brisk)
    spec, told = tiny_spec(tmp_path, family), []
    tuned = train_encoder(spec, [MUSIC, FOOD], Runtime(device), told.append)
    assert separation(tuned) > separation(spec) + 0.05
    assert told == sorted(told)
    assert told[-1] == pytest.approx(1)


def test_tuning_again_does_not_build_on_the_last_tuning(tmp_path):
    plain = open_encoder(tiny_spec(tmp_path), EXACT).spec
    once = open_encoder(train_encoder(plain, [MUSIC, FOOD], EXACT), EXACT).spec
    twice = open_encoder(train_encoder(once, [FOOD, MUSIC], EXACT), EXACT).spec
    assert plain.fingerprint != once.fingerprint == twice.fingerprint


@pytest.mark.parametrize(
    "domains",
    [
        [a_domain("one", (an_example("hi"),))],
        [a_domain("told", (), "Plays music"), a_domain("a"), FOOD],
    ],
)
def test_tiny_domains_do_not_break_training(tmp_path, domains):
    for spec in (EncoderSpec(BILSTM), tiny_spec(tmp_path)):
        vectors = open_encoder(train_encoder(spec, domains, EXACT), EXACT).encode(TEXTS).vectors
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def test_running_out_of_memory_names_the_remedy(tmp_path):
    def exhaust(_):
        raise torch.OutOfMemoryError

    with pytest.raises(DeviceError, match="smaller encoder"):
        train_encoder(tiny_spec(tmp_path), [MUSIC], EXACT, exhaust)

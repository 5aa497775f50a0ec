from dataclasses import replace

import pytest
import torch

from benchmarks.domain_attention import methods
from benchmarks.domain_attention.attention import AttentionForm
from benchmarks.domain_attention.label_embeddings import embed_labels
from benchmarks.domain_attention.lexicon import piece_vectors
from benchmarks.domain_attention.networks import Settings
from hotroute.model.experts.score import score
from tests.model.building import a_slot, an_example
from tests.model.experts.corpus import generate

QUICK = Settings(epochs=1, least_steps=40, batch=8, rate=0.02, dropout=0.1)
FLIGHTS = generate("flights", 60).examples
TRAIN, TEST = FLIGHTS[:40], FLIGHTS[40:]
SOURCES = {name: generate(name).examples for name in ("weather", "hotels")}


def has_learnt(model):
    result = score(TEST, model.predict([row.utterance for row in TEST]))
    return result.intent_accuracy > 0.9 and result.slot_f1 > 0.8


@pytest.fixture(scope="module")
def panel():
    return methods.train_panel(SOURCES, QUICK)


@pytest.mark.parametrize("loss", ["crf", "local"])
def test_the_base_model_learns_under_either_loss(loss):
    assert has_learnt(methods.train_target(TRAIN, replace(QUICK, slot_loss=loss)))


def test_union_and_da_learn_the_target_beside_the_sources():
    domains, settings = SOURCES | {"flights": TRAIN}, replace(QUICK, least_steps=100)
    adapted = methods.train_adapted(domains, settings)
    assert adapted["flights"].shared is adapted["hotels"].shared
    assert adapted["flights"].context is not adapted["hotels"].context
    assert has_learnt(adapted["flights"])
    assert has_learnt(methods.train_union(domains, settings))


@pytest.mark.parametrize("form", [methods.DE_B, methods.DE_2, AttentionForm("bilinear")])
def test_attending_learns_and_leaves_the_experts_frozen(panel, form):
    before = [weight.clone() for weight in panel.experts["weather"].parameters()]
    model = methods.train_attending(TRAIN, panel, form, QUICK)
    assert has_learnt(model)
    assert all(map(torch.equal, before, panel.experts["weather"].parameters()))
    assert sum(model.attention_by_expert(["fly me to Oslo"]).values()) == pytest.approx(1)


def test_selective_attention_takes_the_k_that_is_best_on_dev(panel):
    rushed = replace(QUICK, least_steps=6)
    best, models = methods.train_selective(TRAIN, TEST, panel, rushed, tops=(1, 2))
    merits = {
        k: score(TEST, m.predict([r.utterance for r in TEST])).merit for k, m in models.items()
    }
    assert merits[best] == max(merits.values()) > min(merits.values())


def test_labels_on_the_same_words_get_like_embeddings():
    labelled = [("Oslo", "city"), ("Oslo", "place"), ("today", "day")]
    rows = [an_example(text, slots=(a_slot(name, 0, len(text)),)) for text, name in labelled]
    vectors = embed_labels(rows, 8)
    assert vectors["B-city"] @ vectors["B-place"] > vectors["B-city"] @ vectors["B-day"] + 1


def test_pretrained_word_vectors_know_words_that_no_example_holds(encoder):
    vector = piece_vectors(encoder)
    assert vector("Monday") @ vector("friday") > vector("Monday") @ vector("guitar")

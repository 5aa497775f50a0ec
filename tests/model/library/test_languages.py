"""The examples choose the encoder, and other languages are answered as English is."""

import copy
import logging

import pytest

from hotroute.model import Router
from hotroute.model.encoders import loading
from hotroute.model.encoders.base import DEFAULT_ENCODER, MULTILINGUAL_ENCODER
from hotroute.model.encoders.choice import Languages, encoder_for
from hotroute.model.errors import EncoderError
from hotroute.model.schema.domain import Domain
from hotroute.model.text.languages import is_foreign
from hotroute.model.text.scripts import grams_of, words_in
from tests.languages import ASKED_IN_RUSSIAN, RUSSIAN
from tests.model.library.examples import THREE


@pytest.fixture(scope="module")
def russian():
    return Router().fit(RUSSIAN)


def answers(router):
    return {text: router.classify(text).domain for text in ASKED_IN_RUSSIAN}


def test_russian_examples_are_answered_by_default_and_after_saving(russian, tmp_path):
    russian.save(tmp_path / "router")
    for router in (russian, Router.load(tmp_path / "router")):
        assert (router.encoder, answers(router)) == (MULTILINGUAL_ENCODER, ASKED_IN_RUSSIAN)


def test_the_english_encoder_does_not_refuse_every_russian_request(caplog):
    router = Router(encoder=DEFAULT_ENCODER).fit(RUSSIAN)
    assert "are not in English" in caplog.text
    router.rebuild()
    assert router.encoder == DEFAULT_ENCODER
    assert router.classify("какая погода в пятницу").domain == "weather"


def test_a_router_follows_its_examples_to_another_language_and_back(russian, router, caplog):
    caplog.set_level(logging.WARNING)
    router.add("счёт", RUSSIAN["bank"], force=True)
    assert router.encoder == MULTILINGUAL_ENCODER
    assert "Examples of 'счёт' are not in English, so the encoder is now" in caplog.text
    assert router.classify(THREE["weather"][0] + " now").domain == "weather"
    router.remove("счёт")
    router.rebuild()
    assert router.encoder == DEFAULT_ENCODER


def test_an_encoder_that_cannot_be_had_is_an_error_that_changes_nothing(router, monkeypatch):
    def offline(_, spec):
        raise EncoderError(f"{spec.name} cannot be downloaded")

    before = router.definitions()
    monkeypatch.setattr(loading.Encoders, "open", offline)
    with pytest.raises(EncoderError, match="multilingual"):
        router.add("счёт", RUSSIAN["bank"], force=True)
    assert router.definitions() == before


@pytest.mark.parametrize(
    ("typed", "read"),
    [("прогонз погоды", "прогноз погоды"), ("Заблокируйй", "Заблокируй"), ("карта", "карта")],
)
def test_a_slip_is_repaired_from_the_examples_own_words(russian, typed, read):
    assert copy.copy(russian)._state.model.features.clean(typed).text == read


@pytest.mark.parametrize(
    "text",
    [
        "wie wird das Wetter morgen",
        "¿dónde está mi paquete?",
        "annuler ma commande",
        "voglio cancellare l'ordine",
        "gdzie jest moja paczka",
        "hủy đơn hàng của tôi",
        "मेरा ऑर्डर कहाँ है",
        "iphone 15 价格",
        "ยกเลิกคำสั่งซื้อ",
    ],
)
def test_other_languages_are_told_from_english(text):
    assert is_foreign(text)


@pytest.mark.parametrize(
    "text",
    [
        "flights to São Paulo",
        "atorvastatin calcium dosage",
        "play 紅蓮華 please",
        "list_pull_requests owner/repo",
        "wher is my ordr",
        "\uff48\uff45\uff4c\uff50 \uff4d\uff45",
        "👍 12345",
    ],
)
def test_names_jargon_and_slips_do_not_make_a_text_foreign(text):
    assert not is_foreign(text)


def test_a_few_foreign_examples_or_refusals_cost_no_download():
    own = {name: Domain(name=name, examples=examples) for name, examples in THREE.items()}
    own["weather"] = Domain(name="weather", examples=[*THREE["weather"], "какая погода"])
    own["no"] = Domain(name="no", examples=RUSSIAN["bank"], availability="never")
    assert encoder_for({name: Languages.of(each) for name, each in own.items()}) == DEFAULT_ENCODER


def test_words_keep_their_vowel_signs_and_unspaced_scripts_share_pieces():
    assert words_in("मेरा खाता") == ["मेरा", "खाता"]
    assert words_in("u\u0308ber") == ["\u00fcber"]
    for one, other in (
        ("アラームを消して", "朝のアラーム"),
        ("주문을", "주문은"),
        ("ยกเลิกเลย", "ขอยกเลิก"),
        ("दिखाओ", "दिखाइए"),
    ):
        assert set(grams_of(words_in(one))) & set(grams_of(words_in(other))), one

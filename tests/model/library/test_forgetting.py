"""No blob of a state holds the words of an example that has gone. The texts are model-written."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.torch
import torch

from hotroute.model import Router
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import Patch, Rebuild, Write
from hotroute.model.encoders.base import BILSTM, EncoderSpec
from hotroute.model.encoders.bilstm import BiLstm, BiLstmEncoder, WordIds
from hotroute.model.experts import head
from hotroute.model.experts.score import Score
from hotroute.model.experts.weights import with_header
from hotroute.model.runtime.blobs import Blob
from hotroute.model.state.amendments import Amendments
from hotroute.model.state.codec import Codec, decode_domain, encode_domain
from hotroute.model.state.migrate import read_encoder, without_plain_words
from hotroute.model.state.parts import pack_encoder
from hotroute.model.text.keys import text_key
from tests.model.library.examples import flights
from tests.model.library.test_corrections import scores, teach

NAME = "Zwolinska"
TEXT = f"send flowers to Mrs {NAME}"
FORMAT2 = Path(__file__).parents[2] / "compatibility" / "format2" / "router.zip"


def holds(state, word=NAME):
    _, blobs = Codec(None, None).encode(state)
    return any(word.lower().encode() in blob.read().lower() for blob in blobs)


def removal(router, domain, text):
    return Write(policy=router._policy, patch=Patch(name=domain, remove_examples=[text]))


@pytest.mark.parametrize("encoder", [None, BILSTM])
def test_a_name_that_a_rebuild_read_goes_with_its_example(router, encoder):
    teach(router, TEXT, "bank")
    router._apply(Rebuild(encoder=encoder))
    before = scores(router, f"is it raining, {NAME}")
    assert holds(router._state)
    router._apply(removal(router, "bank", TEXT))
    assert not holds(router._state)
    assert scores(router, f"is it raining, {NAME}")["weather"] == pytest.approx(before["weather"])


def test_an_example_that_moves_leaves_nothing_in_a_large_domain(router):
    router.add("big", [TEXT, *(f"track parcel number {n} for me" for n in range(160))])
    teach(router, TEXT, "music")
    router.remove("music")
    assert not holds(router._state)


@pytest.fixture
def attending(router, monkeypatch):
    """The expert of `trips` attends to that of `flights`, which knows the name as a value."""
    monkeypatch.setattr(head, "_STEPS", (5, 5))
    merits = iter([1, 0])
    monkeypatch.setattr(Score, "merit", property(lambda _: next(merits)))
    city = {"name": "city", "start": 20, "end": 29, "canonical": f"{NAME} Airport"}
    router.add("flights", [*flights(), {"utterance": TEXT, "slots": [city]}])
    again = [each | {"utterance": each["utterance"] + " soon"} for each in flights()]
    router.add("trips", [*flights(), *again], force=True)
    assert router._state.experts["trips"].sources
    return router


def test_no_expert_keeps_a_removed_value_even_before_it_is_trained_again(attending):
    state, _ = apply(attending._state, removal(attending, "flights", TEXT), attending._encoders)
    assert state.outdated_experts(["flights"]) and not holds(state)


def test_an_older_releases_copy_of_an_expert_loses_its_values(attending):
    whole, new = attending._state.experts["flights"].plain, attending._state.domains["trips"]
    reading = Blob.of(with_header(new.expert.attending.read(), sources=(whole.hash,)))
    old = replace(new.expert, attending=reading, sources=(whole,))
    attending.remove("flights")
    blobs, note = encode_domain(new.with_expert(old), attending._state.model.probe_scores["trips"])
    del note["expert"]["bare_sources"]
    by_hash, entry = {b.hash: b for b in blobs.values()}, {p: b.hash for p, b in blobs.items()}
    stored, _ = decode_domain(entry, note, lambda names: [by_hash[n].read() for n in names])
    state = attending._state.with_experts({"trips": stored.expert})
    assert holds(state) and not holds(state := without_plain_words(state))
    assert state.experts["trips"].attending == new.expert.attending


def test_an_older_releases_base_and_amendments_lose_their_words_and_no_answer_changes(tmp_path):
    router = Router.load(FORMAT2)
    state, name = router._state, "parcels"
    gone = state.domains[name].read().expanded()[0].utterance
    pending = state.domains[name].pending().then(Amendments({text_key(gone): None}))
    amended = replace(state.domains[name], amendments=Blob.of(pending.to_bytes()))
    router._state = state = replace(state, domains={**state.domains, name: amended})
    asked = [gone, "trakc my parcl", "hi there, is it goign to rain? thanks, Ann"]
    before = router.classify_batch(asked), router.definitions()
    assert holds(state, f'"{gone}"') and holds(state, '"spellings"')
    router._state = state = without_plain_words(state)
    assert not holds(state, f'"{gone}"') and not holds(state, '"spellings"')
    assert without_plain_words(state) is state
    router.save(tmp_path / "saved")
    router = Router.load(tmp_path / "saved")
    assert (router.classify_batch(asked), router.definitions()) == before
    router.add("boxes", ["track my box", "where is my box"], force=True)  # It reads the exemplars.


def test_an_older_releases_bilstm_loses_its_words_and_keeps_its_fingerprint():
    words = ["[UNK]", "[CLS]", "[SEP]", "mrs", NAME.lower()]
    spelt = torch.frombuffer(bytearray(json.dumps(words).encode()), dtype=torch.uint8)
    stored = safetensors.torch.save(BiLstm(WordIds.of(words)).state_dict() | {"vocabulary": spelt})
    described = Blob.of(pack_encoder(EncoderSpec(BILSTM, None, Blob.of(stored).hash)))
    spec = read_encoder({"encoder": described, "encoder_weights": Blob.of(stored)})
    assert BiLstmEncoder(spec, "cpu").spec.fingerprint == Blob.of(stored).hash
    assert NAME.lower().encode() not in spec.trained
    assert BiLstmEncoder(spec, "cpu").tokenizer([f"to Mrs {NAME}"])[0] == [[1, 0, 3, 4, 2]]

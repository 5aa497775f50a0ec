import subprocess
import sys

import numpy as np
import pytest
import torch

from hotroute.model.errors import ModelError
from hotroute.model.experts import examples as examples_module
from hotroute.model.experts import training
from hotroute.model.experts.expert import Expert
from hotroute.model.experts.features import encode_all_words
from hotroute.model.experts.head import Tensors, train_head
from hotroute.model.experts.labels import Labels, best_tags
from hotroute.model.experts.score import Score
from hotroute.model.experts.sources import SHORTLIST, choose_sources, shortlist
from hotroute.model.experts.training import train_expert
from hotroute.model.experts.weights import Header, pack
from hotroute.model.runtime.blobs import Blob
from hotroute.model.schema.answer import SlotValue
from tests.model.building import a_domain, a_slot, an_example
from tests.model.experts.corpus import generate


def quiet(_):
    pass


def parse(expert, encoder, text):
    return expert.parse(next(encode_all_words([text], encoder)))


def values(result, text):
    return {slot.name: text[slot.start : slot.end] for slot in result.slots}


@pytest.fixture(scope="module")
def weather(encoder):
    return train_expert(generate("weather"), encoder)


@pytest.fixture(scope="module")
def one_example(encoder):
    row = an_example("play NYC radio", intent="play", slots=(a_slot("station", 5, 8, "WNYC"),))
    return train_expert(a_domain("radio", (row,)), encoder)


def test_a_value_that_no_example_holds_is_still_found(weather, encoder):
    text = "will it rain tomorrow in Madrid"
    result = parse(weather.expert(), encoder, text)
    assert result.intent.name == "forecast"
    assert values(result, text) == {"day": "tomorrow", "city": "Madrid"}
    assert weather.held_out.intent_samples == 8
    assert weather.held_out.slot_f1 > 0.8


@pytest.mark.parametrize("start", ["👩‍👩‍👧 ", "İİİ ", "e\u0301e\u0301 ", "\u200bﬁ ", "so " * 400])
def test_offsets_do_not_drift_after_odd_or_truncated_text(weather, encoder, start):
    text = start + "weather in Oslo tomorrow"
    slots = parse(weather.expert(), encoder, text).slots
    assert SlotValue("city", "Oslo", len(start) + 11, len(start) + 15) in slots


@pytest.mark.parametrize("text", ["\u200b", "😀", "\u0301", "a1" * 16_000, "あ" * 32_768, "[UNK]"])
def test_text_with_no_known_tokens_gets_an_answer(weather, encoder, text):
    result = parse(weather.expert(), encoder, text)
    assert 0 < result.intent.confidence <= 1
    assert all(0 <= slot.start < slot.end <= len(text) for slot in result.slots)


def test_slots_are_found_in_text_without_spaces(encoder):
    patterns = {
        "天気": ["[day]の[city]の天気は", "[city]は[day]晴れますか", "[city]の気温を教えて"]
    }
    words = {
        "city": ["東京", "大阪", "札幌", "ロンドン", "名古屋"],
        "day": ["明日", "今日", "金曜日"],
    }
    expert = train_expert(generate("天気", 30, patterns, words), encoder).expert()
    text = "金曜日のロンドンの天気は"
    assert values(parse(expert, encoder, text), text) == {"day": "金曜日", "city": "ロンドン"}


def test_training_does_not_depend_on_example_order_or_torchs_own_seed(weather, encoder):
    domain = generate("weather")
    again = train_expert(
        domain.replaced(examples=domain.examples[::-1]), encoder, progress=lambda _: torch.rand(1)
    )
    assert again == weather


def test_one_example_is_enough_and_gives_its_canonical_value(one_example, encoder):
    result = parse(one_example.expert(), encoder, "play nyc radio")
    assert (result.intent.name, result.slots) == (
        "play",
        [SlotValue("station", "nyc", 5, 8, "WNYC")],
    )
    assert one_example.held_out.intent_accuracy is None


def test_unannotated_examples_do_not_teach_that_there_are_no_slots(encoder):
    rows = generate("flights", 60).examples
    some = [row.replaced(intent=None) for row in rows[:12]]
    others = [row.replaced(slots=None) for row in rows[12:]]
    trained = train_expert(a_domain("flights", (*some, *others, an_example("hello"))), encoder)
    result = parse(trained.expert(), encoder, text := "cancel my flight to Lima")
    assert (result.intent.name, values(result, text)) == ("cancel", {"city": "Lima"})


@pytest.mark.parametrize("missing", ["intent", "slots"])
def test_intents_alone_or_slots_alone_give_only_what_was_taught(weather, encoder, missing):
    rows = tuple(row.replaced(**{missing: None}) for row in generate("flights", 25).examples)
    trained = train_expert(a_domain("flights", rows), encoder, [weather.plain])
    result = parse(trained.expert(), encoder, "cancel my flight to Lima")
    assert (
        (result.intent is None) == (trained.held_out.intent_accuracy is None) != (not result.slots)
    )
    assert (result.intent is None) == (missing == "intent")


@pytest.mark.parametrize("helps", [True, False])
def test_attention_is_kept_only_where_it_helps(weather, encoder, monkeypatch, helps):
    def measure(expert, *_):
        return Score(10, 5 + (helps and bool(expert.header.sources)))

    monkeypatch.setattr(training, "measure", measure)
    trained = train_expert(generate("flights"), encoder, [weather.plain])
    attended = parse(trained.expert(), encoder, "fly me to Oslo").attended
    assert attended == ([("weather", 1.0)] if helps else [])
    assert trained.sources == ({Blob.of(weather.plain).hash: weather.plain} if helps else {})
    assert trained.reason.startswith("Attention helped" if helps else "Attention did not help")
    assert Expert(trained.plain).header.sources == ()


def test_a_large_domain_does_not_try_attention(weather, encoder, monkeypatch):
    monkeypatch.setattr(training, "_ENOUGH_ALONE", 20)
    trained = train_expert(generate("flights"), encoder, [weather.plain])
    assert trained.attending is None and "does not need attention" in trained.reason


def test_two_threads_train_the_same_expert_and_both_stop_when_told(weather, encoder):
    trainer, told = training.ExpertTrainer(generate("weather"), encoder), []
    assert trainer.run(told.append, threads=2) == weather
    assert told == sorted(told) and told[-1] == 1
    steps, told = len(told), []

    def interrupt_once(share):
        told.append(share)
        if len(told) == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        trainer.run(interrupt_once, threads=2)
    assert len(told) < steps / 4


@pytest.mark.parametrize("attends", [False, True])
def test_numpy_answers_as_the_trained_network_does(weather, one_example, encoder, attends):
    sources = {"a": weather.expert(), "b": one_example.expert()} if attends else {}
    chance = np.random.default_rng(0)  # Noisy intents, so that confidences are not all 1.
    examples = [e.replaced(intent=str(chance.integers(3))) for e in generate("hotels").examples]
    rows, labels = examples_module.read_rows(examples, encoder, quiet), Labels.of(examples)
    head = train_head(Tensors(rows[:30], labels, list(sources.values()), "cpu"), 0, quiet)
    expert = Expert(pack(Header("x", None, labels, {}, tuple(sources)), head.export()), sources.get)
    with torch.no_grad():
        states, intents, _ = Tensors(rows, labels, list(sources.values()), "cpu").run(
            head, np.arange(len(rows))
        )
        scores, steps = head.slots.scores(states).numpy(), head.slots.steps().numpy()
    for (_, reading), tag_scores, chances in zip(rows, scores, intents.softmax(1), strict=True):
        result = expert.parse(reading)
        tags = best_tags(tag_scores[: len(reading.words)], steps)
        assert result.slots == labels.slots_of(tags, reading.words, reading.text)
        assert result.intent.confidence == pytest.approx(chances.max().item(), abs=0.003)


def test_the_source_that_knows_the_slots_is_chosen(weather, one_example, encoder):
    examples = generate("flights").examples
    rows = examples_module.read_rows(examples, encoder, quiet)
    candidates = {"a": one_example.expert(), "b": weather.expert(), "c": one_example.expert()}
    assert choose_sources(rows, Labels.of(examples), candidates)[0] == "b"


def test_only_a_few_of_a_thousand_experts_are_tried():
    centres = dict(zip(map(str, range(1000)), np.eye(1000), strict=True))
    names = shortlist(centres["617"], centres)
    assert (names[0], len(names)) == ("617", SHORTLIST)


def test_a_huge_domain_is_sampled_without_losing_a_rare_label(encoder, monkeypatch):
    monkeypatch.setattr(examples_module, "MAX_ROWS", 20)
    rare = an_example("is it icy", intent="roads", slots=(a_slot("hazard", 6, 8),))
    trained = train_expert(a_domain("w", (*generate("weather", 500).examples, rare)), encoder)
    labels = trained.expert().header.labels
    assert "roads" in labels.intents and "hazard" in labels.slots
    assert "20 of 501" in trained.warnings[0] and "inside a word" in trained.warnings[1]


def test_copies_of_a_text_are_not_both_learnt_and_held_out(encoder):
    examples = generate("weather").examples
    shouted = [row.replaced(utterance=row.utterance.upper()) for row in examples]
    sides = examples_module.hold_out(
        examples_module.read_rows([*examples, *shouted], encoder, quiet)
    )
    learnt, held_out = ({row.utterance.lower() for row, _ in side} for side in sides)
    assert held_out and not learnt & held_out


def test_too_many_slot_names_are_refused_before_any_training(encoder):
    rows = tuple(an_example("a b", slots=(a_slot(f"s{i}", 0, 1),)) for i in range(201))
    with pytest.raises(ModelError, match="201 slot names"):
        train_expert(a_domain("big", rows), encoder)


def test_answering_does_not_import_torch():
    code = "import sys, hotroute.model.experts.expert; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

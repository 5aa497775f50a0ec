import itertools

import pytest
import torch

from benchmarks.domain_attention.attention import AttentionForm, PaperAttention
from hotroute.model.experts.attention import Advice
from hotroute.model.experts.labels import UNLABELLED, Labels, best_tags
from hotroute.model.experts.layers import PaddedBiLstm, SlotLayer
from hotroute.model.experts.score import score
from tests.model.building import a_slot, an_example


@pytest.mark.parametrize("seed", range(5))
def test_crf_loss_and_viterbi_agree_with_trying_every_path(seed):
    torch.manual_seed(seed)
    layer, states = SlotLayer(4, 5).requires_grad_(False), torch.randn(2, 4, 4) * 3
    layer.transitions.normal_()
    scores, steps = layer.scores(states)[0, :3], layer.steps()
    paths = {
        path: sum(scores[i, t] + steps[(0, *path)[i], t] for i, t in enumerate(path))
        for path in itertools.product(range(5), repeat=3)
    }
    tags = torch.tensor([[1, 2, 0, UNLABELLED], [UNLABELLED] * 4])
    expected = torch.stack(list(paths.values())).logsumexp(0) - paths[1, 2, 0]
    assert layer.loss(states, tags).item() == pytest.approx(expected.item(), abs=1e-4)
    assert tuple(best_tags(scores.numpy(), steps.numpy())) == max(paths, key=paths.get)


def test_padding_does_not_reach_a_rows_states():
    lstm, rows = PaddedBiLstm(3, 2), torch.randn(2, 5, 3)
    real = torch.arange(5) < torch.tensor([[3], [5]])
    assert torch.allclose(lstm(rows, real)[0, :3], lstm(rows[:1, :3], real[:1, :3])[0], atol=1e-6)


@pytest.mark.parametrize("scorer", ["uniform", "dot", "bilinear", "feedforward"])
def test_selective_attention_hears_only_the_surest_experts(scorer):
    torch.manual_seed(0)
    certainty = torch.tensor([0.1, 0.9, 0.2, 0.8]).expand(1, 3, 4)
    advice = Advice(torch.randn(1, 3, 4, 8), torch.randn(1, 3, 4, 8), certainty)
    weights = PaperAttention(8, AttentionForm(scorer, top=2)).weights(torch.randn(1, 3, 8), advice)
    assert torch.allclose(weights[..., [1, 3]].sum(2), torch.ones(1, 3))
    assert not weights[..., [0, 2]].any()


def test_neighbouring_slots_of_one_name_stay_apart_and_none_spans_unread_text():
    example = an_example("a b c", slots=(a_slot("x", 0, 1), a_slot("x", 2, 5)))
    labels, words = Labels.of([example]), [(0, 1), (2, 3), (4, 5)]
    tags = labels.tags_of(example, words).tolist()
    assert [slot.value for slot in labels.slots_of(tags, words, "a b c")] == ["a", "b c"]
    assert len(labels.slots_of(tags, words, "a b c", gap=2)) == 3


def test_a_partly_right_span_and_an_unannotated_row_earn_nothing():
    rows = [
        an_example("a b c", slots=(a_slot("x", 0, 1), a_slot("y", 2, 5))),
        an_example("d", intent="i"),
    ]
    result = score(
        rows, [("j", [a_slot("x", 0, 1), a_slot("y", 2, 3)]), ("i", [a_slot("x", 0, 1)])]
    )
    assert (result.intent_accuracy, result.slot_f1) == (1.0, 0.5)

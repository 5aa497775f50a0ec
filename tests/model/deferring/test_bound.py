"""The rule and the ledger on made-up streams, where each answer's true risk is known."""

import itertools

import numpy as np
import pytest

from hotroute.model.deferring.auditor import Auditor
from hotroute.model.deferring.figures import savings
from hotroute.model.deferring.records import Doubt, name_hash
from hotroute.model.deferring.risk import SIGNS, RiskModel
from hotroute.model.schema.answer import Answer

ANSWERS = [Answer("a", 1, "matched", [], [], defer=defer) for defer in (False, True)]
AT_ONCE = 100


class Stream:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.auditor = Auditor(0.05, b"secret", itertools.count(10**9, 0.1).__next__)

    def send(self, count, *, blind=0.0, returns=True):
        """The share that was local, and its error. A `blind` share is wrong whatever its signs."""
        auditor, wrong = self.auditor, []
        for _ in range(count // AT_ONCE):
            signs, rule = np.zeros((AT_ONCE, SIGNS)), auditor.rule
            signs[:, 0], signs[:, 1] = 1, self.random.normal(size=AT_ONCE)
            right = self.random.random(AT_ONCE) < (1 - blind) / (1 + np.exp(-2.5 - 2 * signs[:, 1]))
            risks = rule.model.risks(signs, [name_hash("a")] * AT_ONCE)[0]
            chances = np.where(risks < rule.cut, rule.chances(risks), 0)
            for own, is_right, risk, chance in zip(signs, right, risks, chances, strict=True):
                doubt = Doubt(own.tolist(), name_hash("a"), False, risk, chance, True)
                deferred = not chance or self.random.random() < chance
                ticket = auditor.count("text", ANSWERS[bool(deferred)], doubt, False).ticket
                if not ticket:
                    wrong.append(not is_right)
                elif returns:
                    auditor.take_back(auditor.read(ticket, "text"), "text", "ab"[not is_right])
            auditor.absorb([auditor.take()[0]])
        return len(wrong) / count, np.mean(wrong or 0)


def test_much_is_saved_within_the_bound_and_the_interval_holds_the_error():
    within = covered = 0
    for seed in range(8):
        stream = Stream(seed)
        saved, error = stream.send(3_000)
        said = savings(stream.auditor.ledger)
        assert saved > 0.3 and said.saved == pytest.approx(saved, abs=1e-3)
        within += error <= 0.05
        covered += said.interval[0] <= error <= said.interval[1]
    assert within >= 7 and covered >= 7


def test_nothing_is_local_before_any_check_or_with_a_teacher_that_cannot_be_predicted():
    assert Stream(0).send(500, returns=False)[0] == 0
    assert Stream(0).send(3_000, blind=0.4)[0] < 0.01


def test_errors_that_no_sign_shows_are_found_by_the_audits():
    stream = Stream(0)
    stream.send(3_000)
    stream.send(2_000, blind=0.4)
    assert stream.send(1_000, blind=0.4)[0] < 0.1


def test_tickets_that_stop_coming_back_stop_local_answers_until_they_do():
    stream = Stream(0)
    stream.send(1_500)
    stream.send(2_000, returns=False)
    assert stream.auditor.rule.audits_missing and stream.send(200, returns=False)[0] == 0
    stream.send(300)
    assert stream.send(500)[0] > 0.4


def test_a_refusal_is_not_trusted_where_the_teacher_has_never_refused():
    stream, unfamiliar = Stream(0), np.zeros((1, SIGNS))
    stream.send(500)
    unfamiliar[0, [0, 4, 7]] = 1, -4, 3
    assert RiskModel().stray.chances(unfamiliar, [0]) > 0.99
    assert min(stream.auditor.rule.model.risks(unfamiliar, [0])) > 0.9

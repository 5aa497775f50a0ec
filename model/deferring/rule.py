"""Which answers are trusted, and how often they are audited.

The cut is the highest risk at which the trusted answers are expected to stay within the bound. It
falls while the upper end of the ledger's interval is over the bound.
"""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hotroute.model.deferring.ledger import Ledger
from hotroute.model.deferring.records import RISK_BINS
from hotroute.model.deferring.risk import RiskModel
from hotroute.model.runtime.arrays import Array

MAX_ERROR = 0.05
"""The bound that a language model implies, where none is given."""

_EDGES = np.geomspace(0.0005, 1, RISK_BINS)
_CENTRES = _EDGES * (_EDGES[0] / _EDGES[1]) ** 0.5
# `python -m benchmarks.llm_settings DATA` measures these.
_LEAST_CHECKS = 100
_MOST_CHECKS = 3_000
_RECENT_RISKS = 400  # Requests.
# These two count errors that the bound allows. 80 of them are 1,600 answers at 5%.
_PAID_BACK_WITHIN, _SHORT_WINDOW = 80, 60
_SHORT_ALLOWANCE = 1.4
# How far the plan leans from the likeliest ratio toward the highest. At 0.8, one made-up stream in
# twenty passes the bound, where the risks are exactly right and nothing is learnt.
_CAUTION = 0.8
_LEAST_AIM = 0.5  # Of the bound. With no local answers at all, nothing would be paid back.
_AUDIT_RATE, _AUDIT_DECAY, _LEAST_RATE = 2.0, 0.75, 0.027
_LEAST_CHANCE = 0.01


@dataclass(frozen=True)
class Rule:
    """It never changes, so a batch is judged under one. The first one trusts nothing."""

    model: RiskModel = field(default_factory=RiskModel)
    cut: float = 0
    """An answer is trusted if its risk is under this."""
    audit_rate: float = math.inf
    """Infinite while audits are missing: every trusted answer is then audited."""
    is_fitted: bool = False

    @property
    def audits_missing(self) -> bool:
        return self.is_fitted and self.audit_rate == math.inf

    def chances(self, risks: Array) -> Array:
        """Of an audit. Chances that grow with the root of the risk give the narrowest interval."""
        return _chances(risks, self.audit_rate)

    def revised(self, ledger: Ledger, max_error: float, now: float) -> Self:
        own = ledger.since(ledger.reset_at)
        if len(checks := own.checks[-_MOST_CHECKS:]) < _LEAST_CHECKS:
            return type(self)()
        labels = checks["is_stray"], checks["first_is_right"]
        model = self.model.fitted(checks["signs"].astype(np.float64), checks["first"], *labels)
        counts = own.last(_RECENT_RISKS).periods["risks"].sum(0)
        # Errors that the bound would have allowed among the trusted answers so far.
        allowed = max_error * (own.total("bounded") + len(own.audits))
        rate = max(_AUDIT_RATE / (allowed + 0.01) ** _AUDIT_DECAY, _LEAST_RATE) / max_error**0.5
        # Audited answers are not local. They keep a little weight, since at first all are audited.
        cut = _cut(counts * (1.05 - _chances(_CENTRES, rate)), _mean_risk(ledger, max_error))
        return type(self)(model, cut, math.inf if ledger.lacks_audits(now) else rate, True)


def bin_of(risk: float) -> int:
    return min(int(_EDGES.searchsorted(risk)), RISK_BINS - 1)


def _chances(risks: Array, rate: float) -> Array:
    chances: Array = np.clip(rate * np.sqrt(risks + 1e-12), _LEAST_CHANCE, 1)
    return chances


def _mean_risk(ledger: Ledger, max_error: float) -> float:
    """The mean risk that the next local answers may have."""
    short = ledger.last(_SHORT_WINDOW / max_error)
    slack = max_error * ledger.total("bounded") - ledger.errors().high
    # Slack from a long good run must not hide a sudden change.
    lately = _SHORT_ALLOWANCE * max_error * short.total("bounded") - short.errors().median
    aim = max_error * max(1 + min(slack, lately, 0) / _PAID_BACK_WITHIN, _LEAST_AIM)
    ratio = ledger.ratio()  # The audits show by how much the risks run low or high.
    return float(aim / (ratio.median * (ratio.high / ratio.median) ** _CAUTION))


def _cut(counts: Array, mean_risk: float) -> float:
    """The risk up to which requests of this histogram have the given mean."""
    spare = (counts * (mean_risk - _CENTRES)).cumsum()
    if mean_risk <= 0 or not counts.any():
        return 0
    if not len(over := np.flatnonzero(spare < 0)):
        return float(_EDGES[np.flatnonzero(counts)[-1]])
    place = over[0]
    if not place or not spare[place - 1]:
        return mean_risk
    share = spare[place - 1] / (spare[place - 1] - spare[place])
    return float(_EDGES[place - 1] + share * (_EDGES[place] - _EDGES[place - 1]))

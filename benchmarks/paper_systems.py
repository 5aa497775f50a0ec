"""The systems that the CoNDA paper compares. Its upper bound is `PAPER` fitted on all domains."""

from dataclasses import replace

from hotroute.model.routing.recipe import PAPER

_COS = replace(PAPER, name="cos", lambda_dsl=0.0, lambda_norm=0.0, negatives="none")
_LINEAR = replace(_COS, name="linear", cosine=False, loss="sigmoid", scale=1.0)
PAPER_SYSTEMS = (
    replace(_LINEAR, name="linear-full-update", freeze=False),
    _LINEAR,
    _COS,
    replace(PAPER, name="cos+der", negatives="none"),
    replace(_COS, name="cos+ns", negatives="sampled"),
    replace(PAPER, name="cos+der+ns"),
)

"""Choosing the settings of deferring, on dev and training rows.

python -m benchmarks.llm_settings DATA_DIR [--only priors settings]

Each stream is run once through a `Router`, and the signs of its answers are kept. The rule alone is
then run on them again for each setting and seed, which takes no training.
"""

import itertools
from unittest.mock import patch

import numpy as np

from benchmarks.data import CACHE, parser_of
from benchmarks.llm_streams import router_for, streams
from benchmarks.load import show
from hotroute.model.deferring import risk, rule
from hotroute.model.deferring.auditor import Auditor
from hotroute.model.deferring.records import Doubt, name_hash
from hotroute.model.schema.answer import Answer

AT_ONCE, SEEDS = 50, 8
TRIED = {
    (rule, "_AUDIT_RATE"): (1.2, 3.0),
    (rule, "_CAUTION"): (0.0, 0.5),
    (rule, "_LEAST_CHECKS"): (40, 150),
    (risk, "_OFFSET_FIRMNESS"): (1.0, 1000.0),
    (risk, "_HALF_LIFE"): (200, 1500),
}


def recorded(name, make):
    """For each message, its signs, its first candidate's hash and the teacher's answer."""
    if not (path := CACHE / f"llm-signs{risk.SIGNS}-{name}.npz").exists():
        stream, doubts = make().shuffled(0), []
        router = router_for(stream, llm=stream.teacher())
        count = router._deferring.auditor.count

        def noting(utterance, answer, doubt, teaches):
            doubts.append(doubt)
            return count(utterance, answer, doubt, teaches)

        router._deferring.auditor.count = noting
        answers = router.classify_batch(row["utterance"] for row in stream.rows)
        print(name, stream.figures([(a.domain, a.stage != "llm") for a in answers]), flush=True)
        signs, firsts = zip(*((doubt.signs, doubt.first) for doubt in doubts), strict=True)
        np.savez(path, signs, firsts, [row["llm"] or "" for row in stream.rows])
    return list(np.load(path).values())


def replay(signs, firsts, taught, seed, max_error=0.05):
    """Whether each answer was local, and whether it differed."""
    auditor = Auditor(max_error, b"", itertools.count(10**9, 0.01).__next__)
    draws, local, differs = np.random.default_rng(seed).random(len(signs)), [], []
    answers = [Answer(None, 0, "out_of_scope", [], [], defer=defer) for defer in (False, True)]
    for start in range(0, len(signs), AT_ONCE):
        own, now = slice(start, start + AT_ONCE), auditor.rule
        both = now.model.risks(signs[own], firsts[own].tolist())
        risks = np.minimum(*both)
        chances = np.where(risks < now.cut, now.chances(risks), 0)
        for i, (*_, refusing, least, chance) in enumerate(
            zip(*both, risks, chances, strict=True), start
        ):
            doubt = Doubt(
                signs[i].tolist(), int(firsts[i]), refusing == least, least, chance, False
            )
            local.append(bool(chance) and draws[i] >= chance)
            differs.append(bool(taught[i]) if doubt.refused else name_hash(taught[i]) != firsts[i])
            if ticket := auditor.count("", answers[not local[-1]], doubt, False).ticket:
                auditor.take_back(auditor.read(ticket, ""), "", taught[i] or None)
        auditor.absorb([auditor.take()[0]])
    return np.array(local), np.array(differs)


def figures(record, seeds=SEEDS):
    """Saved on the last third, saved, the mean error and the worst."""
    runs = [replay(*record, seed) for seed in range(seeds)]
    errors = [differs[local].sum() / max(1, local.sum()) for local, differs in runs]
    saved = np.mean([(local[len(local) * 2 // 3 :].mean(), local.mean()) for local, _ in runs], 0)
    return 100 * np.array([*saved, np.mean(errors), max(errors)])


def priors(records):
    signs, firsts, taught = (np.concatenate([r[i][:3_000] for r in records]) for i in range(3))
    strays, right = taught == "", firsts == [name_hash(name) for name in taught]
    for labels, own in ((right, ~strays), (strays, slice(None))):
        fit, rows = risk.Logistic(np.zeros(risk.SIGNS)), signs[own]
        for _ in range(10):
            same, even = np.zeros(len(rows)), np.ones(len(rows))
            with patch.object(risk, "_OFFSET_FIRMNESS", 1e9):
                fit = fit.fitted(np.zeros(risk.SIGNS), rows, same, labels[own], even)
        print(fit.weights.round(1).tolist())


def settings(records):
    show("as it is", *np.concatenate(list(map(figures, records))))
    for (module, name), values in TRIED.items():
        for value in values:
            with patch.object(module, name, value):
                show(f"{name} {value}", *np.concatenate(list(map(figures, records))))


def main():
    options = parser_of(__doc__, ["priors", "settings"]).parse_args()
    records = [recorded(*each) for each in streams(options.data, "dev").items()]
    for study in options.only:
        {"priors": priors, "settings": settings}[study](records)


if __name__ == "__main__":
    main()

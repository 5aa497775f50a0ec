"""`split`: joined pairs of rows, and single rows. `--only fit` gives the weights of its rule.

python -m benchmarks.split DATA_DIR [--split dev]
"""

import random
from functools import cache, partial

import numpy as np
import torch

from benchmarks.data import Remembering, load, parser_of
from benchmarks.experts_data import print_table
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.answer.split import JointSigns, Splitter
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import Fit, Policy
from hotroute.model.encoders.loading import Encoders
from hotroute.model.runtime.devices import choose_runtime
from hotroute.model.state.state import State
from tests.model.building import a_query

JOINERS = {
    "a word": (" and ", ", and ", " and also ", " and then ", ", then ", ". Also, ", " plus ",
               ", also ", " & ", ". Oh, and ", ", and after that ", " also ", " then "),
    "a mark alone": (". ", "? ", "; ", ", ", "! ", "\n", " - "),
}  # fmt: skip
PAIRS = 1000


class KeepingEncoders(Encoders):
    def __init__(self):
        super().__init__(choose_runtime("auto", "auto"))
        self.keeping = None

    def open(self, spec):
        self.keeping = self.keeping or Remembering(super().open(spec))
        return self.keeping


@cache
def router(data, name, split, domains=None, examples=None):
    """Its state, and its rows. It may have only the first domains, or their first examples."""
    found = load(data, name, split)
    kept = [d.replaced(examples=d.examples[:examples]) for d in found.domains[:domains]]
    encoders = KeepingEncoders()
    state = apply(State(), Fit(Policy(), kept[:2]), encoders)[0]
    encoders.keeping.learn([e.utterance for domain in kept for e in domain.examples])
    state = apply(State(), Fit(Policy(), kept), encoders)[0]
    return state, [row for row in found.rows if row["domain"] in state.domains]


def joined(rows, count, size=2):
    """Each is the text, its rows' domains, where each later row starts, and the kind of joiner."""
    chance = random.Random(size)
    joiners = [(kind, joiner) for kind, each in JOINERS.items() for joiner in each]
    while count:
        drawn = chance.sample(rows, size)
        if len(domains := [row["domain"] for row in drawn]) > len(set(domains)):
            continue
        text, starts = drawn[0]["utterance"], []
        for row in drawn[1:]:
            kind, joiner = chance.choice(joiners)
            text = text.strip().rstrip(".?!") + joiner
            starts.append(len(text))
            text += row["utterance"].strip()
        count -= 1
        yield text, domains, starts, kind


def parts_of(state, texts):
    queries = [a_query(text).replaced(split=True) for text in texts]
    return [[part.domain for part in result.answer.parts] for result in answer_all(state, queries)]


def measure(data, split):
    table = []
    for title, *setting in (
        ("clinc150", "clinc150"),
        ("clinc150, 30 domains of 10 examples", "clinc150", 30, 10),
        ("banking77", "banking77"),
    ):
        state, rows = router(data, setting[0], split, *setting[1:])
        singles = [len(each) > 1 for each in parts_of(state, [row["utterance"] for row in rows])]
        cells = [title, 100 * float(np.mean(singles))]
        for size, count in ((2, PAIRS), (3, PAIRS // 4)):
            texts, wanted, _, kinds = zip(*joined(rows, count, size), strict=True)
            found = zip(parts_of(state, texts), wanted, strict=True)
            right = np.array([set(domains) <= set(parts) for parts, domains in found])
            shares = [right, *(right[np.array(kinds) == kind] for kind in JOINERS if size == 2)]
            cells += [100 * float(share.mean()) for share in shares]
        table.append(cells)
    header = ["", "single rows split", "pairs: both found", *JOINERS, "triples: all found"]
    print_table(f"Splitting, {split} rows, %", header, table)


def signs_of(state, text):
    query, ask = a_query(text), partial(answer_all, state)
    message = Splitter(state.model, query, ask([query])[0], ask)
    return message.cuts(message.span)


def fitted_on(rows, pairs):
    """Also triples, and pairs from one domain that a word joins."""
    yield from (*joined(rows, pairs), *joined(rows, pairs // 8, 3))
    chance = random.Random(0)
    for row in chance.sample(rows, pairs // 8):
        other = chance.choice([r for r in rows if r["domain"] == row["domain"] and r is not row])
        text = row["utterance"].strip().rstrip(".?!") + chance.choice(JOINERS["a word"])
        yield text + other["utterance"].strip(), [row["domain"]] * 2, [len(text)], "a word"


def examples_of(state, rows, pairs):
    """The signs at each joint, whether it should be cut, and its weight."""
    for row in rows:
        for signs in signs_of(state, row["utterance"]).values():
            yield signs, False, 1.0
    for text, _, starts, _ in fitted_on(rows, pairs):
        for joint, signs in signs_of(state, text).items():
            is_true = any(joint.start < start <= joint.end + 1 for start in starts)
            yield signs, is_true, 1.0 if is_true else 0.2


def fit(data, _):
    """Always on dev rows."""
    settings = [(("clinc150", "dev"), 1500), (("clinc150", "dev", 30, 10), 400)]
    settings += [(("banking77", "dev"), 300), (("hwu64", "dev"), 300)]
    found = [e for setting, n in settings for e in examples_of(*router(data, *setting), n)]
    signs, cut, weight = (torch.tensor(np.array(each, float)) for each in zip(*found, strict=True))
    weights = torch.zeros(len(JointSigns._fields), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=1000, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        losses = torch.nn.functional.binary_cross_entropy_with_logits
        total = losses(signs @ weights, cut, weight, reduction="sum") + 0.05 * weights @ weights
        total.backward()
        return total

    optimiser.step(loss)
    print(JointSigns(*weights.detach().numpy().round(2).tolist()))


def main():
    parser = parser_of(__doc__, ["measure", "fit"])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.set_defaults(only=["measure"])
    options = parser.parse_args()
    for study in options.only:
        globals()[study](options.data, options.split)


if __name__ == "__main__":
    main()

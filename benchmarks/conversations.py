"""Following conversations. `--only directions fit` writes the constants of `model/following`.

python -m benchmarks.conversations DATA_DIR [--split dev] [--only turns demo speed]
"""

import json
import random
import time
from collections import defaultdict
from functools import cache
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.data import load, parser_of, read_rows
from benchmarks.experts_data import print_table
from benchmarks.split import KeepingEncoders
from hotroute.model import Router
from hotroute.model.answer import conversation
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply
from hotroute.model.changes.kinds import Fit, Policy
from hotroute.model.encoders.background import NOISE
from hotroute.model.encoders.base import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, EncoderSpec
from hotroute.model.encoders.loading import Encoders
from hotroute.model.following import fragments, rule
from hotroute.model.following.wording import WordingSigns
from hotroute.model.runtime.devices import choose_runtime
from hotroute.model.schema.query import Context, Query
from hotroute.model.state.state import State
from tests.model.building import a_domain, an_example
from tests.processes import demo_domains

SHIPPED = Path(rule.__file__).parent
ENCODERS = KeepingEncoders()
DECAY = 3e-4
# What a turn weighs in the fit. A missed switch also loses the turns after it.
WEIGHTS = {"follow": 1, "switch": 1.3, "stray": 0.25, "made up": 0.25}


def fitted(domains):
    return apply(State(), Fit(Policy(), domains), ENCODERS)[0]


def remember(state, texts):
    ENCODERS.keeping.learn([state.model.features.clean(text).text for text in texts if text])


def domains_of(rows):
    examples = defaultdict(list)
    for row in rows:
        examples[row["domain"]].append(an_example(row["utterance"]))
    return [a_domain(name, tuple(own)) for name, own in examples.items()]


@cache
def bot(data):
    return fitted(domains_of(read_rows(data / "conversations/train.jsonl")))


def strays_of(data, split):
    files = ["oos_test"] if split == "test" else ["oos_dev", "oos_train"]
    return [r["utterance"] for name in files for r in read_rows(data / f"clinc150/{name}.jsonl")]


def bare(text):
    return text.lower().rstrip(".?! ") or text


def conversations(data, split, style="as written", seed=0):
    """Each has one stray, after a random turn. Only in the style "as written" do strays differ
    from the other turns in their case and last mark."""
    chance, strays, found = random.Random(seed), strays_of(data, split), []
    chance.shuffle(strays)
    for i, row in enumerate(read_rows(data / f"conversations/{split}.jsonl")):
        turns, stray = row["turns"], strays[i % len(strays)]
        place = chance.randint(1, len(turns))
        said = turns[place]["bot"] if place < len(turns) else None
        stray = fragments.with_mark(stray) if style == "marked" else stray
        turns.insert(place, {"bot": said, "utterance": stray, "domain": None, "kind": "stray"})
        found.append([t | {"utterance": bare(t["utterance"])} for t in turns])
        found[-1] = found[-1] if style == "bare" else turns
    remember(bot(data), [t[key] for turns in found for t in turns for key in ("utterance", "bot")])
    return found


def query_of(text, context):
    return Query(utterance=text, context=context and Context(**context))


def play(state, talks, given):
    """Each turn with its query and answer. The context is the last answer that had a domain.

    `given` names the context's fields. "keep" sends none, and keeps the last domain when refused.
    """
    last, played = [None] * len(talks), []
    for step in range(max(map(len, talks))):
        turns = {i: talk[step] for i, talk in enumerate(talks) if step < len(talk)}
        queries = []
        for i, turn in turns.items():
            known = last[i] and last[i] | {"bot": turn["bot"]}
            context = {key: known[key] for key in given} if known and "domain" in given else None
            queries.append(query_of(turn["utterance"], context))
        results = answer_all(state, queries)
        for (i, turn), query, result in zip(turns.items(), queries, results, strict=True):
            domain = result.answer.domain
            if given == ["keep"] and last[i]:
                domain = domain or last[i]["domain"]
            if domain:
                last[i] = {"domain": domain, "utterance": turn["utterance"]}
            played.append((turn, query, domain, result.answer.confidence))
    return played


def figures(played):
    right = defaultdict(list)
    for turn, _, domain, _ in played:
        right[turn["kind"]].append(domain == turn["domain"])
    answered = [(c, d == t["domain"]) for t, _, d, c in played if d and t["kind"] != "close"]
    sure, hit = np.array(answered).T
    bins = np.minimum(sure * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, sure - hit)).sum() / len(sure)
    kinds = right["open"] + right["follow"] + right["switch"], right["follow"], right["switch"]
    return [f"{100 * each:.1f}" for each in (*map(np.mean, (*kinds, right["stray"])), error)]


def turns(data, split):
    table, everything = [], ["domain", "utterance", "bot"]
    for style in ("as written", "bare"):
        talks = conversations(data, split, style)
        for given in ([], ["keep"], ["domain"], everything):
            name = ", ".join(given) or "each turn alone"
            table.append([style, name, *figures(play(bot(data), talks, given))])
    header = ["text", "context", "all turns", "follow-ups", "switches", "strays", "ECE"]
    print_table(f"conversations, {split} rows, %", header, table)


def demo(_data, _split):
    """Model-written turns for the demo's domains, which the rule is not fitted on."""
    state = fitted(
        domains_of(
            {"domain": d["name"], "utterance": e if isinstance(e, str) else e["utterance"]}
            for d in demo_domains()
            for e in d["examples"]
        )
    )
    cases, table = read_rows(Path(__file__).with_name("demo_turns.jsonl")), []
    for given in ([], ["domain"], ["domain", "utterance", "bot"]):
        right = defaultdict(list)
        for case in cases:
            context = {key: case["context"][key] for key in given} or None
            for kind, wanted in case["turns"].items():
                for text, domain in wanted.items():
                    answer = answer_all(state, [query_of(text, context)])[0].answer
                    right[kind].append(answer.domain == domain)
                    if given and answer.domain != domain:
                        print(f"  {text!r} got {answer.domain}, with {given}")
        counts = [f"{sum(own)} of {len(own)}" for own in right.values()]
        table.append([", ".join(given) or "each turn alone", *counts])
    print_table("the demo's domains", ["context", *right], table)


def made_up_turns(data, name, count, examples):
    """Other domains than the conversations': whole requests and fragments, after any domain."""
    found, chance = load(data, name, "dev"), random.Random(0)
    kept = [d.replaced(examples=d.examples[:examples]) for d in chance.sample(found.domains, count)]
    state, names = fitted(kept), [domain.name for domain in kept]
    own = [row for row in found.rows if row["domain"] in names]
    whole = [(r["utterance"], r["domain"]) for r in chance.sample(own, min(len(own), 300))]
    turns = [(text, chance.choice(names), domain) for text, domain in whole]
    turns += [(text, domain, domain) for text, domain in whole[:100]]
    turns += [(text, chance.choice(names), None) for text in strays_of(data, "dev")[::2]]
    turns += [(text, chance.choice(names), None) for text in NOISE if text[0].isalpha()]
    turns += [(text, n := chance.choice(names), n) for text in fragments.written("fragments")]
    turns = [(chance.choice([str, fragments.with_mark])(text), *rest) for text, *rest in turns]
    remember(state, [text for text, *_ in turns])
    return state, [
        (query_of(text, {"domain": last}), right, "made up") for text, last, right in turns
    ]


def cases_of(state, asked):
    """The signs, the right outcome and the weight of each turn that the rule judges."""
    found = []
    for start in range(0, len(asked), 256):
        part, rivals = asked[start : start + 256], {}

        def spy(batch, contexts, rivals=rivals, real=conversation.rivals_of):
            rivals |= real(batch, contexts)
            return rivals

        with patch.object(conversation, "rivals_of", spy):
            answer_all(state, [query for query, *_ in part])
        for i, (own, other, signs, _) in rivals.items():
            _, right, kind = part[i]
            outcomes = [own.name, other.name, None, right]
            found.append((signs, outcomes.index(right), WEIGHTS[kind]))
    return found


def regression(rows, outcomes, weights):
    rows, weights = torch.tensor(np.array(rows, np.float32)), torch.tensor(weights)
    found, outcomes = torch.zeros(rows.shape[1], 4, requires_grad=True), torch.tensor(outcomes)
    optimiser = torch.optim.LBFGS([found], max_iter=300, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        each = torch.nn.functional.cross_entropy(rows @ found, outcomes, reduction="none")
        total = each @ weights / weights.sum() + DECAY * found[1:].square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return found.detach().numpy().astype(float).round(3).tolist()


def write_json(name, rows):
    (SHIPPED / name).write_text("{\n" + ",\n".join(rows) + "\n}\n")


def directions(_data, _split):
    rows = []
    for name in (DEFAULT_ENCODER, MULTILINGUAL_ENCODER):
        encoder = Encoders(choose_runtime("cpu", "auto")).open(EncoderSpec(name))
        weights, bias = fragments.learn_direction(encoder)
        numbers = [round(each, 3) for each in (*weights.tolist(), bias)]
        rows.append(f'"{encoder.spec.fingerprint}": {json.dumps(numbers)}')
    write_json("directions.json", rows)


def fit(data, _split):
    """Always on dev rows. The contexts are the answers of the weights so far, so run it twice."""
    cases = []
    for sizes in (("clinc150", 12, 20), ("clinc150", 60, 8), ("hwu64", 25, 15)):
        cases += cases_of(*made_up_turns(data, *sizes))
    ways = [("marked", ["domain"]), ("bare", ["domain"]), ("marked", ["domain", "bot"])]
    ways += [("bare", ["domain", "utterance", "bot"]), ("bare", ["domain", "utterance"])]
    for seed, (style, given) in enumerate(ways):
        played = play(bot(data), conversations(data, "dev", style, seed), given)
        asked = [(q, t["domain"], t["kind"]) for t, q, *_ in played if t["kind"] in WEIGHTS]
        cases += [(s, right, weight / 2) for s, right, weight in cases_of(bot(data), asked)]
    signs, outcomes, weights = zip(*cases, strict=True)
    names, tables = rule.MessageSigns._fields + rule.Before._fields, []
    for kind, own in (("english", names + WordingSigns._fields), ("other", names)):
        found = regression([each.row()[: len(own)] for each in signs], outcomes, weights)
        rows = ",\n".join(f'  "{name}": {row}' for name, row in zip(own, found, strict=True))
        tables.append(f'"{kind}": {{\n{rows}\n}}')
    write_json("weights.json", tables)
    rule.weights.cache_clear()


def speed(data, split):
    """One request at a time, in turns, with no cache of vectors."""
    examples = {
        d.name: d.examples for d in domains_of(read_rows(data / "conversations/train.jsonl"))
    }
    router = Router().fit({name: [e.utterance for e in own] for name, own in examples.items()})
    talks = [row["turns"] for row in read_rows(data / f"conversations/{split}.jsonl")[:60]]
    times = defaultdict(list)
    for before, turn in (pair for talk in talks for pair in pairwise(talk) if pair[0]["domain"]):
        known = {"domain": before["domain"], "utterance": before["utterance"], "bot": turn["bot"]}
        ways = [(), ("domain",), tuple(known)]
        for given in random.sample(ways, len(ways)):
            start = time.perf_counter()
            router.classify(turn["utterance"], context={key: known[key] for key in given} or None)
            times[given].append(time.perf_counter() - start)
    medians = {given: np.median(times[given]) for given in ways}
    table = [
        [", ".join(g) or "none", f"{1e3 * t:.2f}", f"{t / medians[()]:.2f}"]
        for g, t in medians.items()
    ]
    print_table("the median request", ["context", "ms", "ratio"], table)


def main():
    studies = {each.__name__: each for each in (directions, fit, turns, demo, speed)}
    parser = parser_of(__doc__, list(studies))
    parser.set_defaults(only=["turns", "demo", "speed"])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    options = parser.parse_args()
    for name in options.only:
        studies[name](options.data, options.split)


if __name__ == "__main__":
    main()

"""Streams of messages with a teacher's answers, and the domains that a router starts from."""

import random
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from benchmarks.data import Remembering, read_rows
from hotroute.model import Router
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.text.masking import mask

FIRST_EXAMPLES = 3


@dataclass
class Stream:
    domains: dict  # Examples by name.
    rows: list  # Each has `utterance`, the teacher's `llm` and the true `domain`.

    def shuffled(self, seed):
        return replace(self, rows=random.Random(seed).sample(self.rows, len(self.rows)))

    def teacher(self):
        """From a masked text to its recorded answer."""
        return {mask(row["utterance"]): row["llm"] for row in self.rows}.__getitem__

    def figures(self, answers):
        """`answers` holds each row's domain, and whether that was a local answer."""
        local = np.array([is_local for _, is_local in answers])
        pairs = list(zip(answers, self.rows, strict=True))
        differs = np.array([domain != row["llm"] for (domain, _), row in pairs])
        last = slice(len(local) * 2 // 3, None)
        found = {
            "saved": local.mean(),
            "saved, last third": local[last].mean(),
            "error": differs[local].mean() if local.any() else 0,
            "error, last third": differs[last][local[last]].mean() if local[last].any() else 0,
            "right": np.mean([domain == row["domain"] for (domain, _), row in pairs]),
            "the teacher right": np.mean([row["llm"] == row["domain"] for row in self.rows]),
        }
        return {label: 100 * float(value) for label, value in found.items()}


class _OneEncoder:
    """Stands for a router's `Encoders`, so that no text is encoded twice."""

    def __init__(self, runtime):
        self.runtime = runtime

    def open(self, _):
        return remembering()


@cache
def remembering():
    return Remembering(open_encoder())


def router_for(stream, **options):
    remembering().learn(row["utterance"] for row in stream.rows)
    router = Router(**options)
    router._encoders = _OneEncoder(router._encoders.runtime)
    return router.fit(stream.domains)


def _split(rows, count=FIRST_EXAMPLES):
    """Each domain's first examples, and the other rows."""
    domains, rest = {}, []
    for row in rows:
        own = domains.setdefault(row["domain"], [])
        own.append(row["utterance"]) if len(own) < count else rest.append(row)
    return domains, rest


def _as_taught(rows):
    return [row | {"llm": row["domain"]} for row in rows]


def true_labels(data, name):
    rows = read_rows(data / name / "train.jsonl")
    return Stream(_split(rows)[0], _as_taught(rows))


def gpt4(data):
    rows = read_rows(data / "recorded_llm/banking77.jsonl")
    return Stream(true_labels(data, "banking77").domains, rows)


def with_strays(data, split):
    files = [f"{split}.jsonl", f"oos_{split}.jsonl", *["oos_train.jsonl"] * (split == "dev")]
    rows = [row for name in files for row in read_rows(data / "clinc150" / name)]
    return Stream(true_labels(data, "clinc150").domains, _as_taught(rows))


def bot(data, name, split="test"):
    """For dev, only the rows of its traffic.jsonl."""
    rows = read_rows(data / f"recorded_llm/{name}.jsonl")
    traffic = {row["utterance"] for row in read_rows(data / name / "traffic.jsonl")}
    domains, _ = _split(read_rows(data / name / "train.jsonl"), 10**6)
    return Stream(domains, [r for r in rows if split == "test" or r["utterance"] in traffic])


def weak_teacher(data):
    """Training rows, answered by a router of five other examples a domain, or else truly."""
    chance = random.Random(0)
    first, rest = _split(read_rows(data / "banking77/train.jsonl"))
    others, rest = _split(chance.sample(rest, len(rest)), 5)
    stream = Stream(others, rest[:3_000])
    answers = router_for(stream).classify_batch(row["utterance"] for row in stream.rows)
    guesses = (answer.candidates[0].domain for answer in answers)
    rows = [
        row | {"llm": guess if chance.random() < 0.7 else row["domain"]}
        for row, guess in zip(stream.rows, guesses, strict=True)
    ]
    return Stream(first, rows)


def drifting(data, name, seed, before=4_000, after=2_000):
    """Ten domains have no requests at first, and then a third of them."""
    stream, chance = true_labels(data, name).shuffled(seed), random.Random(seed)
    new = set(chance.sample(sorted(stream.domains), 10))
    usual, turned = ([r for r in stream.rows if (r["domain"] in new) == own] for own in (0, 1))
    later = [*turned[: after // 3], *usual[before : before + after - after // 3]]
    return replace(stream, rows=[*usual[:before], *chance.sample(later, len(later))])


def streams(data, split):
    """By name, a function that gives the stream."""
    if split == "dev":
        return {
            "weak": lambda: weak_teacher(data),
            "true": lambda: true_labels(data, "hwu64"),
            "strays": lambda: with_strays(data, "dev"),
            "curekart": lambda: bot(data, "curekart", "dev"),
        }
    return {
        "gpt4": lambda: gpt4(data),
        "true": lambda: true_labels(data, "banking77"),
        "strays": lambda: with_strays(data, "test"),
        "sofmattress": lambda: bot(data, "sofmattress"),
        "curekart": lambda: bot(data, "curekart"),
    }

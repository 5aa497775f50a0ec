"""The public data sets, and an encoder that remembers its vectors between runs."""

import argparse
import hashlib
import json
import random
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hotroute.model.evaluation.caching import CachingEncoder
from hotroute.model.runtime.blobs import pack, unpack
from tests.model.building import a_domain, an_example

CACHE = Path(tempfile.gettempdir(), "hotroute-bench")
SETS = ("clinc150", "banking77", "hwu64")


def parser_of(description, studies):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=studies, default=studies)
    return parser


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines() if line]


@dataclass
class DataSet:
    name: str
    domains: list  # In the order of the incremental protocol.
    rows: list  # To measure on.
    out_of_scope: list

    @property
    def initial(self):
        return len(self.domains) * 2 // 3

    def texts(self):
        taught = [example.utterance for domain in self.domains for example in domain.examples]
        return taught + [row["utterance"] for row in self.rows + self.out_of_scope]


def load(data, name, split="test", seed=0):
    """With `split="dev"`, a set without dev rows gives up a fifth of its training rows.

    Seed 0 keeps the set's own order of domains; any other shuffles the initial and the added.
    """
    folder = Path(data) / name
    train = read_rows(folder / "train.jsonl")
    if (folder / f"{split}.jsonl").exists():
        rows = read_rows(folder / f"{split}.jsonl")
    else:
        random.Random(0).shuffle(train)
        rows, train = train[: len(train) // 5], train[len(train) // 5 :]
    examples = {}
    for row in train:
        examples.setdefault(row["domain"], []).append(an_example(row["utterance"]))
    if (folder / "order.txt").exists():
        order = [n for n in (folder / "order.txt").read_text().splitlines() if n in examples]
    else:
        order = random.Random(0).sample(sorted(examples), len(examples))
    if seed:
        shuffled, cut = random.Random(seed).sample, len(order) * 2 // 3
        order = shuffled(order[:cut], cut) + shuffled(order[cut:], len(order) - cut)
    strays = folder / f"oos_{split}.jsonl"
    return DataSet(
        name,
        [a_domain(domain, tuple(examples[domain])) for domain in order],
        [row for row in rows if row["domain"] in examples],
        read_rows(strays) if strays.exists() else [],
    )


class Remembering(CachingEncoder):
    """Accuracy does not depend on when a text was encoded, so vectors are kept between runs."""

    def __init__(self, encoder):
        super().__init__(encoder)
        self._read = set()

    def learn(self, texts):
        probe = self.encoder.encode(["tells one precision from another"]).vectors
        folder = CACHE / hashlib.sha256(probe.tobytes()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        for path in sorted(set(folder.glob("*.layers")) - self._read):
            fields = unpack(path.read_bytes())
            self.vectors |= zip(fields["texts"], fields["vectors"], strict=True)
            self._read.add(path)
        if new := sorted(set(texts).difference(self.vectors)):
            for start in range(0, len(new), 1024):
                self.remember(new[start : start + 1024])
            vectors = np.array([self.vectors[text] for text in new])
            draft = folder / uuid.uuid4().hex  # Another benchmark may be reading the folder.
            draft.write_bytes(pack({"texts": new, "vectors": vectors}))
            self._read.add(draft.rename(draft.with_suffix(".layers")))
        return self

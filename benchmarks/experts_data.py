"""The intent and slot data, and a folder of results that lets a stopped run go on."""

import json
import random
import tempfile
from pathlib import Path

from benchmarks.data import parser_of
from tests.model.building import a_slot, an_example


def read_domains(data, name):
    domains = {}
    for line in (Path(data) / f"{name}.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        slots = tuple(a_slot(**slot) for slot in row["slots"])
        example = an_example(row["utterance"], intent=row["intent"], slots=slots)
        domains.setdefault(row["domain"], []).append(example)
    return dict(sorted(domains.items()))


def sample(rows, count, seed=0):
    return random.Random(seed).sample(rows, min(count or len(rows), len(rows)))


def texts(rows):
    return [row.utterance for row in rows]


def percents(score):
    return [100 * (score.intent_accuracy or 0), 100 * (score.slot_f1 or 0)]


def print_table(title, header, rows):
    print(f"\n{title}\n\n| {' | '.join(map(str, header))} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(f'{c:.1f}' if isinstance(c, float) else str(c) for c in row)} |")


def pair(figures):
    return f"{figures[0]:.1f} / {figures[1]:.1f}"


class Results:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def blob(self, name, compute):
        path = self.folder / name
        if not path.exists():
            path.write_bytes(compute())
        return path.read_bytes()

    def figures(self, name, compute):
        return json.loads(self.blob(f"{name}.json", lambda: json.dumps(compute()).encode()))


def arguments(description, studies):
    parser = parser_of(description, studies)
    parser.add_argument("--results", type=Path, help="keeps results here, and goes on from them")
    parser.add_argument("--figures", type=Path, help="draws the plots into this folder")
    options = parser.parse_args()
    options.results = Results(options.results or tempfile.mkdtemp(prefix="hotroute-experts-"))
    return options

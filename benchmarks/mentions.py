"""MASSIVE's marked dates and times: how often a value comes from only a part of the marked span.

python -m benchmarks.mentions DATA_DIR [--split train] [--show]
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.data import read_rows
from benchmarks.experts_data import print_table
from hotroute.model.schema.query import Query
from hotroute.model.schema.slot_types import SlotType
from hotroute.model.slots.choosing import choose
from hotroute.model.slots.search import CompiledTypes, SlotSearch

NOW = "2022-03-15T09:00:00Z"
LOCALES = {"massive_en": "en-US", "massive_de": "de-DE", "massive_ja": "ja-JP"}
TYPES = CompiledTypes({kind: SlotType(type=kind) for kind in ("date", "time")})


def readings(rows, locale):
    """Each marked span's text, the slots with a value that overlap it, and what they leave out."""
    for row in rows:
        text = row["utterance"]
        if marks := [slot for slot in row["slots"] if slot["name"] in TYPES.slots]:
            found = choose(
                SlotSearch(TYPES, Query(utterance=text, now=NOW, locale=locale)), (), None
            )
            for mark in marks:
                start, end = mark["start"], mark["end"]
                near = [s for s in found if s.resolved and s.start < end and start < s.end]
                left = [
                    at for at in range(start, end) if not any(s.start <= at < s.end for s in near)
                ]
                yield text[start:end], near, "".join(text[at] for at in left).strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("train", "dev", "test"), default="test")
    parser.add_argument(
        "--show", action="store_true", help="List the spans that were read in part."
    )
    options = parser.parse_args()
    table = []
    for name, locale in LOCALES.items():
        spans = list(readings(read_rows(options.data / name / f"{options.split}.jsonl"), locale))
        valued = [each for each in spans if each[1]]
        partial = [each for each in valued if each[2]]
        sure = [each for each in partial if any(slot.confidence > 0.5 for slot in each[1])]
        table.append(
            [name, len(spans), *(100 * len(n) / len(spans) for n in (valued, partial, sure))]
        )
        if options.show:
            shown = Counter(
                f"{span}: " + ", ".join(f"{s.value} = {s.resolved} ({s.confidence})" for s in near)
                for span, near, _ in partial
            )
            print(*(f"{count} {line}" for line, count in shown.most_common()), sep="\n")
    header = ["", "spans", "get a value", "from a part of the span", "and over confidence 0.5"]
    print_table(f"Marked dates and times, {options.split} rows, %", header, table)


if __name__ == "__main__":
    main()

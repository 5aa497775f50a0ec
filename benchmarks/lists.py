"""Near matches in lists: how many are false, how many slips are found, and what they cost.

python -m benchmarks.lists DATA [--show]
"""

import random
import time
from collections import Counter, defaultdict
from itertools import product
from string import ascii_lowercase

from benchmarks.data import parser_of, read_rows
from hotroute.model.schema.query import Query
from hotroute.model.schema.slot_types import SlotType
from hotroute.model.slots.near_matches import PLURAL
from hotroute.model.slots.search import NEARLY_LISTED, CompiledTypes, SlotSearch

LONG = 200_000
SETS = (
    ("clinc150", "en"),
    ("banking77", "en"),
    ("massive_en", "en"),
    ("massive_de", "de"),
    ("massive_de", None),
)


def compiled(values):
    return CompiledTypes({"slot": SlotType(values={value: [] for value in values})})


def near_matches(types, text, locale):
    found = SlotSearch(types, Query.model_construct(utterance=text, locale=locale)).candidates
    return [each.slot for each in found if each.rank == NEARLY_LISTED]


def places():
    """The names of towns and regions that phonenumbers holds, as a long real list."""
    from phonenumbers.geodata import GEOCODE_DATA

    names = {each["en"].split(",")[0] for each in GEOCODE_DATA.values() if "en" in each}
    return sorted(name for name in names if name.strip() and "/" not in name)


def marked(rows):
    values = defaultdict(set)
    for row in rows:
        for slot in row.get("slots") or ():
            values[slot["name"]].add(row["utterance"][slot["start"] : slot["end"]])
    return values


def count_near(label, types, rows, locale, show):
    """Every near match is counted. `--show` prints them, so that they can be judged."""
    found = [slot for row in rows for slot in near_matches(types, row["utterance"], locale)]
    for kind, is_plural in (("plurals", True), ("slips", False)):
        own = Counter(
            f"{s.value} > {s.canonical}" for s in found if (s.confidence == PLURAL) == is_plural
        )
        print(f"{label}, locale {locale}: {own.total()} {kind} in {len(rows):,} rows")
        if show:
            print("  " + "; ".join(f"{pair} ({n})" for pair, n in own.most_common(120)))


def false_matches(data, show):
    towns = compiled(names := places())
    for name, locale in SETS:
        rows = read_rows(data / name / "train.jsonl")
        count_near(f"{len(names):,} places on {name}", towns, rows, locale, show)
        if values := marked(rows[::2]):
            own = compiled(sorted(set().union(*values.values())))
            count_near(f"The values of half of {name}, on the rest", own, rows[1::2], locale, show)


def with_a_slip(name, chance):
    place, letter = chance.randrange(len(name) - 1), chance.choice(ascii_lowercase)
    head, own, tail = name[:place], name[place], name[place + 1 :]
    middle = chance.choice(("", own + own, own + letter, letter, None))
    return head + tail[0] + own + tail[1:] if middle is None else head + middle + tail


def slips(data, show):
    chance, names = random.Random(0), [name for name in places() if len(name) > 3]
    for listed in (chance.sample(names, 1_000), names):
        types, outcomes = compiled(listed), Counter()
        for name in chance.sample(listed, 1_000):
            typed = with_a_slip(name, chance)
            if types.slots["slot"].values.value_of(typed):
                continue
            found = near_matches(types, f"a train to {typed} please", "en")
            values = {slot.canonical for slot in found if slot.value == typed}
            right = types.slots["slot"].values.value_of(name)
            outcomes["right" if values == {right} else "wrong" if values else "none"] += 1
        print(f"One random slip, in a list of {len(listed):,} places: {dict(outcomes)}")


def cost(data, show):
    syllables = ["".join(pair) for pair in product("bdgklmnprstv", "aeiou")]
    chance = random.Random(0)
    words = sorted({"".join(chance.choices(syllables, k=5)) for _ in range(LONG + 200)})[:LONG]
    texts = {
        "no unknown word": "I would like two tickets for the train tomorrow",
        "one slip": f"I would like two tickets to {words[0][:4]}{words[0][5:]} tomorrow",
        "32,000 characters of unknown words": " ".join(f"{word}s" for word in words)[:32_000],
    }
    for listed in (words[:100], words):
        types = compiled(listed)
        for label, text in texts.items():
            start = time.process_time()
            for _ in range(20):
                near_matches(types, text, "en")
            print(f"{len(listed):,} values, {label}: {(time.process_time() - start) * 50:.2f} ms")


def main():
    studies = {"false": false_matches, "slips": slips, "cost": cost}
    parser = parser_of(__doc__, list(studies))
    parser.add_argument("--show", action="store_true", help="Print the near matches.")
    given = parser.parse_args()
    for name in given.only:
        studies[name](given.data, given.show)


if __name__ == "__main__":
    main()

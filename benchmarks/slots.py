"""Slot types: values, whole utterances, `expect`, and what they cost.

python -m benchmarks.slots DATA_DIR [--split dev]
"""

import random
import string
import time
from collections import Counter, defaultdict
from datetime import datetime

import numpy as np

from benchmarks.data import parser_of, read_rows
from benchmarks.experts_data import print_table
from benchmarks.split import router
from hotroute.model.answer.parsing import parse
from hotroute.model.answer.pipeline import answer_all
from hotroute.model.changes.apply import apply_fully
from hotroute.model.changes.kinds import Fit, Policy, Write
from hotroute.model.encoders.loading import Encoders
from hotroute.model.experts.features import encode_all_words
from hotroute.model.runtime.devices import choose_runtime
from hotroute.model.schema.answer import SlotValue
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.query import Query
from hotroute.model.schema.slot_types import SlotType
from hotroute.model.slots.search import CompiledTypes, SlotSearch
from hotroute.model.state.state import State

ASKING = {"now": datetime.fromisoformat("2022-03-15T09:00:00+00:00"), "locale": "en-GB"}
KINDS = ("date", "time", "money", "number")
ORDER = "[A-Z]{2}-[0-9]{5}"
WORDINGS = ("{}", "{}.", "it's {}", "{} please", "um, {}", "I think it was {}", "yes, {}, thanks")


def a_query(text, **fields):
    return Query.model_validate({"utterance": text, **ASKING, **fields})


def encoders():
    return Encoders(choose_runtime("auto", "auto"))


def typed_slots(data, split):
    """Each row's utterance with each of its slots that has a value."""
    for row in read_rows(data / "slot_values" / f"{split}.jsonl"):
        for slot in (slot for slot in row["slots"] if "type" in slot):
            if slot["type"] == "money" and slot["resolved"]["currency"] == "ambiguous":
                slot["resolved"]["currency"] = None
            yield row["utterance"], slot


def declared(data):
    return {slot["name"]: {"type": slot["type"]} for _, slot in typed_slots(data, "train")}


def outcome(given, slot):
    return "none" if given is None else "right" if given == slot["resolved"] else "wrong"


def shares(title, outcomes):
    """A row of right / wrong for each type, and for all of them."""
    counts = [
        Counter(o for kind, o in outcomes if wanted in (kind, None)) for wanted in (*KINDS, None)
    ]
    return [
        title,
        *(
            f"{100 * c['right'] / c.total():.1f} / {100 * c['wrong'] / c.total():.1f}"
            for c in counts
        ),
    ]


def values(data, split):
    slots = list(typed_slots(data, split))
    types = {kind: {"type": kind} for kind in KINDS} | declared(data)
    compiled = CompiledTypes({name: SlotType(**kind) for name, kind in types.items()})

    def resolved(text, name, start, end):
        slot = SlotValue(name, text[start:end], start, end)
        return SlotSearch(compiled, a_query(text)).with_values(slot).resolved

    def alone(text, s):
        return resolved(text[s["start"] : s["end"]], s["type"], 0, s["end"] - s["start"])

    def in_place(text, s):
        return resolved(text, s["name"], s["start"], s["end"])

    table = [
        shares(title, [(s["type"], outcome(read(text, s), s)) for text, s in slots])
        for title, read in (("The span in its utterance", in_place), ("The span alone", alone))
    ]
    found = [whole_utterances(data, split, marked) for marked in (False, True)]
    counts = Counter(slot["type"] for _, slot in slots)
    header = ["", *(f"{kind} ({counts[kind]})" for kind in KINDS), "all"]
    print_table(f"Values, {split} rows: % right / wrong", header, table + [row for row, _ in found])
    print_table("From the utterance", ["", "named right, %", "extra slots"], [r for _, r in found])


def whole_utterances(data, split, marked):
    """A value counts if a slot of its type overlaps the marked span. An extra one overlaps none."""
    keep = ("name", "start", "end")
    examples = [
        {"utterance": row["utterance"], "slots": [{k: s[k] for k in keep} for s in row["slots"]]}
        for row in read_rows(data / "slot_values" / "train.jsonl")
    ]
    types = declared(data)
    examples = examples if marked else [each["utterance"] for each in examples[:50]]
    domain = Domain.model_validate({"name": "bank", "examples": examples, "slot_types": types})
    state = apply_fully(State(), Fit(Policy(), [domain]), encoders())[0]
    rows = read_rows(data / "slot_values" / f"{split}.jsonl")
    texts = [row["utterance"] for row in rows]
    words = encode_all_words(texts, state.model.encoder)
    found = {
        t: parse(state.domains["bank"], a_query(t), w).slots
        for t, w in zip(texts, words, strict=True)
    }

    def overlaps(given, slot):
        return given.start < slot["end"] and slot["start"] < given.end

    outcomes, named = [], []
    for text, slot in typed_slots(data, split):
        near = (s for s in found[text] if overlaps(s, slot) and s.name in types)
        given = next((s for s in near if types[s.name]["type"] == slot["type"]), None)
        outcomes.append((slot["type"], outcome(given and given.resolved, slot)))
        named.append(outcomes[-1][1] == "right" and given.name == slot["name"])
    extra = sum(
        given.resolved is not None and not any(overlaps(given, slot) for slot in row["slots"])
        for row in rows
        for given in found[row["utterance"]]
    )
    title = f"The utterance, with {f'{len(examples):,}' if marked else 'no'} marked examples"
    return shares(title, outcomes), [title, 100 * float(np.mean(named)), extra]


def order_id(chance):
    return "".join(chance.choices(string.ascii_uppercase, k=2)) + f"-{chance.randrange(10**5):05}"


def spans(data, name, split, slot):
    rows = read_rows(data / name / f"{split}.jsonl")
    return [
        r["utterance"][s["start"] : s["end"]] for r in rows for s in r["slots"] if s["name"] == slot
    ]


def expect(data, split):
    """A domain that asks, beside clinc150's 150. Every clinc150 row is a change of subject."""
    chance, replies = random.Random(0), defaultdict(list)
    for text, slot in typed_slots(data, split):
        replies[slot["type"]].append(text[slot["start"] : slot["end"]])
    replies["order"] = [order_id(chance) for _ in range(200)]
    replies["place"] = spans(data, "massive_en", split, "place_name")
    replies["person"] = spans(data, "slot_values", split, "person_name")
    replies["company"] = spans(data, "slot_values", split, "company_name")
    places = {name: [] for name in spans(data, "massive_en", "train", "place_name")}
    types = {kind: {"type": kind} for kind in KINDS}
    types |= {"order": {"pattern": ORDER}, "place": {"values": places}}
    examples = [
        "I want to return these shoes",
        "start a return",
        "send this item back for a refund",
    ]
    domain = Domain.model_validate({"name": "returns", "examples": examples, "slot_types": types})
    state, rows = router(data, "clinc150", split)
    add = Write(policy=Policy(auto_rebuild=False), put=[domain], force=True)
    state = apply_fully(state, add, encoders())[0]

    def asked(texts, slot):
        expected = {"domain": "returns", "slot": slot}
        return [r.answer for r in answer_all(state, [a_query(t, expect=expected) for t in texts])]

    def filled(slot, wordings):
        texts = [chance.choice(wordings).format(value) for value in replies[slot]]
        answers = zip(asked(texts, slot), replies[slot], strict=True)
        return [
            a.domain == "returns"
            and any(s.name == slot and (s.value in v or v in s.value) for s in a.slots)
            for a, v in answers
        ]

    # "Yes", "no" and "maybe" answer a question, so they are not changes of subject.
    rows = [row for row in rows if row["domain"] not in ("yes", "no", "maybe")]
    texts, labels = [row["utterance"] for row in rows], np.array([row["domain"] for row in rows])
    table, totals = [], ([], [], [])
    for slot in replies:
        moved = np.array([a.domain for a in asked(texts, slot)]) == labels
        each = filled(slot, WORDINGS[:1]), filled(slot, WORDINGS[1:]), moved.tolist()
        table.append([slot, len(replies[slot]), *(100 * float(np.mean(hits)) for hits in each)])
        for total, hits in zip(totals, each, strict=True):
            total += hits
    table.append(["all", len(totals[0]), *(100 * float(np.mean(hits)) for hits in totals)])
    plain = np.array([r.answer.domain for r in answer_all(state, list(map(a_query, texts)))])
    table.append(["nothing expected", "", "", "", 100 * float(np.mean(plain == labels))])
    header = ["slot", "replies", "bare: filled", "with small words", "changes of subject: right"]
    print_table(f"expect, {split} rows, %", header, table)


def speed(data, _):
    """CPU time in the engine, which is stricter than a request's: HTTP adds the same to both."""
    chance = random.Random(0)
    rows = read_rows(data / "slot_values" / "train.jsonl")[:100]
    keep = ("name", "start", "end")
    examples = [
        {"utterance": row["utterance"], "slots": [{k: s[k] for k in keep} for s in row["slots"]]}
        for row in rows
    ]
    syllables = [a + b for a in "bdfgklmnprstv" for b in "aeiou"]
    names = {
        " ".join(
            "".join(chance.choices(syllables, k=3)).title() for _ in range(chance.randint(1, 2))
        )
        for _ in range(130_000)
    }
    names = sorted(names)[:100_000]
    types = {"date": {"type": "date"}, "order": {"pattern": ORDER}}
    types["town"] = {"values": {name: [] for name in names}}
    opened, policy = encoders(), Policy()
    plain = Domain.model_validate({"name": "bank", "examples": examples})
    states = [apply_fully(State(), Fit(policy, [plain]), opened)[0]]
    typed = Domain.model_validate({"name": "bank", "examples": examples, "slot_types": types})
    states.append(
        apply_fully(states[0], Write(policy=policy, put=[typed], replace=True), opened)[0]
    )
    started = time.process_time()
    states[1].compile_slot_types()
    print(f"\nCompiling {len(names):,} values: {time.process_time() - started:.2f} s")
    dates = [
        text[s["start"] : s["end"]] for text, s in typed_slots(data, "dev") if s["type"] == "date"
    ]
    texts = [f"send order {order_id(chance)} to {chance.choice(names)} by {date}" for date in dates]
    seconds = [[], []]
    for text in texts * 5:
        for state, own in zip(states, seconds, strict=True):
            query, started = a_query(text), time.thread_time()
            (result,) = answer_all(state, [query], refusal_rate=0)
            own.append(time.thread_time() - started)
        assert {"order", "town"} <= {slot.name for slot in result.answer.slots}, text
    without, with_types = 1000 * np.median(seconds, 1)
    print(f"ms with an expert: {without:.2f}. With the types too: {with_types:.2f}")
    print(f"Ratio: {with_types / without:.2f}")


def main():
    parser = parser_of(__doc__, ["values", "expect", "speed"])
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    options = parser.parse_args()
    for study in options.only:
        globals()[study](options.data, options.split)


if __name__ == "__main__":
    main()

"""Seeded damage to files. Each must give a clear error or a right result, and soon."""

import io
import json
import random
import time
import zipfile
from collections import Counter
from contextlib import contextmanager

from pydantic_core import to_json

from hotroute.model.schema.domain import Domain
from hotroute.service.formats import FileError, ReadOptions, read_upload
from hotroute.service.formats.messages import read_labels, read_messages
from tests.file_writers import WRITERS, examples, table_workbook, zipped

SLOW_SECONDS = 5
"""Of CPU time. These small files take milliseconds."""

_TOKENS = (
    *"[]{}()<>|\\\"',:;#@$&*-=!?%^`\t\r\n\0 /.0é\u0301\u2028\ufeff🚕",
    *("](", "]{", '{"entity":', "{@a=", "[a|b]", "{city}", "[x:y]", "@ list ", "```", "## ", "- "),
    *("&a ", "*a", "<<: ", "---\n", "!!", "? ", "\\ud800", "\\u0000", "NaN", "-1", "1e999", "²"),
    *("9" * 30, "null", "[]", "{}", "<!DOCTYPE a>", "&#0;", ' t="b"', ' s="1"', "_x000D_"),
    *("__label__", "<!--", "-->", "## intent:", "## lookup:", "@city", "%a%"),
)
_VALUES = (
    *(None, True, "", " ", "x", "a/../b", "\ud800", "{x}", "[x]", "(a|b)", "@a:b", "x" * 200),
    *({"$ref": "#/paths"}, {"$ref": "#/components/schemas/City"}, {"$ref": "other.yml"}, "test"),
    *(0, -1, 1, 3, 2.5, 10**30, float("nan"), [], [[]], [None], ["x"], [{}], [1, 2], {}, {"x": 1}),
)
_OPTIONS = (
    *[ReadOptions()] * 4,
    ReadOptions(as_domain="bot", prefix="a/"),
    ReadOptions(slots=False, out_of_scope=("", "intent_0")),
    ReadOptions(split="test"),
    ReadOptions(text_column="1", label_column="2"),
)


def damage_bytes(draw, data):
    data = bytearray(data)
    for _ in range(draw.choice((1, 1, 2, 5))):
        start = draw.randrange(len(data) + 1)
        end = start + draw.choice((0, 1, 1, 4, 40))
        other = draw.randrange(len(data) + 1)
        token = draw.choice(_TOKENS).encode()
        data[start:end] = draw.choice(
            (b"", token, token, token * 1500, data[other : other + 40], draw.randbytes(end - start))
        )
    return bytes(data[: draw.randrange(len(data) + 1)] if draw.random() < 0.05 else data)


def damage_value(draw, value):
    """One part of it is replaced, dropped, or moved to where another was."""
    places, holder = [], [value]
    waiting = [holder]
    while waiting:
        parent = waiting.pop()
        for key in list(parent) if isinstance(parent, dict) else range(len(parent)):
            places.append((parent, key))
            if isinstance(parent[key], dict | list):
                waiting.append(parent[key])
    (parent, key), (other, other_key) = draw.choices(places, k=2)
    if draw.random() < 0.2 and parent is not holder:
        del parent[key]
    elif draw.random() < 0.3:
        parent[key] = json.loads(json.dumps(other[other_key]))
    else:
        parent[key] = draw.choice(_VALUES)
    return holder[0]


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def damage(draw, name, data):
    """Mostly in ways that get past the outer checks: a zip stays a zip, and JSON stays JSON."""
    if name.endswith((".zip", ".xlsx")) and draw.random() < 0.8:
        members = members_of(data)
        member = draw.choice(list(members))
        members[member] = damage(draw, member, members[member])
        if draw.random() < 0.05:
            del members[member]
        return zipped(members)
    if name.endswith(".json") and draw.random() < 0.7:
        return json.dumps(damage_value(draw, json.loads(data))).encode()
    return damage_bytes(draw, data)


@contextmanager
def case(*about):
    """A failure names what is needed to repeat it."""
    started = time.process_time()
    try:
        yield
        assert time.process_time() - started < SLOW_SECONDS
    except Exception as error:
        error.add_note(f"The case is {about}.")
        raise


def fuzz_reader(format_name, seeds):
    writer, counts = WRITERS[format_name], Counter()
    for seed in seeds:
        draw = random.Random(f"{format_name} {seed}")
        rows = examples(draw, draw.randint(1, 4), 2)
        data = writer.write(rows)
        with case(format_name, seed):
            _check_round_trip(writer, rows, read_upload(writer.filename, data))
            damaged = damage(draw, writer.filename, data)
            counts[_outcome(writer.filename, damaged, draw.choice(_OPTIONS))] += 1
    return counts


def _check_round_trip(writer, rows, result):
    if writer.keeps == "description":
        assert [domain.description for domain in result.domains] == [row.text for row in rows]
        return
    got = [
        (domain.name, e.utterance, [(slot.name, slot.start, slot.end) for slot in e.slots or ()])
        for domain in result.domains
        for e in domain.expanded()
    ]
    if writer.keeps == "template":
        rows = [row._replace(city="Oslo") for row in rows]
    with_slots = writer.keeps != "text"
    wanted = [(r.label, r.text, [("city", *r.span())] if with_slots else []) for r in rows]
    assert sorted(got) == sorted(wanted)


def _outcome(filename, data, options):
    try:
        result = read_upload(filename, data, options)
    except FileError as error:
        assert error.message.startswith(filename) and len(error.message.encode()) < 2000
        return "refused"
    reply = json.loads(to_json([result.bodies(), result.skipped, result.warnings]))
    assert reply[0] and all(Domain.model_validate(body) for body in reply[0])
    return "read"


def fuzz_messages(folder, seeds):
    """The files of `hotroute traffic` and `hotroute review`."""
    table = [("utterance", "label", "enabled_domains"), ("hi", "a", '["a"]'), ("ho", "b", "a|b")]
    items = [{"utterance": "hi", "enabled_domains": ["a"], "restrict": True}, "ho"]
    files = {
        "a.csv": "\n".join(";".join(row) for row in table).encode(),
        "a.xlsx": table_workbook(table),
        "a.json": json.dumps({"items": items}).encode(),
        "a.txt": b"hi\nho\n",
    }
    counts = Counter()
    for seed in seeds:
        draw = random.Random(seed)
        name = draw.choice(list(files))
        (path := folder / name).write_bytes(damage(draw, name, files[name]))
        with case("messages", seed):
            try:
                found = read_labels(path, ["a", "b"]) if seed % 3 == 0 else read_messages(path)
                assert all(item["utterance"].strip() for item in json.loads(to_json(found)))
                counts["read"] += 1
            except FileError as error:
                assert error.message.startswith(str(path))
                counts["refused"] += 1
    return counts

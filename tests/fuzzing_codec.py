"""Seeded damage to `Router` files, blobs and backups."""

import io
import json
import random
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from hotroute.model import ModelError, Router
from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.routing.confidence import REFUSAL_RATE
from hotroute.model.runtime.blobs import unpack
from hotroute.service.errors import ServiceError
from hotroute.service.history.backup import INDEX
from hotroute.service.history.log import History
from hotroute.service.store import open_store
from tests.fuzzing import case, damage_bytes, damage_value, members_of
from tests.stores import restore

FILES = Path(__file__).parent / "compatibility" / "format2"
TEXTS = ["where is my parcel", "book a flight to Lima", "qwxz"]


def _damaged(draw, whole, members, index):
    """A changed member gets a zip checksum that fits."""
    kind, members = draw.choice(("bytes", "directory", "member", "index", "index")), dict(members)
    if kind == "bytes":
        return damage_bytes(draw, whole)
    if kind == "directory":
        changed = bytearray(whole)
        changed[draw.randrange(whole.index(b"PK\1\2"), len(whole))] = draw.choice(
            (0, 8, 12, 14, 255)
        )
        return changed
    if kind == "member":
        name = draw.choice([name for name in members if name != index])
        members[name] = damage_bytes(draw, members[name][:2000]) + members[name][2000:]
    else:
        members[index] = json.dumps(damage_value(draw, json.loads(members[index])))
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def fuzz_router_file(folder, seeds):
    """The options, which a user may change, are given again."""
    router, path, counts = Router.load(FILES / "router.zip"), folder / "router.zip", Counter()
    router.save(path)
    whole, wanted = path.read_bytes(), (router.classify_batch(TEXTS), router.definitions())
    members = members_of(whole)
    options = {"encoder": DEFAULT_ENCODER, "precision": "auto", "refusal_rate": REFUSAL_RATE}
    for seed in seeds:
        path.write_bytes(_damaged(random.Random(seed), whole, members, "router.json"))
        with case("Router file", seed):
            try:
                router = Router.load(path, **options)
            except ModelError:
                counts["refused"] += 1
                continue
            assert (router.classify_batch(TEXTS), router.definitions()) == wanted
            counts["read"] += 1
    return counts


def fuzz_blobs(seeds):
    """A blob has no checksum of its own, so it need only be well formed."""
    members = members_of((FILES / "router.zip").read_bytes())
    blobs, counts = (
        [b for b in members.values() if b'"json":{' in b[:2000] and len(b) < 1e5],
        Counter(),
    )
    for seed in seeds:
        draw = random.Random(seed)
        blob = draw.choice(blobs)
        size = int.from_bytes(blob[:8], "little")
        header, rest = blob[8 : 8 + size], blob[8 + size :]
        if seed % 3 == 0:
            header = json.dumps(damage_value(draw, json.loads(header))).encode()
        elif seed % 3 == 1:
            start = json.loads(header)["json"]["data_offsets"][0]
            plain = json.dumps(damage_value(draw, json.loads(rest[start:]))).encode()
            entry = {
                "dtype": "U8",
                "shape": [len(plain)],
                "data_offsets": [start, start + len(plain)],
            }
            header = json.dumps(json.loads(header) | {"json": entry}).encode()
            rest = rest[:start] + plain
        blob = len(header).to_bytes(8, "little") + header + rest
        with case("blob", seed):
            try:
                fields = unpack(damage_bytes(draw, blob) if seed % 3 == 2 else blob)
            except ModelError:
                counts["refused"] += 1
                continue
            assert all(np.isfinite(v).all() for v in fields.values() if isinstance(v, np.ndarray))
            counts["read"] += 1
    return counts


def fuzz_backup(folder, seeds):
    """Whatever is restored is the whole history, and a refusal leaves the store empty."""
    whole, path, counts = (FILES / "backup.zip").read_bytes(), folder / "backup.zip", Counter()
    members, wanted = members_of(whole), _restored(FILES / "backup.zip")
    for seed in seeds:
        path.write_bytes(_damaged(random.Random(seed), whole, members, INDEX))
        with case("backup", seed):
            got = _restored(path)
            assert got in (None, wanted)
            counts["read" if got else "refused"] += 1
    return counts


def _restored(path):
    with tempfile.TemporaryDirectory() as folder, open_store(None, Path(folder)) as store:
        try:
            restore(path, store)
        except ServiceError as error:
            assert path.name in error.message and store.head().version == 0
            return None
        head, latest = store.head(), History(store).latest()
        return head.first, latest, store.get_blobs(sorted(latest.content.blobs()))

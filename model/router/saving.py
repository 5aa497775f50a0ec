"""A router as one file: a zip of `router.json` and of blobs that are named by their hashes.

The blobs are those of a service's store, JSON and safetensors, so loading one runs no code.
"""

import io
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from safetensors import SafetensorError

from hotroute.model.devices import Runtime
from hotroute.model.encoders.loading import open_encoder
from hotroute.model.errors import ModelError
from hotroute.model.experts.stored import hash_of
from hotroute.model.learning import stored as learning
from hotroute.model.packing import pack, unpack
from hotroute.model.router.arguments import definition
from hotroute.model.router.options import Options
from hotroute.model.router.state import State, Taught
from hotroute.model.routing import stored as routing
from hotroute.model.routing.table import Table

FORMAT = 1
_INDEX = "router.json"
_DAMAGE = (
    BadZipFile,
    EOFError,
    LookupError,
    RuntimeError,
    SafetensorError,
    TypeError,
    ValueError,
)

Keep = Callable[[bytes], str]


def save(path: Path, options: Options, state: State | None) -> None:
    """The file appears whole or not at all, and the same router gives the same bytes."""
    written: set[str] = set()

    def keep(blob: bytes) -> str:
        if (name := hash_of(blob)) not in written:
            written.add(name)
            archive.writestr(ZipInfo(f"blobs/{name}"), blob)
        return name

    with _replacing(path) as file, ZipFile(file, "w") as archive:
        model = state and _describe(state, keep)
        index = {"format": FORMAT, "options": asdict(options), "model": model}
        archive.writestr(ZipInfo(_INDEX), json.dumps(index))


@contextmanager
def _replacing(path: Path) -> Iterator[io.BufferedWriter]:
    target = path.resolve()  # A link stays a link.
    try:
        with tempfile.TemporaryDirectory(prefix=".hotroute-", dir=target.parent) as folder:
            draft = Path(folder) / "router"
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:  # It would name the draft, which the caller has never heard of.
        raise OSError(error.errno, error.strerror, str(path)) from None


def _describe(state: State, keep: Keep) -> dict[str, Any]:
    spec = state.encoder.spec
    return {
        "encoder": keep(routing.pack_encoder(spec)),
        "encoder_weights": spec.trained and keep(spec.trained),
        "served": keep(routing.pack_base(state.served.base)),
        "shadow": keep(routing.pack_base(state.held_out.base)),
        "calibration": routing.calibration_to_json(state.calibration),
        "domains": [_describe_domain(state, name, keep) for name in state.served.names],
    }


def _describe_domain(state: State, name: str, keep: Keep) -> dict[str, Any]:
    taught = state.experts.get(name)
    return {
        "name": name,
        "definition": keep(state.definitions[name].body.encode()),
        "served": keep(routing.pack_row(state.served.rows[name])),
        "shadow": keep(routing.pack_row(state.held_out.rows[name])),
        "exemplars": keep(learning.pack_exemplars(state.loaders[name]())),
        "standing": learning.probe_score_to_json(state.probe_scores[name]),
        "expert": taught and _describe_expert(taught, keep),
    }


def _describe_expert(taught: Taught, keep: Keep) -> dict[str, Any]:
    return {
        "plain": keep(taught.plain),
        "attending": taught.attending and keep(taught.attending),
        "sources": [keep(blob) for blob in taught.sources.values()],
        "centre": keep(pack({"centre": taught.centre})),
    }


class Saved:
    """A file that has been read whole, and has passed its checksums."""

    def __init__(self, path: Path) -> None:
        self._path = path
        content = io.BytesIO(path.read_bytes())
        with self._reading(), ZipFile(content) as archive:
            index = json.loads(_member(archive, _INDEX))
            if index["format"] > FORMAT:
                raise ModelError(
                    f"{path} has format {index['format']}, and this release reads up to {FORMAT}. "
                    "Upgrade hotroute."
                )
            self.options, self._model = Options(**index["options"]), index["model"]
            self._blobs = {
                n.removeprefix("blobs/"): _member(archive, n) for n in archive.namelist()
            }

    def state(self, encoder_name: str, runtime: Runtime) -> State | None:
        """The encoder's files may have moved. Its fingerprint shows that they are the same."""
        if (model := self._model) is None:
            return None
        blobs = self._blobs
        with self._reading():
            trained = model["encoder_weights"] and blobs[model["encoder_weights"]]
            spec = routing.unpack_encoder(blobs[model["encoder"]], trained)
            entries = {entry["name"]: entry for entry in model["domains"]}
            each = entries.items()
            state = partial(
                State,
                definitions={n: definition(json.loads(blobs[e["definition"]])) for n, e in each},
                experts={n: self._taught(e["expert"]) for n, e in each if e["expert"]},
                served=self._table("served"),
                held_out=self._table("shadow"),
                loaders={
                    n: partial(learning.unpack_exemplars, blobs[e["exemplars"]]) for n, e in each
                },
                probe_scores={n: learning.probe_score_from_json(e["standing"]) for n, e in each},
                calibration=routing.calibration_from_json(model["calibration"]),
            )
        return state(encoder=open_encoder(replace(spec, name=encoder_name), runtime))

    def _table(self, part: str) -> Table:
        rows = {e["name"]: routing.unpack_row(self._blobs[e[part]]) for e in self._model["domains"]}
        return Table.of(routing.unpack_base(self._blobs[self._model[part]]), rows)

    def _taught(self, entry: dict[str, Any]) -> Taught:
        blobs = self._blobs
        attending = entry["attending"] and blobs[entry["attending"]]
        sources = {name: blobs[name] for name in entry["sources"]}
        centre = unpack(blobs[entry["centre"]])["centre"]
        return Taught(blobs[entry["plain"]], attending, sources, centre)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ModelError(
                f"{self._path} is not a file that Router.save wrote, or is damaged. "
                "Try another copy."
            ) from error


def _member(archive: ZipFile, name: str) -> bytes:
    """Nothing is compressed, so a small file cannot unpack to a large one."""
    if archive.getinfo(name).compress_type != ZIP_STORED:
        raise BadZipFile(name)
    return archive.read(name)

"""A router as one file: a zip of `router.json` and of the blobs that a store would hold."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from safetensors import SafetensorError

from hotroute.model.encoders.base import AUTO
from hotroute.model.encoders.loading import Encoders
from hotroute.model.errors import ModelError
from hotroute.model.library.arguments import Options
from hotroute.model.runtime.blobs import Blob, hashes
from hotroute.model.runtime.files import replacing
from hotroute.model.state import migrate, parts
from hotroute.model.state.codec import Codec
from hotroute.model.state.content import FORMAT, Content
from hotroute.model.state.state import State

_INDEX = "router.json"
_DAMAGE = (
    AttributeError,
    OverflowError,
    BadZipFile,
    EOFError,
    LookupError,
    RuntimeError,
    SafetensorError,
    TypeError,
    ValueError,
)


def save(
    path: Path, options: Options, state: State, encoders: Encoders, deferring: bytes | None
) -> None:
    """The same router gives the same bytes. `deferring` holds its checks of a language model."""
    content, blobs = Codec(lambda _: [], encoders).encode(state)
    index = {"format": FORMAT, "options": options.model_dump(), "content": vars(content)}
    index["checksum"] = _checksum(index["content"])
    if deferring:
        blobs.add(checks := Blob.of(deferring))
        index["deferring"] = checks.hash
    with replacing(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(_INDEX), json.dumps(index))
        for blob in sorted(blobs, key=lambda blob: blob.hash):
            archive.writestr(ZipInfo(f"blobs/{blob.hash}"), blob.read())


class SavedRouter:
    """A file that `Router.save` wrote. Making one reads all of it, and checks it for damage."""

    def __init__(self, path: Path) -> None:
        self._path = path
        data = io.BytesIO(path.read_bytes())
        with self._damage_explained(), ZipFile(data) as archive:
            index = json.loads(_member(archive, _INDEX))
            if index["format"] > FORMAT:
                raise ModelError(
                    f"{path} has format {index['format']}, and this release reads up to {FORMAT}. "
                    "Upgrade hotroute."
                )
            self._blobs = _read_blobs(archive, len(data.getbuffer()))
            if index["format"] < FORMAT:
                index = migrate.router_file(index, self._blobs)
            elif index["checksum"] != _checksum(index["content"]):
                raise BadZipFile(_INDEX)
            self.options = Options.model_validate(index["options"])
            self._content = Content(**index["content"])
            self.deferring = (
                self._blobs[index["deferring"]].read() if "deferring" in index else None
            )
            if missing := self._content.blobs() - self._blobs.keys():
                raise LookupError(missing)

    def state(self, encoder: str, encoders: Encoders) -> State:
        """The encoder's files may have moved. Its fingerprint shows that they are the same."""
        if not self._content.base:
            return State()
        with self._damage_explained():
            base = {part: self._blobs[name] for part, name in self._content.base.items()}
            spec = parts.unpack_encoder(base)
            spec = spec if encoder == AUTO else replace(spec, name=encoder)
            moved = Blob.of(parts.pack_encoder(spec))
            blobs = self._blobs | {moved.hash: moved}
            content = replace(self._content, base=hashes(base | {parts.ENCODER: moved}))
            return Codec(lambda names: [blobs[n].read() for n in names], encoders).decode(content)

    @contextmanager
    def _damage_explained(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ModelError(
                f"{self._path} is not a file that Router.save wrote, or is damaged. "
                "Try another copy."
            ) from error


def _checksum(content: object) -> str:
    return Blob.of(json.dumps(content).encode()).hash


def _read_blobs(archive: ZipFile, file_size: int) -> dict[str, Blob]:
    """Each blob under the hash of its bytes, so that a damaged blob shows as a missing one."""
    if sum(member.compress_size for member in archive.infolist()) > file_size:
        raise BadZipFile("Its members overlap.")
    blobs = (Blob.of(_member(archive, name)) for name in set(archive.namelist()))
    return {blob.hash: blob for blob in blobs}


def _member(archive: ZipFile, name: str) -> bytes:
    """Nothing is compressed, so a small file cannot unpack to a large one."""
    if archive.getinfo(name).compress_type != ZIP_STORED:
        raise BadZipFile(name)
    return archive.read(name)

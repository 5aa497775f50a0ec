"""What serving needs, as blobs. The dataclasses' field names are part of the stored format."""

from dataclasses import asdict, replace
from typing import Any

from hotroute.model.encoders.base import EncoderSpec
from hotroute.model.packing import pack, unpack
from hotroute.model.routing.confidence import Calibration
from hotroute.model.routing.recipe import Recipe
from hotroute.model.routing.table import Base, Row


def pack_encoder(spec: EncoderSpec) -> bytes:
    """Without its trained weights, which are a blob already."""
    return pack(vars(replace(spec, trained=None)))


def unpack_encoder(blob: bytes, trained: bytes | None = None) -> EncoderSpec:
    return replace(EncoderSpec(**unpack(blob)), trained=trained)


def pack_base(base: Base) -> bytes:
    return pack(vars(base) | {"recipe": asdict(base.recipe)})


def unpack_base(blob: bytes) -> Base:
    fields = unpack(blob)
    return Base(recipe=Recipe(**fields.pop("recipe")), **fields)


def pack_row(row: Row) -> bytes:
    return pack(vars(row))


def unpack_row(blob: bytes) -> Row:
    return Row(**unpack(blob))


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    return vars(calibration) | {"cuts": list(calibration.cuts)}


def calibration_from_json(fields: dict[str, Any]) -> Calibration:
    return Calibration(fields["sharpness"], tuple(fields["cuts"]), fields["age"])

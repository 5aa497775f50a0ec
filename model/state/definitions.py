"""A domain as its `definition` blob holds it. Its slot types are in a blob of their own.

The definition ends with that blob's hash, so two domains are the same if their definitions are.
Releases before format 5 wrote a copy of the slot types there instead.
"""

import json
import re

from hotroute.model.runtime.blobs import Blob
from hotroute.model.schema.domain import Domain
from hotroute.model.schema.limits import STORED

_FIELD = b',"slot_types":'
_REFERENCE = re.compile(_FIELD + rb'"[0-9a-f]{64}"\}')
_REFERENCE_BYTES = len(_FIELD) + 67


def pack_definition(domain: Domain, slot_types: Blob | None) -> Blob:
    """The domain's own slot types are not looked at."""
    plain = domain.replaced(slot_types=None).to_bytes()
    return Blob.of(with_types(plain, f'"{slot_types.hash}"'.encode()) if slot_types else plain)


def unpack_definition(stored: bytes) -> Domain:
    """Without its slot types."""
    fields = json.loads(stored)
    fields.pop("slot_types", None)
    return Domain.model_validate(fields, context=STORED)


def without_types(stored: bytes) -> bytes:
    """The JSON of a definition that has slot types. Only one of an older format is parsed."""
    if _REFERENCE.fullmatch(stored[-_REFERENCE_BYTES:]):
        return stored[:-_REFERENCE_BYTES] + b"}"
    return unpack_definition(stored).to_bytes()


def with_types(plain: bytes, slot_types: bytes) -> bytes:
    return b"".join([memoryview(plain)[:-1], _FIELD, slot_types, b"}"])

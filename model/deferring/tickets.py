"""A ticket holds all that is needed to check a deferred answer, so nobody need remember it."""

import base64
import binascii
import hmac
import struct
from typing import NamedTuple

from hotroute.model.deferring.records import Doubt
from hotroute.model.deferring.risk import SIGNS
from hotroute.model.errors import InputError

LIFETIME_SECONDS = 3_600

_FIELDS = struct.Struct(f"<qd?I?ff?I{SIGNS}e")
_SIGNATURE_BYTES = 16


class Ticket(NamedTuple):
    id: int
    at: float
    teaches: bool
    """Whether its message may be learnt."""
    doubt: Doubt

    def signed(self, secret: bytes, utterance: str) -> str:
        fields = _FIELDS.pack(*self[:3], *self.doubt[1:], *self.doubt.signs)
        return base64.urlsafe_b64encode(fields + _signature(secret, fields, utterance)).decode()


def read_ticket(text: str, secret: bytes, utterance: str, now: float, field: str) -> Ticket:
    try:
        raw = base64.urlsafe_b64decode(text.encode())
    except binascii.Error:
        raw = b""
    fields, signature = raw[: _FIELDS.size], raw[_FIELDS.size :]
    if not hmac.compare_digest(signature, _signature(secret, fields, utterance)):
        raise InputError(
            f"{field} was not issued by this router for this utterance. Send the ticket and the "
            "utterance exactly as they were in the classify request.",
            code="invalid_ticket",
            field=field,
        )
    values = _FIELDS.unpack(fields)
    number, at, teaches = values[:3]
    if now > at + LIFETIME_SECONDS:
        message = f"{field} has expired. Return each ticket within an hour, or leave it out."
        raise InputError(message, code="ticket_expired", field=field)
    return Ticket(number, at, teaches, Doubt(list(values[-SIGNS:]), *values[3:-SIGNS]))


def _signature(secret: bytes, fields: bytes, utterance: str) -> bytes:
    signed = len(fields).to_bytes(1) + fields + utterance.encode()
    return hmac.digest(secret, signed, "sha256")[:_SIGNATURE_BYTES]

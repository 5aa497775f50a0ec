"""Reads one upload in a process of its own: `python -m hotroute.service.formats.child`."""

from pydantic_core import to_json

from hotroute.model.schema.limits import Limits
from hotroute.service.child import Fields, run
from hotroute.service.formats import FileError, ReadOptions, read_upload
from hotroute.service.formats.budget import MIB

MAX_REPLY_BYTES = 128 * MIB


def _read(request: Fields, data: bytes, limits: Limits) -> tuple[Fields, bytes]:
    filename = request.pop("filename")
    found = read_upload(filename, data, ReadOptions.of_flags(**request), limits)
    reply = to_json(
        {"domains": found.bodies(), "skipped": found.skipped, "warnings": found.warnings}
    )
    if len(reply) > MAX_REPLY_BYTES:
        cause = f"its domains pass the limit of {MAX_REPLY_BYTES // MIB} MiB; import less at once"
        raise FileError(filename, cause)
    return {}, reply


if __name__ == "__main__":
    run(_read)

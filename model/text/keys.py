"""The hashes that texts are known by. They are stored format."""

import hashlib

from hotroute.model.text.masking import mask
from hotroute.model.text.normal import normalise


def text_key(text: str) -> int:
    """A 64-bit hash that duplicates share. It is the identity of a stored example."""
    digest = hashlib.blake2b(normalise(text).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def masked_key(text: str) -> int:
    """It is also shared by texts that differ only in an address, a long number or a secret."""
    return text_key(mask(text))

"""Rows of a question and its answer. Each answer is a domain."""

import hashlib
import unicodedata

from hotroute.model.text.normal import normalise
from hotroute.service.formats.budget import TEXT
from hotroute.service.formats.findings import Findings

_LONGEST_WORDS = 40


def answer_label(where: object, answer: str, found: Findings) -> str:
    """`We open at nine.` gives `we_open_at_nine_` and a hash, in whichever file or row it is."""
    same = normalise(answer)
    start = same[: 5 * _LONGEST_WORDS]
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in start).split()
    while len(words) > 1 and len("_".join(words)) > _LONGEST_WORDS:
        words.pop()
    digest = hashlib.sha256(same.encode(errors="replace")).hexdigest()[:6]
    label = f"{'_'.join(words)[:_LONGEST_WORDS] or 'answer'}_{digest}"
    label = unicodedata.normalize("NFC", label)
    if label not in found.answers:
        found.budget.spend(TEXT, len(answer), where)
        found.answers[label] = answer
    return label

"""Finding the greeting, thanks and signature around a request.

Courtesy is dropped from the start until a clause says something else. After that clause, a sign-off
starts the signature. A text of courtesy alone is kept, so that a bot's own domains for greetings
and thanks still get it.
"""

import re
from collections.abc import Container, Sequence

from hotroute.model.text import phrases
from hotroute.model.text.clauses import Clause, clauses_of, is_one_plain_clause
from hotroute.model.text.edits import TextEdit

_CONTACT = re.compile(r"\w@\w|www\.|https?:|\+\d|\d{3}\)?[ .-]?\d{3,4}[ .-]?\d{3}|\d{3}-\d{4}\b")
_REFERENCE = re.compile(
    r"#\d|\b[A-Z]{2,}-?\d{3}|(?i:\b(?:order|ref|reference|id|booking|ticket|invoice)\b)"
)
_QUOTING = re.compile(r"\b(?:say|says|saying|translate|spell|play|text|reply)\b|:\s*$", re.I)
_DASH = re.compile(r"[-~\u2013\u2014]\s*$")


def courtesy_edits(text: str, topics: Container[str] = ()) -> list[TextEdit]:
    """`topics` are the words of the model's examples. They make a doubtful clause stay."""
    if is_one_plain_clause(text):
        return []
    clauses = _with_loose_courtesy(clauses_of(text), topics)
    first = next((i for i, clause in enumerate(clauses) if clause.kind == "other"), len(clauses))
    if first == len(clauses) or _is_only_signed(clauses, first):
        return _without_signature(text, clauses)
    start, words = clauses[first].after_greeting()
    greeted = start > clauses[first].start or any(c.kind == "greeting" for c in clauses[:first])
    dropped = _closing(clauses[first:], greeted)
    if not (first or greeted or dropped):
        return []
    kept = [clause for clause in clauses[first:] if clause not in dropped]
    request = [*words, *(word for clause in kept[1:] for word in clause.words)]
    signed = any(clause.kind in ("other", "footer") or clause.is_signed() for clause in dropped)
    if not signed and _may_be_the_point([*clauses[:first], *dropped], request, greeted):
        return []
    edits = [TextEdit(0, start)] if first or greeted else []
    edits += [TextEdit(clause.start, clause.stop) for clause in dropped]
    return edits if kept[-1] is clauses[-1] else [*edits, _all_after(text, kept[-1])]


def _with_loose_courtesy(clauses: list[Clause], topics: Container[str]) -> list[Clause]:
    """Once a known formula shows that the text is a letter, mark doubtful courtesy too."""
    kinds = {clause.kind for clause in clauses}
    if kinds.isdisjoint(("greeting", "sign_off")):
        return clauses
    opening = clauses[0]
    if opening.kind == "greeting":
        clauses = _with_unknown_sign_off(clauses, topics)
    if opening.kind == "other" and "sign_off" in kinds and _is_salutation(opening, topics):
        clauses = [opening._replace(kind="greeting"), *clauses[1:]]
    whole, last = _is_whole_letter(clauses), _last_sign_off(clauses)
    body = [clause for clause in clauses[: last or None] if clause.kind == "other"]
    topical = whole and any(c.has_topic(topics) and not c.is_aside(topics) for c in body)

    def judged(clause: Clause, following: Clause) -> Clause:
        if clause.kind != "other":
            return clause
        empty = whole and (clause.has_no_subject() or clause.is_introduction())
        if empty or clause.hints_at_courtesy(topics) or (topical and clause.is_aside(topics)):
            signs = following is not clause and following.is_name()
            return clause._replace(kind="sign_off" if signs else "pleasantry")
        return clause

    loose = list(map(judged, clauses, [*clauses[1:], clauses[-1]]))
    # What follows the last sign-off is the signature. The request must be found before that.
    left = [clause for clause in loose[: last or None] if clause.kind == "other"]
    has_request = any(last or not clause.is_name() for clause in left)
    return loose if has_request else clauses


def _with_unknown_sign_off(clauses: list[Clause], topics: Container[str]) -> list[Clause]:
    """After a sentence, a few words and a comma that are followed by a signature alone."""
    for i in range(max(2, _last_sign_off(clauses) + 1), len(clauses) - 1):
        before, clause, name = clauses[i - 1 : i + 2]
        short = len(clause.words) <= 4 and clause.typed[0].istitle() and not clause.is_name()
        laid_out = before.ends_sentence() and clause.gap.startswith((",", "!"))
        named = name.is_name() or (len(name.words) == 1 and "\n" in clause.gap)
        plain = not any(c.has_topic(topics) for c in (clause, name)) and _is_signature(clause)
        rest = all(c.kind != "other" or _is_signature(c) for c in clauses[i + 1 :])
        if short and laid_out and named and plain and rest:
            return [*clauses[:i], clause._replace(kind="sign_off"), *clauses[i + 1 :]]
    return clauses


def _is_salutation(opening: Clause, topics: Container[str]) -> bool:
    """A greeting that follows no formula shows by its comma and its own line."""
    short = len(opening.words) <= 4 and phrases.REQUEST_WORDS.isdisjoint(opening.words)
    return short and opening.gap.startswith(",\n") and not opening.has_topic(topics)


def _is_whole_letter(clauses: Sequence[Clause]) -> bool:
    """It opens with a greeting, and it has a sign-off, a footer or a name at its end."""
    greeted = clauses[0].kind == "greeting" or clauses[0].after_greeting()[0] > clauses[0].start
    closed = any(clause.kind in ("sign_off", "footer") for clause in clauses[1:])
    return greeted and (closed or (len(clauses) > 3 and clauses[-1].is_name()))


def _last_sign_off(clauses: Sequence[Clause]) -> int:
    """The index of the last sign-off, or 0. "Thanks for ..." is none if a request may follow."""
    for i in reversed(range(len(clauses))):
        if clauses[i].kind == "sign_off":
            others = [clause for clause in clauses[i:] if clause.kind == "other"]
            return i if not others or _is_signature(others[0]) else 0
    return 0


def _may_be_the_point(courtesy: Sequence[Clause], request: Sequence[str], greeted: bool) -> bool:
    """As in "hi, anyone", "no, thanks" and "you are a star, thank you so much"."""
    if phrases.POLITE_WORDS.issuperset(request):
        return True
    if greeted:
        return len(request) == 1 and len(courtesy) < 2
    if sum(len(clause.words) for clause in courtesy) <= 2:  # So few words do a request little harm.
        return True
    return len(request) < 6 and (phrases.OPENING_WORDS - phrases.POLITE_WORDS).isdisjoint(request)


def _closing(clauses: Sequence[Clause], greeted: bool) -> list[Clause]:
    """The clauses to drop from the end. The first clause starts the request, and stays."""
    dropped: list[Clause] = []
    signing, last = False, _last_sign_off(clauses)
    for i, clause in enumerate(clauses[1:], 1):
        before = clauses[i - 1]
        if clause.kind == "footer":
            return [*dropped, *clauses[i:]]
        if clause.kind != "other":
            if not dropped and _quotes_next(before):
                return []
            dropped.append(clause)
            signing = signing or (clause.kind == "sign_off" and i >= last)
        elif signing or (i > last and _starts_signature(before, clauses[i:], greeted)):
            named = signing and before.kind == "other"
            signing = _is_signature(clause, named=named) and not _is_reference(before, clause)
            dropped += [clause] if signing else []
    return dropped


def _quotes_next(clause: Clause) -> bool:
    """In "text Ann saying hi, thanks for dinner", the courtesy is part of the request."""
    return not (clause.ends_sentence() or _DASH.search(clause.gap)) and bool(
        _QUOTING.search(clause.text)
    )


def _is_signature(clause: Clause, *, named: bool = False) -> bool:
    """A name, a title, a firm, an address or a way to get in touch. `named`: a name came before."""
    if "?" in clause.gap or not phrases.REQUEST_WORDS.isdisjoint(clause.words):
        return False
    if _CONTACT.search(clause.text):
        return True
    plain = [word for word in clause.typed if word.islower() and word not in phrases.MINOR_WORDS]
    if plain and clause.words[0] in phrases.OPENING_WORDS:
        return clause.words[0] in ("a", "the") and len(clause.words) <= 3
    has_verb = not phrases.OPENING_WORDS.isdisjoint(plain) or "." in clause.gap
    return len(plain) <= (6 if named and not has_verb else 3)


def _is_reference(before: Clause, clause: Clause) -> bool:
    """An order number under a signature may be a slot. Its label may be the clause before."""
    labelled = before.gap.startswith(":") and _REFERENCE.search(before.text)
    return bool(labelled or ("@" not in clause.text and _REFERENCE.search(clause.text)))


def _starts_signature(before: Clause, clauses: Sequence[Clause], greeted: bool) -> bool:
    """Whether these clauses are laid out as a signature, though no known sign-off came before."""
    first, *rest = clauses
    if len(first.words) > 3 or not all(c.kind != "other" or _is_signature(c) for c in clauses):
        return False
    if greeted and before.ends_sentence() and rest and rest[0].is_name():
        # The first may be a sign-off that is not among the phrases.
        polite = not phrases.POLITE_WORDS.isdisjoint(set(first.words) - phrases.MINOR_WORDS)
        if first.gap.startswith(",\n") or (polite and first.gap.startswith((",", "!"))):
            return True
    if not first.is_name():
        return False
    reachable = any(c.kind == "footer" or _CONTACT.search(c.text) for c in rest)
    if _DASH.search(before.gap):
        return before.ends_sentence() or greeted or reachable
    goes_on = before.words[-1] in phrases.MINOR_WORDS or before.gap.startswith((":", ","))
    lines = 0 if goes_on else before.gap.count("\n")
    set_apart = lines > 0 if greeted else lines > 1 and bool(rest)
    return before.kind == "pleasantry" or set_apart or (before.ends_sentence() and reachable)


def _is_only_signed(clauses: Sequence[Clause], first: int) -> bool:
    """As in "Thanks, John", where the name is no request."""
    rest = [clause for clause in clauses[first:] if clause.kind == "other"]
    signed_off = first > _last_sign_off(clauses) and clauses[first - 1].kind == "sign_off"
    return signed_off and rest[0].is_name() and all(map(_is_signature, rest))


def _without_signature(text: str, clauses: Sequence[Clause]) -> list[TextEdit]:
    """For a text of courtesy alone. If it is a whole letter, its middle is kept."""
    end = next((i for i, c in enumerate(clauses) if c.kind in ("other", "footer")), 0)
    if end > 2 and (clauses[0].kind, clauses[end - 1].kind) == ("greeting", "sign_off"):
        return [TextEdit(0, clauses[1].start), _all_after(text, clauses[end - 2])]
    return [_all_after(text, clauses[end - 1])] if end else []


def _all_after(text: str, last: Clause) -> TextEdit:
    """The marks that end its sentence stay."""
    marks = len(last.gap) - len(last.gap.lstrip(".?!"))
    return TextEdit(last.end + marks, len(text))

"""`hotroute classify`"""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated

import typer

from hotroute.service.cli.output import note, percent, print_json, print_table, printable, say
from hotroute.service.cli.remote import AsJson, LocaleName, Now, RouterName, Url
from hotroute.service.client import Answer, Client
from hotroute.service.client.replies import Part, Slot
from hotroute.service.errors import Invalid

_BATCH = 256


def classify(
    text: Annotated[
        list[str] | None,
        typer.Argument(help="The utterance. Without it, each line of standard input is one."),
    ] = None,
    enabled: Annotated[
        list[str] | None,
        typer.Option("--enabled", "-e", metavar="DOMAIN", help="An enabled domain. Repeat it."),
    ] = None,
    restrict: Annotated[
        bool, typer.Option("--restrict", help="Answer with enabled domains only.")
    ] = False,
    top_k: Annotated[int, typer.Option(min=1, max=100, help="How many candidates.")] = 3,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the explanation, and print JSON.")
    ] = False,
    now: Now = None,
    locale: LocaleName = None,
    expect: Annotated[
        str | None,
        typer.Option(metavar="DOMAIN", help="The domain that has just asked a question."),
    ] = None,
    slot: Annotated[
        str | None, typer.Option(metavar="NAME", help="For --expect: the slot that it asked for.")
    ] = None,
    chat: Annotated[
        bool,
        typer.Option(
            "--chat", help="Read the lines as one conversation. An empty line starts again."
        ),
    ] = False,
    split: Annotated[
        bool, typer.Option("--split", help="Also answer each request in the message.")
    ] = False,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="Add description or metadata, and print JSON."),
    ] = None,
    llm: Annotated[
        bool,
        typer.Option("--llm", help="Let the service ask its language model. Nothing is kept."),
    ] = False,
    url: Url = None,
    router: RouterName = None,
    as_json: AsJson = False,
) -> None:
    """Route an utterance, or each line of standard input."""
    if slot and not expect:
        raise typer.BadParameter("--slot needs --expect")
    asked = {"enabled_domains": enabled, "restrict": restrict, "top_k": top_k, "explain": explain}
    more = {"now": now, "locale": locale, "split": split, "include": include}
    query: dict[str, object] = {key: value for key, value in (asked | more).items() if value}
    query |= {"expect": {"domain": expect, "slot": slot}} if expect else {}
    # This command returns no ticket, so an audit of its answers would count as missing.
    query |= {"log": False} if llm else {"llm": False}
    piped = not text or text == ["-"]
    if chat and not piped:
        raise typer.BadParameter("--chat reads its messages from standard input; give no TEXT")
    unknown: set[str] = set()
    with Client(url, router=router) as client:
        batches = _batches() if piped else [[" ".join(text or ())]]
        for line, answer in _chat(client, query) if chat else _apart(client, batches, query):
            if as_json or explain or include:
                print_json({"utterance": line, **answer.model_dump(exclude_unset=True)})
            elif piped and not (chat and sys.stdin.isatty()):
                _print_lines(line, answer)
            else:
                _print_answer(line, answer)
            unknown.update(answer.unknown_domains)
    if unknown:
        note(f"warning: the service has no domain named {', '.join(sorted(unknown))}")


def _apart(
    client: Client, batches: Iterable[list[str]], query: Mapping[str, object]
) -> Iterator[tuple[str, Answer]]:
    for lines in batches:
        answers = client.classify_batch([{"utterance": line, **query} for line in lines])
        yield from zip(lines, answers, strict=True)


def _chat(client: Client, query: Mapping[str, object]) -> Iterator[tuple[str, Answer]]:
    chat = client.conversation(**query)
    if sys.stdin.isatty():
        note("Type a message. An empty line starts again, and Ctrl+D ends.")
    for data in sys.stdin.buffer:
        if lines := next(_split(data), None):
            yield lines[0], chat.classify(lines[0])
        else:
            chat.reset()


def _batches() -> Iterator[list[str]]:
    """Yields the lines that have arrived so far, without waiting for a batch to fill."""
    assert isinstance(sys.stdin.buffer, io.BufferedReader | io.BytesIO)
    pending = b""
    while chunk := sys.stdin.buffer.read1(1 << 16):
        whole, _, pending = (pending + chunk).rpartition(b"\n")
        yield from _split(whole)
    yield from _split(pending)


def _split(data: bytes) -> Iterator[list[str]]:
    try:
        lines = [line.strip() for line in data.decode("utf-8-sig").split("\n") if line.strip()]
    except UnicodeDecodeError:
        raise Invalid("standard input is not UTF-8 text; convert it first") from None
    for start in range(0, len(lines), _BATCH):
        yield lines[start : start + _BATCH]


def _print_lines(utterance: str, answer: Answer) -> None:
    """A message that was split gets a line for each part."""
    status = "deferred" if answer.defer else "llm" if answer.stage == "llm" else str(answer.status)
    status = "follow_up" if answer.follow_up and status == "matched" else status
    rows = [(answer.domain, answer.confidence, status, utterance)]
    if answer.parts and len(answer.parts) > 1:
        rows = [(p.domain, p.confidence, "part", utterance[p.start : p.end]) for p in answer.parts]
    for domain, confidence, status, text in rows:
        cells = (domain or "", f"{confidence:.3f}", status, text)
        print("\t".join(map(printable, cells)), flush=True)


def _print_answer(utterance: str, answer: Answer) -> None:
    if answer.domain is None:
        say(answer.status)
    else:
        say(f"{answer.domain} ({answer.status}, {percent(answer.confidence)})")
    if answer.defer:
        say("defer: this is only a guess, and the language model should be asked")
    if answer.follow_up:
        say("follow-up: it continues the conversation")
    if answer.negated:
        say("negated: it tells the domain not to act")
    if answer.stage:
        say(f"stage: {answer.stage}")
    _print_parse(answer)
    _print_slots("carried slot", answer.carried_slots)
    for part in answer.parts if answer.parts and len(answer.parts) > 1 else ():
        say("")
        say(f"part: {utterance[part.start : part.end]}")
        say(f"{part.domain} ({percent(part.confidence)})" if part.domain else "out_of_scope")
        _print_parse(part)
    if answer.candidates:
        say("")
        rows = [
            (c.domain, percent(c.confidence), f"{c.score:.3f}", "yes" if c.enabled else "")
            for c in answer.candidates
        ]
        print_table(("candidate", "confidence", "score", "enabled"), rows)


def _print_parse(answer: Answer | Part) -> None:
    if answer.intent:
        say(f"intent: {answer.intent.name} ({percent(answer.intent.confidence)})")
    _print_slots("slot", answer.slots)


def _print_slots(title: str, slots: Iterable[Slot]) -> None:
    for slot in slots:
        value = slot.canonical if slot.resolved is None else slot.resolved
        shown = " or ".join(map(_written, (value, *(slot.alternatives or ()))))
        say(f"{title} {slot.name}: {slot.value}" + ("" if value is None else f" = {shown}"))


def _written(value: object) -> str:
    if not isinstance(value, dict):
        return str(value)
    if "from" in value:
        return "{from} to {to}".format(**value)
    return f"{value['amount']:.15g} {value['currency'] or ''}".strip()

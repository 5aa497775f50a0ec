import json
import sys
from collections import Counter

import pytest

from hotroute.model import Router
from hotroute.model.encoders.cpu import CpuEncoder
from hotroute.model.evaluation.traffic import measure_traffic
from tests.model.library.examples import ASKED, MUSIC, PIZZA, THREE, WEATHER, flights
from tests.utterances import SUBJECTS, about

pytestmark = pytest.mark.usefixtures("encoders_open_once")


@pytest.fixture
def write(tmp_path):
    """Takes examples by label, and gives a JSON Lines file."""

    def write(name, examples):
        rows = [
            {"domain": label, **({"utterance": each} if isinstance(each, str) else each)}
            for label, own in examples.items()
            for each in own
        ]
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / name

    return write


@pytest.fixture
def train(write):
    return write("train.jsonl", THREE)


@pytest.fixture
def asked(write):
    return write("asked.jsonl", {label: [text] for text, label in ASKED.items()})


def test_cross_validation_finds_a_wrong_label_and_encodes_once(hotroute, write, monkeypatch):
    encoded, encode = Counter(), CpuEncoder.encode

    def counting(encoder, texts, **options):
        encoded.update(texts)
        return encode(encoder, texts, **options)

    monkeypatch.setattr(CpuEncoder, "encode", counting)
    stray = "play some loud rock music"
    path = write("a.jsonl", THREE | {"weather": [*WEATHER, stray], "lonely": ["translate this"]})
    figures = hotroute("evaluate", path, "--json").json()
    taken = Counter({(c["domain"], c["taken_by"]): c["count"] for c in figures["confusions"]})
    # Taught as weather, the stray may also pull one song that way.
    assert taken <= Counter([("weather", "music"), ("music", "weather")])
    missed = taken.total()
    assert (figures["samples"], figures["accuracy"]) == (25, (25 - missed) / 25)
    assert figures["left_out"] == {"lonely": 1}
    weakest = ["music", "weather"] if missed == 2 else ["weather"]
    names = [domain["name"] for domain in figures["domains"]]
    assert (names[:missed], names[-1]) == (weakest, "lonely")
    confusion = {"domain": "weather", "taken_by": "music", "count": 1, "examples": [stray]}
    assert confusion in figures["confusions"]
    suspects = [(s["utterance"], s["suggested"]) for s in figures["mislabelled"]]
    assert suspects[0] == (stray, "music") and len(suspects) <= missed
    assert set(encoded.values()) == {1}


def test_test_files_with_copies_unknown_labels_and_strays(hotroute, train, write, asked):
    rows = {"bank": [MUSIC[0].upper()], "typo": ["hello"], None: ["qwxz jjkl"], "other": ["...."]}
    tests = ("--test", asked, "--test", write("b.jsonl", rows))
    run = hotroute("evaluate", train, *tests, "--out-of-scope", "other", "--json")
    figures = run.json()
    assert (figures["accuracy"], figures["accuracy_without_duplicates"]) == (3 / 4, 1)
    assert figures["out_of_scope"] == {"samples": 2, "recall": 1, "auroc": 1}
    assert "1 of 'typo'" in run.err
    assert "holds 1 of the 6 test rows" in run.err


def test_early_exit_is_measured_as_a_router_would_answer(hotroute, write):
    domains = {name: about(nouns) for name, nouns in SUBJECTS.items()}
    rows = {name: [f"please show me the {name}"] for name in domains}
    rows[None] = ["who won the election in 1984", "xqzv plork"]
    files = write("a.jsonl", domains), "--test", write("b.jsonl", rows)
    figures = hotroute("evaluate", *files, "--early-exit", "--json").json()
    texts = [text for own in rows.values() for text in own]
    answers = Router(early_exit=True, auto_rebuild=False).fit(domains).classify_batch(texts)
    fast = sum(answer.stage == "fast" for answer in answers)
    assert 0 < fast < len(texts)
    right = figures["traffic"]["all_right"]
    early = {"exits": fast / len(texts), "changed": 0, "all_right": right}
    assert figures["early_exit"] == early | {"all_right_without": right}


def test_evaluate_says_why_nothing_exits(hotroute, train, asked):
    assert hotroute("evaluate", train, "--test", asked, "--json").json()["early_exit"] is None
    out = hotroute("evaluate", train, "--test", asked, "--early-exit").out
    assert "thousands of examples" in " ".join(out.split())


def test_a_folders_test_split_is_tested_on_and_not_learnt(hotroute, train, asked, tmp_path):
    (folder := tmp_path / "bot").mkdir()
    for path, name in ((train, "train"), (asked, "test")):
        (folder / name).with_suffix(path.suffix).write_bytes(path.read_bytes())
    run = hotroute("evaluate", folder, "--json")
    given = hotroute("evaluate", train, "--test", asked, "--json").json()
    assert "skipped examples of the test split" in run.err
    assert [run.json()[key] for key in ("samples", "accuracy")] == [
        given["samples"],
        given["accuracy"],
    ]


STRAYS = ["who won the match", "book me a table for two", "is my parcel late", "what is a quasar"]


def test_traffic_is_measured_as_a_router_answers_it_at_each_refusal_rate(
    hotroute, train, write, tmp_path, page
):
    rows = {label: [text] for text, label in ASKED.items()} | {None: [*STRAYS, "play chess"]}
    texts = [text for own in rows.values() for text in own]
    labels = [label for label, own in rows.items() for _ in own]
    args = ("evaluate", train, "--test", write("b.jsonl", rows), "--refusal-rate", 0.03)
    figures = hotroute(*args, "--json", "--report", tmp_path).json()
    cuts = {cut.pop("refusal_rate"): cut for cut in figures["cuts"]}
    Router().fit(THREE).save(tmp_path / "router")
    for rate in (0, 0.03, 0.5):
        answers = Router.load(tmp_path / "router", refusal_rate=rate).classify_batch(texts)
        assert cuts[rate] == pytest.approx(vars(measure_traffic(answers, labels)), abs=1e-3)
    assert (figures["traffic"], figures["traffic"]["strays"]) == (cuts[0.03], 5)
    answered = [cut["answered"] for cut in cuts.values()]
    assert answered == sorted(answered, reverse=True) and answered[0] > answered[-1]
    page.goto((tmp_path / "report.html").as_uri())
    shown = page.locator("tr", has_text="a stray is right").locator("td").all_text_contents()
    assert shown[:2] == ["all rows right", f"{cuts[0.03]['all_right']:.1%}"]
    dots = page.get_by_role("img", name="as the cut moves").locator("circle.second title")
    assert dots.count() == len(cuts)


def test_a_sample_is_learnt_and_fits_the_confidence_before_the_test(hotroute, train, write):
    sample = {None: [*STRAYS, "play chess"], "music": ["put a record on"], "typo": ["hello"]}
    test = write("b.jsonl", {None: ["play chess"], "weather": ["do I need a coat today"]})
    args = ("evaluate", train, "--test", test, "--refusal-rate", 0)
    cold = hotroute(*args, "--json").json()
    run = hotroute(*args, "--sample", write("c.jsonl", sample), "--json")
    figures = run.json()
    assert (figures["sample_count"], figures["traffic_before_sample"]) == (6, cold["traffic"])
    assert (cold["traffic"]["all_right"], figures["traffic"]["all_right"]) == (0.5, 1)
    assert figures["calibration_error"] != cold["calibration_error"]
    assert "Sample rows whose labels" in run.err and "sample also holds 1 of the 2" in run.err
    assert "before the sample" in hotroute(*args, "--sample", test).out
    for flags, cause in (([], "needs --test"), (["--test", test, "--incremental"], "apart")):
        run = hotroute("evaluate", train, "--sample", test, *flags)
        assert (run.code, cause in run.err) == (2, True)


def test_traffic_of_strays_alone_that_are_all_refused_has_a_report(
    hotroute, train, write, tmp_path
):
    test = write("b.jsonl", {None: ["qwxz jjkl"]})
    run = hotroute("evaluate", train, "--test", test, "--report", tmp_path)
    assert run.code == 0 and "1 row, with 1 stray" in run.out and "wrong when sure" not in run.out


def test_rows_are_asked_with_their_lists(hotroute, write):
    twins = write("twins.jsonl", {"music": MUSIC, "radio": MUSIC})
    rows = {n: [{"utterance": "play a song", "enabled_domains": [n]}] for n in ("music", "radio")}
    figures = hotroute("evaluate", twins, "--test", write("b.jsonl", rows), "--json").json()
    assert (figures["accuracy"], figures["accuracy_without_lists"]) == (1, 0.5)


def test_descriptions_and_private_domains_can_be_tested(hotroute, tmp_path, asked):
    about = {"weather": "Forecasts of sun", "music": "Plays songs", "bank": "Savings accounts"}
    bodies = [{"name": name, "description": text} for name, text in about.items()]
    bodies[0]["availability"] = "enabled_only"
    (path := tmp_path / "tools.json").write_text(json.dumps({"domains": bodies}))
    assert hotroute("evaluate", path, "--test", asked, "--json").json()["accuracy"] == 1
    for args, message in (([path], "--test"), ([asked, "--test", path], "no examples")):
        run = hotroute("evaluate", *args)
        assert (run.code, message in run.err) == (2, True)


def test_one_domain_gives_its_intents_and_slots(hotroute, write):
    path = write("a.jsonl", {"flights": flights()[1:]})
    right, wrong = flights()[0], flights()[-1] | {"intent": "book"}
    test = write("b.jsonl", {"flights": [right, wrong]})
    run = hotroute("evaluate", path, "--test", test, "--json")
    assert (run.json()["intent_accuracy"], run.json()["slot_f1"]) == (0.5, 1)
    assert "There is one domain" in run.err
    assert hotroute("evaluate", path, "--routing-only", "--json").json()["experts"] == []


def test_the_protocol_follows_an_order(hotroute, write, tmp_path):
    path = write("a.jsonl", THREE | {"pizza": PIZZA})
    test = write("b.jsonl", {"bank": ["play rock music"], "music": ["play a song"]})
    (order := tmp_path / "order.txt").write_bytes(b"\xef\xbb\xbfmusic\r\nweather\r\npizza\r\n")
    args = ("evaluate", path, "--test", test, "--incremental", "--order", order, "--json")
    assert "such as 'bank'" in hotroute(*args).err
    order.write_bytes(order.read_bytes() + b"bank\r\n")
    grown = hotroute(*args).json()["incremental"]
    assert [(p["domain_count"], p["accuracy"]) for p in grown["curve"]] == [
        (2, 1),
        (3, 1),
        (4, 0.5),
    ]
    assert (grown["initial_accuracy"], grown["added_accuracy"]) == (1, 0)


def test_flags_win_over_variables(hotroute, train, asked, monkeypatch):
    monkeypatch.setenv("HOTROUTE_RECIPE", "paper")
    monkeypatch.setenv("HOTROUTE_ENCODER", "bilstm")
    monkeypatch.setenv("HOTROUTE_REFUSAL_RATE", "0.5")
    figures = hotroute("evaluate", train, "--test", asked, "--refusal-rate", 0, "--json").json()
    assert (figures["encoder"], figures["recipe"], figures["answered"]) == ("bilstm", "paper", 1)


@pytest.mark.parametrize(
    ("examples", "flags", "message"),
    [
        ({"a": ["one"], "b": ["two", "Two!"]}, [], "two different examples"),
        ({None: ["one", "two"]}, [], "Every training row is out of scope"),
        ({"a": ["one", "two"]}, ["--incremental"], "two domains"),
        (THREE, ["--refusal-rate", "3"], "--refusal-rate"),
    ],
)
def test_what_cannot_be_measured_is_one_clear_line(hotroute, write, examples, flags, message):
    run = hotroute("evaluate", write("a.jsonl", examples), *flags)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_json(
    hotroute, train, asked, monkeypatch
):
    terminal = sys.stderr
    monkeypatch.setattr(type(terminal), "isatty", lambda self: self is terminal)
    monkeypatch.setenv("TERM", "xterm")
    run = hotroute("evaluate", train, "--test", asked, "--json")
    assert "training" in run.err
    assert run.json()["accuracy"] == 1


def test_users_text_stays_text_in_the_terminal_and_the_page(hotroute, write, tmp_path, page):
    name, text = '<b id="x">[red]&amp;', "</td></svg><img src=x> play music \x1b[2J"
    path = write("<i>.jsonl", THREE | {name: [*PIZZA, text]})
    run = hotroute("evaluate", path, "--folds", 2, "--incremental", "--report", tmp_path / "a/b")
    shown = text.replace("\x1b", r"\x1b")
    assert name in run.out
    assert shown in run.out
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url := (tmp_path / "a/b/report.html").as_uri())
    assert (page.title(), fetched) == ("Evaluation of <i>.jsonl", [url])
    assert page.locator("b, i, img, script").count() == 0
    assert {name, shown} <= set(page.locator("td").all_text_contents())
    assert name in page.locator("svg text").all_text_contents()
    assert page.locator("svg").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_slot_types_are_scored_with_their_values(hotroute, write, tmp_path):
    def row(day, value):
        slot = {"name": "when", "start": 13, "end": 13 + len(day), "canonical": value}
        return {"utterance": f"will it rain {day}", "slots": [slot]}

    domain = {"name": "weather", "examples": WEATHER, "slot_types": {"when": {"type": "date"}}}
    (train := tmp_path / "bot.json").write_text(json.dumps(domain))
    rows = [row("tomorrow", "2022-03-16"), row("3/4/22", "2022-04-03"), row("Friday", "2022-03-25")]
    test = write("test.jsonl", {"weather": [*rows, row("soon", "2022-03-16")]})
    asking = ("--now", "2022-03-15T09:00Z", "--locale", "en-GB")
    figures = hotroute("evaluate", train, "--test", test, *asking, "--json").json()
    assert figures["slot_f1"] == pytest.approx(6 / 7)
    values = {"samples": 4, "right": 0.5, "wrong": 0.25, "typed_slots": 3, "resolved": 1}
    assert figures["values"] == values
    assert "offset" in hotroute("evaluate", train, "--now", "today").err

"""`hotroute test`, and the flags of `import` for domains that are kept in files."""

import json
from xml.etree import ElementTree

import pytest

from tests.routers import new_router
from tests.utterances import LAUNDRY, RIDES


@pytest.fixture
def shop(shared_service, monkeypatch, tmp_path):
    monkeypatch.setenv("HOTROUTE_URL", shared_service.url)
    monkeypatch.setenv("HOTROUTE_ROUTER", "shop")
    monkeypatch.chdir(tmp_path)
    rows = [f"{text},{name}" for name, t in (("rides", RIDES), ("laundry", LAUNDRY)) for text in t]
    (tmp_path / "bot.csv").write_text("\n".join(["text,label", *rows]))
    yield new_router(shared_service, "shop", ["rides", "laundry"], traffic_days=1)
    shared_service.write("DELETE", "/routers/shop")


def test_the_command_compares_domains_refusals_intents_and_slots(shop, hotroute, tmp_path):
    shop.write("PATCH", "/domains/rides", {"slot_types": {"day": {"type": "date"}}})

    def on(day):
        slot = {"name": "day", "start": 14, "end": 22, "canonical": day}
        return {"utterance": "get me a taxi tomorrow", "domain": "rides", "slots": [slot]}

    rows = [
        on("2030-01-02"),
        {"utterance": "what is the capital of Peru", "domain": None},
        on("2030-01-03"),
        {"utterance": "call me a cab \x1b<&>", "domain": "laundry"},
        {"utterance": LAUNDRY[0], "domain": "laundry", "intent": "start"},
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    command = "test", "rows.jsonl", "--now", "2030-01-01T12:00:00Z"
    run = hotroute(*command, "--junit", "out/junit.xml")
    assert run.code == 1 and run.out.endswith("2 of 5 passed (40.0%).\n")
    for lines in (
        "  - slots: day=tomorrow (2030-01-03)\n  + slots: day=tomorrow (2030-01-02)\n",
        "cab \\x1b<&>\n  - domain: laundry\n  + domain: rides\n",
        "  - intent: start\n  + intent: (none)\n",
    ):
        assert lines in run.out
    report = ElementTree.parse(tmp_path / "out/junit.xml")
    assert [len(report.findall(f".//{tag}")) for tag in ("testcase", "failure")] == [5, 3]
    assert hotroute(*command, "--min-accuracy", 0.4, "--json").json()["passed"] == 2
    assert hotroute("test").code == 2 and shop.get("/traffic")["kept"] == 0


def test_tests_come_from_a_sheet_and_survive_an_export(shop, hotroute, tmp_path):
    (tmp_path / "t.csv").write_text("Text;Label\nI need a cab home;rides\n")
    assert hotroute("import", "bot.csv", "--tests", "t.csv").code == 0
    assert hotroute("export", "all.jsonl").code == 0
    shop.write("PATCH", "/domains/rides", {"tests": []})
    assert hotroute("import", "all.jsonl").code == 0
    assert hotroute("test").out == hotroute("test", "all.jsonl").out == "1 of 1 passed (100.0%).\n"
    (tmp_path / "t.yml").write_text("- name: laundry\n  tests: [I need a cab home]\n")
    run = hotroute("import", "bot.csv", "t.yml", "--check")
    assert run.code == 1 and "A test of laundry goes to rides: I need a cab home" in run.out
    (tmp_path / "t.csv").write_text("text,label\nhello,greeting\n")
    assert "'greeting'" in hotroute("import", "bot.csv", "--tests", "t.csv").err


def test_pruning_all_spares_learnt_refusals_and_a_check_names_them(shop, hotroute):
    check = "import", "bot.csv", "--prune-all", "--check", "--exit-code"
    assert hotroute(*check).code == 0
    shop.add("other/pens", ["buy a pen"])
    assert hotroute(*check).code == 1 and hotroute(*check[:-1]).code == 0
    shop.write("POST", "/feedback", {"utterance": "sing a song", "domain": None, "learn": True})
    assert hotroute(*check[:3]).code == 0
    names = [each["name"] for each in shop.get("/domains")["domains"]]
    assert names == ["laundry", "out_of_scope", "rides"]
    run = hotroute(*check)
    assert run.code == 1 and "out_of_scope: sing a song" in run.out
    assert hotroute("export", "more.jsonl", "--corrections").code == 0
    assert hotroute(*check, "more.jsonl", "--json").json() == {"status": "unchanged"}


def test_evaluate_fails_under_its_least_accuracy_and_is_not_gated(shop, hotroute, tmp_path):
    (tmp_path / "t.yml").write_text("- name: laundry\n  tests: [I need a cab home]\n")
    (tmp_path / "t.csv").write_text("text,label\nI need a cab home,rides\nget a taxi,laundry\n")
    command = "evaluate", "bot.csv", "t.yml", "--test", "t.csv", "--min-accuracy"
    assert [hotroute(*command, least).code for least in (0.5, 0.6)] == [0, 1]


def test_no_file_of_tests_is_left_out(shop, hotroute, tmp_path):
    (folder := tmp_path / "bot").mkdir()
    (tmp_path / "bot.csv").rename(folder / "bot.csv")
    (folder / "tests.yml").write_text("- name: rides\n  tests: [I need a cab home]\n")
    (folder / "test.csv").write_text("text,label\nfind a taxi,rides\n")
    (tmp_path / "more.csv").write_text("text,label\nget a taxi,laundry\nsing,out_of_scope\n")
    assert hotroute("test", "bot/tests.yml").out == "1 of 1 passed (100.0%).\n"
    assert hotroute("test", "bot", "more.csv").out.endswith("3 of 4 passed (75.0%).\n")
    (tmp_path / "more.csv").write_text("text,label\nget a taxi,rides\nsing,out_of_scope\n")
    assert "skipped tests of 'out_of_scope'" in hotroute("import", "bot", "--tests", "more.csv").err
    assert shop.get("/domains/rides")["tests"] == ["I need a cab home", "get a taxi"]
    run = hotroute("import", "bot/bot.csv", "--check", "--exit-code")
    assert run.code == 1 and "keeps tests that the files lack: 2" in run.out
    (tmp_path / "more.csv").write_text("text,label,slots\nto Oslo,rides,city=Oslo\n")
    assert "line 2: write the slots as" in hotroute("test", "more.csv").err


def test_corrections_alone_do_not_keep_a_domain_from_being_pruned(shop, hotroute):
    shop.add("pens", ["buy a pen"])
    shop.write("POST", "/feedback", {"utterance": "some ink", "domain": "pens", "learn": True})
    hotroute("export", "more.jsonl", "--corrections")
    run = hotroute("import", "bot.csv", "more.jsonl", "--prune-all")
    assert run.code == 2 and "only corrections for 'pens'" in run.err

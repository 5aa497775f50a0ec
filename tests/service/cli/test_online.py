"""The commands that talk to a service, against a real one."""

import json

import pytest

from tests.utterances import LAUNDRY, PLANTS, RIDES


@pytest.fixture
def cli(hotroute, demo, monkeypatch):
    monkeypatch.setenv("HOTROUTE_URL", demo.url)
    return hotroute


def table(path, **domains):
    rows = (f"{text},{name}\n" for name, texts in domains.items() for text in texts)
    path.write_text("text,label\n" + "".join(rows))
    return path


def test_classify_takes_an_argument_or_lines(cli):
    one = cli("classify", "play some jazz", "-e", "music", "-e", "gone")
    assert one.out.startswith("music (matched") and "gone" in one.err
    lines = cli("classify", stdin="\ufeffplay some jazz\r\n\nqwxz\tjjkl".encode()).out.splitlines()
    cells = [line.split("\t") for line in lines]
    assert [(c[0], c[2], len(c)) for c in cells] == [
        ("music", "matched", 4),
        ("", "out_of_scope", 4),
    ]
    assert cli("classify", "will it rain", "--json").json()["domain"] == "weather"


def test_classify_takes_a_reply_and_splits(cli, demo):
    demo.add("rides", RIDES, slot_types={"day": {"type": "date"}})
    asking = ("--now", "2022-03-15T09:00Z", "--locale", "en-GB", "--expect", "rides")
    assert "slot day: 3/4 = 2022-04-03" in cli("classify", "3/4", *asking, "--slot", "day").out
    lines = cli("classify", "--split", stdin=b"play some jazz and also will it rain").out
    assert [line.split("\t")[::2] for line in lines.splitlines()] == [
        ["music", "part"],
        ["weather", "part"],
    ]


def test_importing_again_changes_only_what_changed_and_keeps_feedback(cli, demo, tmp_path):
    file, prefix = table(tmp_path / "a.csv", rides=RIDES, laundry=LAUNDRY), ("--prefix", "app/")
    assert "2 added" in cli("import", file, *prefix).out
    lesson = {"utterance": "fetch me a minicab", "domain": "app/rides", "learn": True}
    demo.write("POST", "/feedback", lesson)
    assert cli("import", file, *prefix, "--json").json() == {"status": "unchanged"}

    table(file, rides=RIDES[1:], plants=PLANTS)
    assert "Checked only" in cli("import", file, *prefix, "--prune", "--check").out
    assert demo.get("/domains/app/laundry")["example_count"] == len(LAUNDRY)
    assert "1 added, 1 updated, 1 deleted" in cli("import", file, *prefix, "--prune").out
    names = {domain["name"] for domain in cli("domains", "--json").json()["domains"]}
    assert {"app/rides", "app/plants", "music"} <= names and "app/laundry" not in names
    shown = cli("domains", "app/rides").out
    assert lesson["utterance"] in shown and RIDES[0] not in shown


def test_an_import_that_drops_most_examples_is_rejected_and_append_keeps_them(cli, demo, tmp_path):
    before = demo.get("/domains/music")
    file, count = table(tmp_path / "fixes.csv", music=["spin a record"]), before["example_count"]
    run = cli("import", file, "--check")
    assert run.code == 1 and "--append" in run.err and "--force" in run.err
    assert all(example in run.out for example in before["examples"])
    assert cli("import", file).code == 1 and demo.get("/domains/music") == before
    run = cli("import", file, "--check", "--force")
    assert f"removes {count} examples from 1 domain" in run.err and "--append" in run.err
    assert f"1 added, {count} removed" in run.out
    assert cli("import", file, "--append", "--prune", "--prefix", "m").code == 2
    run = cli("import", file, "--append", "--json")
    (change,) = run.json()["report"]["changes"]
    assert (change["examples_added"], change["examples_removed"], run.err) == (1, 0, "")
    after = demo.get("/domains/music")
    assert after["examples"] == [*before["examples"], "spin a record"]
    assert after["description"] == before["description"]
    assert "Nothing to change" in cli("import", file, "--append").out


def test_a_pruned_domain_that_returns_gets_its_learnt_examples_back(cli, demo, tmp_path):
    def sync(**domains):
        file = table(tmp_path / "tools.csv", **domains)
        assert cli("import", file, "--prefix", "t/", "--prune", "--force").code == 0

    def teach(text, name):
        demo.write("POST", "/feedback", {"utterance": text, "domain": name, "learn": True})

    sync(rides=RIDES, wash=LAUNDRY)
    teach("fetch me a minicab", "t/rides")
    teach("give it a spin", "t/rides")
    sync(wash=LAUNDRY)
    teach("give it a spin", "t/wash")
    sync(rides=RIDES, wash=LAUNDRY)
    *given, back = demo.get("/domains/t/rides")["examples"]
    assert (given, back["utterance"], back["source"]) == (RIDES, "fetch me a minicab", "feedback")


def test_an_export_imports_back_the_same(cli, demo, tmp_path):
    examples = ["007", "a\u2028b", {"utterance": " taxi ", "enabled_domains": ["music"]}, *RIDES]
    demo.add("a/b", examples, description="yes", availability="always", metadata={"n": [1.5]})
    assert cli("export", tmp_path / "all.jsonl").code == 0
    before = cli("domains", "a/b", "--json").json()
    assert cli("domains", "a/b", "--delete").code == 0
    assert cli("import", tmp_path / "all.jsonl", "--json").json()["domains"] == ["a/b"]
    after = cli("domains", "a/b", "--json").json()
    assert after == before | {"model_version": before["model_version"] + 2}


def test_other_users_cannot_read_an_export(cli, demo, tmp_path):
    (file := tmp_path / "all.jsonl").touch(0o644)
    assert cli("export", file).code == 0
    assert file.stat().st_mode & 0o777 == 0o600 and "weather" in file.read_text()


def test_a_rejected_import_shows_the_loss_and_changes_nothing(cli, demo, tmp_path):
    file = table(tmp_path / "a.csv", rides=RIDES, radio=demo.get("/domains/music")["examples"][:9])
    run = cli("import", file)
    assert run.code == 1 and "music falls from" in run.out and "--force" in run.err
    assert cli("domains", "rides").code == 1
    assert cli("import", file, "--force").code == 0


def test_jobs_and_versions_are_listed_in_words_and_restored(cli, demo):
    job = demo.add("rides", RIDES)
    assert job["id"] in cli("jobs", "--domain", "rides").out.replace("\n", "")
    assert cli("jobs", job["id"], "--wait", "--json").json()["status"] == "succeeded"
    assert cli("jobs", job["id"], "--cancel").code == 1
    assert "add rides" in cli("versions").out
    assert cli("versions", "--diff", 1).out.splitlines()[-1].split()[:2] == ["rides", "added"]
    assert "rides loses" in cli("versions", "--restore", 1, "--check").out
    assert cli("domains", "rides").code == 0
    assert cli("versions", "--diff", 1, "--restore", 1).code == 2
    assert cli("versions", "--diff", 10**9).code == 1
    assert cli("versions", "--restore", 1).code == 0
    assert cli("versions", "--diff", 1, "--json").json()["added"] == []
    assert "restore version 1" in cli("versions").out
    assert cli("versions", "--restore", 10**9).code == 1


def test_a_live_store_is_backed_up_and_restored_into_the_other_kind(cli, demo, tmp_path):
    file, url = tmp_path / "routes.zip", demo.settings["redis_url"]
    written = cli("backup", file, "--redis-url", url, "--json").json()
    restored = cli("restore", file, "--data-dir", tmp_path / "new", "--json")
    assert json.loads(restored.out) == written and written["domains"] == 12
    assert cli("restore", file, "--redis-url", url).code == 1

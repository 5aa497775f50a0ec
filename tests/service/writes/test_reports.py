"""Random writes of every kind: each report is whole, and its dry run gives the same one."""

import os
import random
from collections import Counter

from tests.model.library.examples import BANK, MUSIC, PIZZA, WEATHER
from tests.routers import new_router
from tests.utterances import LAUNDRY, PLANTS, RIDES

TOPICS = [BANK, MUSIC, PIZZA, WEATHER, LAUNDRY, PLANTS, RIDES]
NAMES = list("abcdef")
SETTINGS = {
    "description": ["Money", "Things to do"],
    "availability": ["open", "always", "enabled_only", "never"],
    "metadata": [{"n": 1}, {"n": True}, {"m": []}],
    "slot_types": [{"when": {"type": "date"}}, {"size": {"values": {"big": []}}}],
}
MARKS = {"intent": None, "slots": None, "enabled_domains": [], "source": None, "restrict": False}
KINDS = ["add", "put", "update", "append", "patch", "rename", "merge", "delete", "feedback"]
KINDS += ["restore", "copy", "erase", "rebuild", "update", "feedback"]


def stored(router):
    names = [each["name"] for each in router.get("/domains")["domains"]]
    return {name: router.get(f"/domains/{name}") for name in names}


def examples_of(domain):
    given = ({"utterance": e} if isinstance(e, str) else e for e in domain.get("examples", ()))
    return [MARKS | each for each in given]


def a_domain(chance, name):
    """Marks are lists and empty slots, so that no expert trains."""

    def example(text):
        marks = [{"slots": []}, {"enabled_domains": chance.sample(NAMES, 2)}]
        return chance.choice([text, text, text.upper(), {"utterance": text} | chance.choice(marks)])

    texts = chance.sample(TOPICS[NAMES.index(name) if name in NAMES else -1][:5], 4)
    settings = {key: chance.choice(SETTINGS[key]) for key in chance.sample(list(SETTINGS), 2)}
    return {"name": name, "examples": list(map(example, texts)), **settings}


def a_write(kind, chance, domains, version):
    known, other = chance.sample([name for name in domains if name in NAMES], 2)
    new = chance.choice([name for name in NAMES if name not in domains] or NAMES)
    given, path = a_domain(chance, known), f"/domains/{known}"
    batch = {"domains": [given, a_domain(chance, new)][: 1 + (new != known)], "force": True}
    patch = {key: given[key] for key in SETTINGS if key in given}
    patch |= {"add_examples": given["examples"][:2], "force": True}
    patch["remove_examples"] = [examples_of(domains[known])[-1]["utterance"]]
    texts = [f"{chance.choice(RIDES)} for Zelda", examples_of(domains[other])[0]["utterance"]]
    told = [{"utterance": text, "domain": chance.choice([known, None])} for text in texts]
    return {
        "add": ("POST", "/domains", a_domain(chance, new)),
        "put": ("PUT", path, given | {"force": True}),
        "update": ("POST", "/domains/batch", batch | {"merge": "update"}),
        "append": ("POST", "/domains/batch", batch | {"merge": "append"}),
        "patch": ("PATCH", path, patch),
        "rename": ("PATCH", path, {"name": new}),
        "merge": ("POST", f"{path}/merge", {"into": other, "force": True}),
        "delete": ("DELETE", path, {}),
        "feedback": ("POST", "/feedback/batch", {"items": told, "learn": True}),
        "restore": ("POST", f"/versions/{max(1, version - chance.randint(1, 3))}/restore", {}),
        "copy": ("POST", "/routers/staging/copy", {"to": "live"}),
        "erase": ("DELETE", "/traffic?containing=zelda&learnt=true", None),
        "rebuild": ("POST", "/rebuild", {}),
    }[kind]


def send(router, method, path, body, dry_run):
    """The job, or None where the write was refused at once."""
    path += f"{'&' if '?' in path else '?'}wait=300"
    if dry_run:
        path, body = (
            (path, body | {"dry_run": True}) if body is not None else (f"{path}&dry_run=1", None)
        )
    http = router.service.http if path.startswith("/routers") else router.http
    reply = http.request(method, path, json=body).json()
    return reply.get("job", reply) if reply.keys() & {"job", "id"} else None


def check_report(rows, before, after, quotes):
    rows = {row["name"]: row for row in rows if row["change"] != "unchanged"}
    for name in before.keys() | after.keys():
        was, now = before.get(name, {}), after.get(name, {})
        unset = {"availability": "open"}
        fields = {
            key
            for key in SETTINGS
            if repr(was.get(key) or unset.get(key)) != repr(now.get(key) or unset.get(key))
        }
        had, has = examples_of(was), examples_of(now)
        if not fields and had == has:
            assert name not in rows
            continue
        row = rows.pop(name)
        assert row["change"] == ("updated" if was and now else "added" if now else "deleted")
        assert fields == set(row["fields"]) & SETTINGS.keys() and row["fields"]
        old, new = (Counter(e["utterance"].lower() for e in each) for each in (had, has))
        assert row["examples_added"] == (new - old).total()
        assert row["examples_removed"] == (old - new).total()
        assert Counter(map(str.lower, row["removed"])) == (old - new if quotes else Counter())
        for a, b in ((a, b) for a in had for b in has):
            text = a["utterance"].lower()
            if text == b["utterance"].lower() and old[text] == new[text] == 1:
                assert {key for key in a if a[key] != b[key]} <= set(row["fields"])
    assert not rows


def test_every_report_holds_the_whole_difference_and_equals_its_dry_run(keyed):
    """Set SEED to try another sequence."""
    chance, changed = random.Random(int(os.environ.get("SEED", "1"))), set()
    staging, live = new_router(keyed, "staging"), new_router(keyed, "live")
    for router in (staging, live):
        router.add_all([a_domain(chance, name) for name in chance.sample(NAMES, 4)])
    for kind in chance.sample(KINDS * 2, 2 * len(KINDS)):
        while len(live.get("/domains")["domains"]) < 4:
            send(
                live,
                "POST",
                "/domains",
                a_domain(chance, chance.choice(NAMES)) | {"force": True},
                False,
            )
        before, version = stored(live), live.get("/versions")["versions"][0]["version"]
        write = a_write(kind, chance, before, version)
        preview = send(live, *write, dry_run=True)
        assert stored(live) == before, write
        job = send(live, *write, dry_run=False)
        assert (preview and preview["status"]) == (job and job["status"]), write
        if not (job and job["report"]):
            continue
        assert preview["report"] | {"remains": []} == job["report"] | {"remains": []}, write
        after = stored(live)
        rows = job["report"]["changes"] if job["status"] == "succeeded" else []
        check_report(rows, before, after, quotes=kind != "erase")
        if kind != "erase":
            check_report(live.get(f"/versions/{version}/diff")["changes"], before, after, True)
        changed |= {kind} if any(row["fields"] for row in rows) else set()
    assert "SEED" in os.environ or changed == set(KINDS) - {"rebuild"}

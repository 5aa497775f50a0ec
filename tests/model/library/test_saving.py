import json
import os
import random
import subprocess
import sys
import zipfile

import pytest

from hotroute.model import ModelError, Router
from tests.model.encoders.tiny import tiny_spec
from tests.model.library.examples import ASKED, PIZZA, THREE, WEATHER

TEXTS = [*ASKED, "cancel my flight to NYC", "bring me a pizza", "qwxz"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "router.zip"


def test_a_loaded_router_answers_and_goes_on_learning_exactly_as_the_saved_one(travel, path):
    travel.add("weather", WEATHER[1:], replace=True)
    travel.save(path)
    loaded = Router.load(path)
    assert loaded.definitions() == travel.definitions()
    assert loaded.classify_batch(TEXTS) == travel.classify_batch(TEXTS)
    for router in (travel, loaded):
        router.add("pizza", PIZZA)
        router.remove("music")
    assert loaded.classify_batch(TEXTS) == travel.classify_batch(TEXTS)
    travel.save(path)
    loaded.save(path.with_name("again"))
    assert path.read_bytes() == path.with_name("again").read_bytes()


def test_importing_is_light_and_answering_needs_no_torch(travel, path):
    travel.save(path)
    script = (
        "import sys, hotroute.model; print('numpy' in sys.modules);"
        "router = hotroute.model.Router.load(sys.argv[1], device='cpu');"
        "print(router.classify('book a flight to Lima').slots[0].value, 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert printed.split() == ["False", "Lima", "False"]


def test_options_are_saved_and_can_be_overruled(path):
    Router(refusal_rate=0).save(path)
    Router.load(path).fit(THREE).save(path)
    assert Router.load(path).classify("qwxz jjkl").domain in THREE
    assert Router.load(path, refusal_rate=0.1).classify("qwxz jjkl").domain is None


def test_the_papers_encoder_and_recipe_travel_in_the_file(path):
    router = Router(encoder="bilstm", recipe="paper").fit(THREE)
    router.save(path)
    assert Router.load(path).classify_batch(TEXTS) == router.classify_batch(TEXTS)


def test_an_encoder_may_move_but_not_change(tmp_path, path):
    router = Router(encoder=tiny_spec(tmp_path / "old").name, precision="fp32").fit(THREE)
    router.save(path)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert Router.load(path, encoder=moved).classify_batch(TEXTS) == router.classify_batch(TEXTS)
    with pytest.raises(ModelError, match="not the ones"):
        Router.load(path, encoder=tiny_spec(tmp_path / "other", pooling="cls_token").name)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(router, path, monkeypatch):
    router.save(path)
    path.chmod(0o640)
    router.save(path)
    assert path.stat().st_mode & 0o777 == 0o640
    before = path.read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*router\.zip"):
        Router().save(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_newer_format_is_refused_by_name(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("router.json", json.dumps({"format": 99}), zipfile.ZIP_STORED)
        archive.writestr("something new", "")
    with pytest.raises(ModelError, match=r"format 99.*Upgrade"):
        Router.load(path)


def test_a_damaged_file_is_refused_or_is_the_same_router(router, path):
    router.save(path)
    whole, chance, refused = path.read_bytes(), random.Random(0), 0
    wanted = router.classify_batch(TEXTS)
    for content in (b"", b"text,label\n", whole[:100], whole[:-30]):
        path.write_bytes(content)
        with pytest.raises(ModelError, match=r"router\.zip .* is damaged"):
            Router.load(path)
    for place in (*chance.sample(range(len(whole)), 20), *chance.sample(range(-2500, 0), 60)):
        changed = bytearray(whole)
        changed[place] ^= 1 << chance.randrange(8)
        path.write_bytes(changed)
        try:
            assert Router.load(path).classify_batch(TEXTS) == wanted
        except ModelError:
            refused += 1
    assert refused > 40

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the project, since a build leaves files beside its source."""
    folder = tmp_path_factory.mktemp("source")
    for package in ("model", "service"):
        junk = shutil.ignore_patterns("__pycache__", ".*")
        shutil.copytree(PROJECT / package, folder / package, ignore=junk)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT / name, folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation"], cwd=source, check=True)
    (path,) = source.glob("dist/*.whl")
    with zipfile.ZipFile(path) as archive:
        yield archive


def test_wheel_lacks_no_module_or_data_file(source, wheel):
    wanted = {
        f"hotroute/{path.relative_to(source).as_posix()}"
        for package in ("model", "service")
        for path in (source / package).rglob("*")
        if path.is_file()
    }
    assert "hotroute/service/demo.json" in wanted
    assert wanted - set(wheel.namelist()) == set()


def test_wheel_claims_no_name_but_its_own(wheel):
    tops = {name.partition("/")[0] for name in wheel.namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"hotroute"}

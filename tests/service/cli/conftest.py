import io
import json
import sys
from dataclasses import dataclass

import pytest

from hotroute.service.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def hotroute(capsys, monkeypatch):
    """Runs a command in this process. A traceback would fail the test as an exception."""

    def run(*args, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as ended:
            main([str(arg) for arg in args])
        return Run(ended.value.code or 0, *capsys.readouterr())

    return run

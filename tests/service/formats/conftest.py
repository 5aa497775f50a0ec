import json

import pytest

from hotroute.service.formats import ReadOptions, read_files


class Result:
    def __init__(self, reading):
        self.domains = {body["name"]: body for body in reading.bodies()}
        self.skipped = {skipped.reason: skipped for skipped in reading.skipped}
        self.warnings = reading.warnings

    def marked(self, name):
        """A domain's examples, written as `[value](slot=canonical)`."""
        return [_marked(example) for example in self.domains[name]["examples"]]


def _marked(example):
    if isinstance(example, str):
        return example
    text = example["utterance"]
    for slot in reversed(example.get("slots") or []):
        label = "=".join(filter(None, (slot["name"], slot.get("canonical"))))
        start, end = slot["start"], slot["end"]
        text = f"{text[:start]}[{text[start:end]}]({label}){text[end:]}"
    return text


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=1)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_paths():
    return lambda *paths, **options: Result(read_files(paths, ReadOptions(**options)))


@pytest.fixture
def read(write, read_paths):
    return lambda name, content, **options: read_paths(write(name, content), **options)

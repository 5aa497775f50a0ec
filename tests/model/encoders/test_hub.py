"""Downloads and the cache, with the real client and a hub of our own on loopback."""

import hashlib
import json
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from hotroute.model import Router
from hotroute.model.encoders.base import DEFAULT_ENCODER, FINGERPRINTS, REVISIONS, EncoderSpec
from hotroute.model.encoders.checkpoint import open_checkpoint
from hotroute.model.errors import EncoderError
from tests.model.encoders.tiny import tiny_spec

NAME, OLD, NEW = "acme/tiny", "a" * 40, "b" * 40
SETTINGS = ("1_Pooling/config.json", "sentence_bert_config.json")


class Requests(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server, self.path.partition("?")[0].split("/")[1:]
        if hub.failure and (hub.failure[1] != "GatedRepo" or parts[0] != "api"):
            return self.reply(hub.failure[0], X_Error_Code=hub.failure[1])
        action, asked, *file = parts[4:] if parts[0] == "api" else parts[2:]
        revision = list(hub.commits)[-1] if asked == "main" else asked
        if revision not in hub.commits:
            return self.reply(404, X_Error_Code="RevisionNotFound")
        files = hub.commits[revision]
        tags = {path: hashlib.sha1(content).hexdigest() for path, content in files.items()}
        if action != "resolve":
            tree = [
                {"type": "file", "path": p, "size": len(files[p]), "oid": tags[p]} for p in tags
            ]
            info = {"id": NAME, "sha": revision}
            return self.reply(200, json.dumps(tree if action == "tree" else info).encode())
        hub.downloaded.add(path := "/".join(file))
        return self.reply(200, files[path], X_Repo_Commit=revision, ETag=tags[path])

    do_HEAD = do_GET

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def log_message(self, *_):
        pass


class Hub(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Requests)
        self.folder, self.commits, self.downloaded, self.failure = folder, {}, set(), None
        self.cache = folder / "hub"

    def publish(self, revision, length=8, **changes):
        """Its pooling and length are not the defaults, so a missing file changes the vectors."""
        folder = self.folder / revision
        tiny_spec(folder, pooling="cls_token", **changes)
        (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": length}))
        paths = [path for path in folder.rglob("*") if path.is_file()]
        self.commits[revision] = {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub(tmp_path) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        server.publish(OLD)
        yield server
        server.shutdown()


def go_offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def partial_cache(hub, file, *, listed):
    """As an interrupted download leaves it. Older clients kept no listing of the files."""
    folder = hub.cache / "models--acme--tiny"
    shutil.copytree(hub.folder / OLD, folder / "snapshots" / OLD)
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text(OLD)
    if listed:
        open_checkpoint(EncoderSpec(NAME))
    (folder / "snapshots" / OLD / file).unlink()


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("file", SETTINGS)
def test_partial_cache_is_completed(hub, file, listed):
    partial_cache(hub, file, listed=listed)
    checkpoint = open_checkpoint(EncoderSpec(NAME))
    assert (checkpoint.pooling, checkpoint.max_tokens) == ("cls", 8)


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("file", SETTINGS)
def test_partial_cache_is_refused_offline(hub, monkeypatch, file, listed):
    partial_cache(hub, file, listed=listed)
    go_offline(monkeypatch)
    with pytest.raises(EncoderError, match=file):
        open_checkpoint(EncoderSpec(NAME))


def test_file_that_a_model_never_had_is_not_missed_offline(hub, monkeypatch):
    online = open_checkpoint(EncoderSpec(NAME))
    go_offline(monkeypatch)
    assert not (online.folder / "modules.json").exists()
    assert open_checkpoint(EncoderSpec(NAME)) == online


def test_unsupported_family_is_refused_before_its_weights_are_downloaded(hub):
    hub.publish(NEW, model_type="llama")
    with pytest.raises(EncoderError, match="it is a llama model"):
        open_checkpoint(EncoderSpec(NAME))
    assert hub.downloaded == {"config.json", *SETTINGS}


@pytest.mark.parametrize(
    ("failure", "message"),
    [((401, "GatedRepo"), "is gated.*HF_TOKEN"), ((401, "RepoNotFound"), "private.*HF_TOKEN")],
)
def test_model_that_needs_a_token_names_it(hub, failure, message):
    hub.failure = failure
    with pytest.raises(EncoderError, match=message):
        open_checkpoint(EncoderSpec(NAME))


def test_stored_revision_is_not_replaced_by_a_newer_one_that_differs(hub, monkeypatch):
    stored = open_checkpoint(EncoderSpec(NAME)).spec
    shutil.rmtree(hub.cache)
    hub.publish(NEW, length=9)
    assert open_checkpoint(EncoderSpec(NAME)).spec.revision == NEW
    with monkeypatch.context() as offline:
        go_offline(offline)
        with pytest.raises(EncoderError, match=f"at revision {OLD}"):
            open_checkpoint(stored)
    assert open_checkpoint(stored).spec == stored


def test_revision_that_the_hub_dropped_is_replaced_by_one_with_the_same_files(hub):
    stored = open_checkpoint(EncoderSpec(NAME)).spec
    shutil.rmtree(hub.cache)
    hub.commits = {NEW: hub.commits[OLD] | {"README.md": b"A new model card."}}
    assert open_checkpoint(stored).spec == replace(stored, revision=NEW)


def test_new_commit_does_not_change_the_default_encoder(hub, monkeypatch):
    fingerprint = open_checkpoint(EncoderSpec(NAME)).spec.fingerprint
    monkeypatch.setitem(FINGERPRINTS, DEFAULT_ENCODER, fingerprint)
    hub.commits[REVISIONS[DEFAULT_ENCODER]] = hub.commits[OLD]
    hub.publish(NEW, length=9)
    assert open_checkpoint(EncoderSpec(DEFAULT_ENCODER)).spec.revision == REVISIONS[DEFAULT_ENCODER]


@pytest.fixture(scope="module")
def default_files():
    return open_checkpoint(EncoderSpec(DEFAULT_ENCODER)).folder


def cache_only(hub, files, revision):
    shutil.rmtree(hub.cache, ignore_errors=True)
    snapshots = hub.cache / f"models--{DEFAULT_ENCODER.replace('/', '--')}" / "snapshots"
    snapshots.mkdir(parents=True)
    (snapshots / revision).symlink_to(files)


def test_router_opens_offline_on_another_revision_of_its_encoder(
    default_files, hub, monkeypatch, tmp_path
):
    go_offline(monkeypatch)
    cache_only(hub, default_files, OLD)
    router = Router(device="cpu")
    router.add("weather", ["will it rain today", "how cold is it outside"])
    router.save(tmp_path / "router.zip")
    assert OLD.encode() in (tmp_path / "router.zip").read_bytes()
    cache_only(hub, default_files, REVISIONS[DEFAULT_ENCODER])
    loaded = Router.load(tmp_path / "router.zip", device="cpu")
    assert loaded.classify("is it raining") == router.classify("is it raining")

"""A model's files on the Hugging Face hub, and in the hub's cache on this machine."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hotroute.model.encoders.base import DEFAULT_ENCODER
from hotroute.model.errors import EncoderError
from hotroute.model.runtime import telemetry


def cached_copies(name: str, first: str | None) -> list[Path]:
    """The folder of each cached revision, whole or not. A folder is named for its revision."""
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE).expanduser() / f"models--{name.replace('/', '--')}"
    try:
        folders = sorted((repository / "snapshots").iterdir())
    except (OSError, ValueError):
        return []
    return sorted(folders, key=lambda folder: folder.name != first)


def fetch(name: str, revision: str | None, files: Sequence[str]) -> Path:
    """A folder with each of `files` that the repository has. A whole cache needs no network."""
    from huggingface_hub import constants, snapshot_download

    constants.HF_HUB_DISABLE_TELEMETRY |= telemetry.is_off(telemetry.HUB)

    def snapshot(*, offline: bool) -> Path:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=list(files), local_files_only=offline
            )
        )

    with suppress(OSError, ValueError):
        folder = snapshot(offline=True)
        if not _missing(name, folder, files):
            return folder
        revision = folder.name  # It is completed, and not replaced by a newer revision.
    try:
        folder = snapshot(offline=False)
    except Exception as error:
        raise EncoderError(_explain(name, revision, error)) from error
    # The client gives whatever the cache holds when it cannot reach the hub.
    if missing := _missing(name, folder, files):
        raise EncoderError(
            f"The cached copy of {name} lacks {', '.join(missing)}, and the Hugging Face hub did "
            "not answer, or refused. Run this once with a network, and with HF_TOKEN if the model "
            f"needs it. If the model has no such file, give the folder {folder} as the encoder."
        )
    return folder


def _missing(name: str, folder: Path, files: Sequence[str]) -> list[str]:
    """A file is missing unless it is there, or the cached listing shows that it never existed."""
    from huggingface_hub import errors, get_cached_repo_tree

    absent = [file for file in files if not (folder / file).is_file()]
    if not absent:
        return []
    try:
        listed = {file.path for file in get_cached_repo_tree(name, revision=folder.name)}
    except errors.CachedRepoTreeNotFoundError:
        return absent
    return [file for file in absent if file in listed]


def _explain(name: str, revision: str | None, error: Exception) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return (
            f"The encoder {name} is gated. Accept its terms on the Hugging Face hub, and set "
            "HF_TOKEN to an access token of that account."
        )
    reason = str(error).strip().partition("\n")[0][:300]
    if isinstance(error, errors.IncompleteSnapshotError):
        return f"The encoder {name} must be completed from the Hugging Face hub. {reason}"
    at = f" at revision {revision}" if revision else ""
    return (
        f"The encoder {name!r} is no folder, and cannot be downloaded from the Hugging Face "
        f"hub{at} ({reason}). Give a folder, or a hub name such as {DEFAULT_ENCODER}. "
        "A private model needs HF_TOKEN."
    )

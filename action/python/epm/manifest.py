"""What one cell delivered. This is a stored format: each manifest is kept in the default store."""

from __future__ import annotations

import json
from typing import Any, Literal, TypedDict, Union

FORMAT = 2
SUFFIX = ".manifest.json"

Answer = Literal["missing", "different", "empty", "unchecked"]
Metric = Union[float, str]
StoreConfig = dict[str, Any]


class _Sha256(TypedDict):
    size: int
    sha256: str


class Hashes(_Sha256, total=False):
    """Beside SHA-256, the hash that the file's store reports."""

    git_blob: str
    md5: str
    crc32_of_parts: str


class Entry(Hashes):
    path: str
    store: str
    # Empty in a directory, and in the stored copy of a manifest that shares a commit with this file.
    revision: str
    location: str
    # The local file's size and times when it was hashed.
    stamp: str


class VerifyFailure(TypedDict):
    path: str
    answer: Answer
    detail: str


class RunGroup(TypedDict):
    store: str
    group: str


class _Notes(TypedDict, total=False):
    # What the reader of the metrics renamed or left out. Absent where release 0.1.0 read, and cut, them.
    metric_notes: list[str]
    # A digest of the spec's `metrics`, and the files that were not read since an earlier attempt wrote them.
    metric_sources: dict[str, Any]
    # The steps that passed, and what each left: see `src/runner/reuse/step-records.ts`.
    done: dict[str, Any]
    # These two are in `src/runner/search/verdicts.ts`. A pruned cell delivers only its curves.
    curve: dict[str, Any]
    pruned: dict[str, Any]


class Manifest(_Notes):
    format: int
    repository: str
    issue: int
    job: str
    folder: str
    commit: str
    stage: str
    name: str
    parameters: dict[str, str]
    metrics: dict[str, Metric]
    # The stores as they were configured, so a later config change does not lose the files.
    stores: dict[str, StoreConfig]
    # The one among them that holds this manifest.
    home: str
    files: list[Entry]
    # Where the W&B runs that the cell logged are.
    runs: RunGroup | None
    # What the cell should have delivered and did not. A manifest with any never passes.
    findings: list[VerifyFailure]


def finding(path: str, answer: Answer, detail: str) -> VerifyFailure:
    return {"path": path, "answer": answer, "detail": detail}


def issue_key(repository: str, issue: int) -> str:
    return f"{repository}/issue-{issue}"


def job_key(manifest: Manifest) -> str:
    """A job writes only under its own id, so none overwrites another."""
    return f"{issue_key(manifest['repository'], manifest['issue'])}/{manifest['job']}"


def file_key(manifest: Manifest, path: str) -> str:
    return f"{job_key(manifest)}/{manifest['folder']}/{path}"


def manifest_key(manifest: Manifest) -> str:
    return f"{job_key(manifest)}/{manifest['folder']}{SUFFIX}"


def encode(document: object) -> bytes:
    return json.dumps(document, indent=1).encode()


def stays_inside(path: str) -> bool:
    return "\0" not in path and all(part not in ("", ".", "..") for part in path.split("/"))


def is_manifest(data: Any) -> bool:
    """Others can write to a store, so a path read from one must not lead out of its folder."""
    try:
        return bool(
            data["format"] == FORMAT
            and data.keys() >= Manifest.__required_keys__
            and data["home"] in data["stores"]
            and "/" not in data["job"] + data["folder"]
            and stays_inside(manifest_key(data))
            and stays_inside(data["folder"])
            and all(
                entry.keys() >= Entry.__required_keys__
                and entry["store"] in data["stores"]
                and stays_inside(entry["path"])
                for entry in data["files"]
            )
        )
    except (KeyError, TypeError, AttributeError):
        return False

"""Finds manifests in the default store: of earlier jobs, and those sealed as an issue's outputs."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any

from .manifest import FORMAT, SUFFIX, Manifest, encode, file_key, is_manifest
from .stores import Stores
from .stores.base import StoreError
from .verification import verify

SEAL = "sealed.json"


def finished(stores: Stores, issue_key: str, jobs: list[str], folders: list[str]) -> list[Manifest]:
    """Return each folder's newest delivery that still verifies. `jobs` is oldest first."""
    found: dict[str, Manifest] = {}
    doubts: dict[str, str] = {}
    for job in reversed(jobs):
        wanted = set(folders) - found.keys()
        if not wanted:
            break
        # A damaged manifest vouches for nothing, so its cell is not finished.
        manifests, _ = of_job(stores, f"{issue_key}/{job}", wanted)
        complete = [manifest for manifest in manifests if not manifest["findings"]]
        for manifest, findings in zip(complete, verify(stores, complete, {})):
            if not findings:
                found[manifest["folder"]] = manifest
                doubts.pop(manifest["folder"], None)
            elif all(each["answer"] == "unchecked" for each in findings):
                doubts[manifest["folder"]] = f"{findings[0]['path']}: {findings[0]['detail']}"
    for folder, doubt in doubts.items():
        raise StoreError(f"Could not check whether the cell {folder} is already in the store. {doubt}")
    return [found[folder] for folder in folders if folder in found]


def of_job(
    stores: Stores, job_key: str, folders: Collection[str] | None = None
) -> tuple[list[Manifest], list[str]]:
    """Return a job's manifests, and the keys of those that cannot be read."""

    def wanted(name: str) -> bool:
        return name.endswith(SUFFIX) and (folders is None or name.removesuffix(SUFFIX) in folders)

    manifests, damaged = [], []
    for name, (content, revision) in sorted(stores.named(stores.default).documents(job_key, wanted).items()):
        data = _decode(content)
        if is_manifest(data) and data["folder"] + SUFFIX == name:
            manifests.append(_as_found(stores, data, revision))
        else:
            damaged.append(f"{job_key}/{name}")
    return manifests, damaged


def of_issue(stores: Stores, issue_key: str) -> tuple[list[Manifest], list[str]]:
    """Like `of_job`, with each cell's manifest from the newest job that delivered it."""
    newest: dict[str, Manifest] = {}
    damaged: list[str] = []
    for job in sorted(stores.named(stores.default).jobs(issue_key), key=_numbers_in_order):
        manifests, unreadable = of_job(stores, f"{issue_key}/{job}")
        newest.update((manifest["folder"], manifest) for manifest in manifests)
        damaged += unreadable
    return list(newest.values()), damaged


def seal(
    stores: Stores, issue_key: str, manifests: list[Manifest], tables: dict[str, str] | None = None
) -> None:
    """`tables` has the text of the run's table of results, by the job that made it."""
    for manifest in manifests:
        if manifest["findings"]:
            raise StoreError(f"The cell {manifest['folder']} did not pass, so nothing was sealed.")
    names = {f"table-{job}.json": text for job, text in (tables or {}).items()}
    # Apart from the others, so that no reader takes a pruned cell for a finished one.
    pruned = [manifest for manifest in manifests if "pruned" in manifest]
    content = encode(
        {
            "format": FORMAT,
            "manifests": [manifest for manifest in manifests if "pruned" not in manifest],
            **({"pruned": pruned} if pruned else {}),
            "table": next(iter(names), None),
        }
    )
    documents = {f"{issue_key}/{name}": text.encode() for name, text in names.items()}
    stores.named(stores.default).commit(issue_key, {**documents, f"{issue_key}/{SEAL}": content})


def sealed(stores: Stores, issue_key: str, stage: str | None, *, with_pruned: bool = False) -> list[Manifest]:
    store = stores.named(stores.default)
    document = store.documents(issue_key, lambda name: name == SEAL).get(SEAL)
    if not document:
        return []
    data = _decode(document.content)
    manifests = data.get("manifests") if isinstance(data, dict) else None
    if isinstance(manifests, list) and with_pruned and isinstance(data.get("pruned"), list):
        manifests += data["pruned"]
    if not isinstance(manifests, list) or not all(map(is_manifest, manifests)):
        where = store.location(document.revision, f"{issue_key}/{SEAL}")
        raise StoreError(f"{where} is damaged. Restore it, or run that issue again.")
    return [_as_found(stores, each, "") for each in manifests if stage in (None, each["stage"])]


def sealed_table(stores: Stores, issue_key: str) -> str | None:
    store = stores.named(stores.default)
    seal = store.documents(issue_key, lambda name: name == SEAL).get(SEAL)
    data = _decode(seal.content) if seal else None
    wanted = data.get("table") if isinstance(data, dict) else None
    if not wanted:
        return None
    table = store.documents(issue_key, lambda name: name == wanted).get(wanted)
    if not table:
        raise StoreError(
            f"{issue_key}/{wanted} is no longer in the store. Restore it, or run that issue again."
        )
    return table.content.decode()


def _as_found(stores: Stores, manifest: Manifest, revision: str) -> Manifest:
    """The files beside a manifest are wherever it was read, even if the folder has moved."""
    here = stores.config(stores.default)
    home = manifest["home"]
    if "directory" in here and "directory" in manifest["stores"][home]:
        manifest["stores"][home] = here
    for entry in manifest["files"]:
        if entry["store"] == home:
            entry["revision"] = entry["revision"] or revision
            key = file_key(manifest, entry["path"])
            entry["location"] = stores.open(manifest["stores"][home]).location(entry["revision"], key)
    return manifest


def _decode(content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None


def _numbers_in_order(job: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(30), job)

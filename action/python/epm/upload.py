"""Sends cells to their stores: one commit for each store, with the manifests in the last."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from . import logs
from .deliverables import collect
from .hashing import measure, stamp_of
from .manifest import (
    FORMAT,
    Entry,
    Hashes,
    Manifest,
    Metric,
    RunGroup,
    VerifyFailure,
    encode,
    file_key,
    finding,
    job_key,
    manifest_key,
)
from .stores import Stores
from .stores.base import StoreError

RESULTS = "results.json"
NOT_UPLOADED = "could not be uploaded: "


class Origin(TypedDict):
    repository: str
    issue: int
    job: str
    commit: str


class Deliverable(TypedDict):
    path: str
    store: str


class _Records(TypedDict, total=False):
    done: dict[str, Any]
    curve: dict[str, Any]
    pruned: dict[str, Any]


class Cell(_Records):
    output: str
    folder: str
    stage: str
    name: str
    parameters: dict[str, str]
    metrics: dict[str, Metric]
    metric_notes: list[str]
    metric_sources: dict[str, Any]
    # Files to store whatever `delivers` says.
    also: list[str]
    delivers: list[Deliverable]
    runs: RunGroup | None


class Parcel(NamedTuple):
    """The files of one cell that are to be sent, as store names and paths."""

    manifest: Manifest
    output: Path
    files: list[tuple[str, str]]
    # A folder whose files go in the manifest's commit, if it exists.
    logs: Path | None = None


def upload(stores: Stores, origin: Origin, cells: list[Cell]) -> list[Manifest]:
    """A store's failure never raises: it is a finding, which `verify` tries to repair."""
    parcels = [_parcel(stores, origin, cell) for cell in cells]
    send(stores, parcels)
    return [parcel.manifest for parcel in parcels]


def is_upload_failure(found: VerifyFailure) -> bool:
    return found["detail"].startswith(NOT_UPLOADED)


def _parcel(stores: Stores, origin: Origin, cell: Cell) -> Parcel:
    output = Path(cell["output"])
    files, findings = ([], []) if "pruned" in cell else _declared(output, cell["delivers"], stores.default)
    declared = {path for _, path in files}
    files += [(stores.default, path) for path in cell["also"] if path not in declared]
    used = [stores.default, *(deliverable["store"] for deliverable in cell["delivers"])]
    manifest: Manifest = {
        "format": FORMAT,
        "repository": origin["repository"],
        "issue": origin["issue"],
        "job": origin["job"],
        "folder": cell["folder"],
        "commit": origin["commit"],
        "stage": cell["stage"],
        "name": cell["name"],
        "parameters": cell["parameters"],
        "metrics": cell["metrics"],
        "metric_notes": cell["metric_notes"],
        "metric_sources": cell["metric_sources"],
        "stores": {name: stores.config(name) for name in used},
        "home": stores.default,
        "files": [],
        "runs": cell["runs"],
        "findings": findings,
    }
    for record in ("done", "curve", "pruned"):
        if record in cell:
            manifest[record] = cell[record]
    return Parcel(manifest, output, files, Path(f"{output}{logs.BESIDE_OUTPUT}"))


def _declared(
    output: Path, delivers: list[Deliverable], default: str
) -> tuple[list[tuple[str, str]], list[VerifyFailure]]:
    files: list[tuple[str, str]] = []
    findings: list[VerifyFailure] = []

    def include(store: str, patterns: list[str]) -> None:
        try:
            paths, wrong = collect(output, patterns)
        except OSError as error:
            paths, wrong = [], [finding(", ".join(patterns) or ".", "unchecked", str(error))]
        files.extend((store, path) for path in paths)
        findings.extend(wrong)

    for store in dict.fromkeys(deliverable["store"] for deliverable in delivers):
        include(store, [deliverable["path"] for deliverable in delivers if deliverable["store"] == store])
    if not delivers:
        include(default, [])
    # Later stages and other issues look for this file, so it is always stored and verified.
    elif (output / RESULTS).is_file() and all(path != RESULTS for _, path in files):
        include(default, [RESULTS])
    return files, findings


def send(stores: Stores, parcels: list[Parcel]) -> None:
    """Upload the parcels' files and manifests, and note the outcome in the manifests."""
    by_job: dict[str, list[Parcel]] = defaultdict(list)
    for parcel in parcels:
        by_job[job_key(parcel.manifest)].append(parcel)
    for area, batch in by_job.items():
        home = batch[0].manifest["home"]
        # The manifests go last, so that they can hold the other stores' revisions.
        for name in [*sorted({name for parcel in batch for name, _ in parcel.files} - {home}), home]:
            _send_to(stores, name, area, batch, with_manifests=name == home)


def _send_to(stores: Stores, name: str, area: str, batch: list[Parcel], *, with_manifests: bool) -> None:
    config = next(parcel.manifest["stores"][name] for parcel in batch if name in parcel.manifest["stores"])
    files = [(parcel, path) for parcel in batch for store, path in parcel.files if store == name]
    try:
        store = stores.open(config)
    except StoreError as error:
        for parcel, path in files:
            _note_unsent(parcel, name, path, error)
        _note_unsent_manifests(batch if with_manifests else [], error)
        _tidy(batch)
        return
    added: list[tuple[Manifest, Entry]] = []
    for parcel, path in files:
        key = file_key(parcel.manifest, path)
        try:
            stamp = stamp_of(parcel.output / path)
            entry = _enter(parcel.manifest, name, path, store.add(parcel.output / path, key), stamp)
            entry["location"] = store.location("", key)
            added.append((parcel.manifest, entry))
        except (OSError, StoreError) as error:
            _note_unsent(parcel, name, path, error)
    _tidy(batch)
    documents = {manifest_key(p.manifest): encode(p.manifest) for p in batch if with_manifests}
    if not added and not documents:
        return
    logged = []
    for folder in [parcel.logs for parcel in batch if with_manifests and parcel.logs]:
        # The supervisor sends what is left over, and says if it cannot.
        with suppress(OSError, StoreError):
            logs.add(store, area, folder)
            logged.append(folder)
    try:
        revision = store.commit(area, documents)
    except (OSError, StoreError) as error:
        for manifest, entry in added:
            manifest["findings"].append(_unsent(entry["path"], error))
        _note_unsent_manifests(batch if with_manifests else [], error)
        return
    logs.forget(logged)
    for manifest, entry in added:
        entry["revision"] = revision
        entry["location"] = store.location(revision, file_key(manifest, entry["path"]))


def _enter(manifest: Manifest, store: str, path: str, hashes: Hashes, stamp: str) -> Entry:
    entry: Entry = {"path": path, **hashes, "store": store, "revision": "", "location": "", "stamp": stamp}
    manifest["files"].append(entry)
    return entry


def _tidy(batch: list[Parcel]) -> None:
    """Sort the files, and let a repaired one's entry replace its earlier one."""
    for parcel in batch:
        latest = {(entry["path"], entry["store"]): entry for entry in parcel.manifest["files"]}
        parcel.manifest["files"] = [latest[key] for key in sorted(latest)]


def _note_unsent(parcel: Parcel, store: str, path: str, error: Exception) -> None:
    """The file is listed all the same, so that a repair knows what to send."""
    source = parcel.output / path
    try:
        stamp = stamp_of(source)
        _enter(parcel.manifest, store, path, measure(source), stamp)
        parcel.manifest["findings"].append(_unsent(path, error))
    except OSError as unreadable:
        parcel.manifest["findings"].append(finding(path, "missing", f"could not be read: {unreadable}"))


def _note_unsent_manifests(batch: list[Parcel], error: Exception) -> None:
    for parcel in batch:
        parcel.manifest["findings"].append(_unsent("manifest", error))


def _unsent(path: str, error: Exception) -> VerifyFailure:
    return finding(path, "missing", f"{NOT_UPLOADED}{error}")

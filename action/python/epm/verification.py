"""Compares manifests with what their stores hold, and repairs what it can."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from .hashing import holds
from .manifest import Entry, Manifest, VerifyFailure, file_key, finding
from .stores import Stores
from .stores.base import Fault, Store, StoreError
from .upload import Parcel, is_upload_failure, send

# Each revision costs its own requests, and a long sweep makes hundreds.
MOST_REVISIONS = 4

# By store name and path.
Faults = dict[tuple[str, str], Fault]


class _File(NamedTuple):
    key: str
    entry: Entry
    # Its manifest's.
    faults: Faults

    def note(self, fault: Fault) -> None:
        self.faults[self.entry["store"], self.entry["path"]] = fault


def verify(
    stores: Stores, manifests: list[Manifest], outputs: Mapping[str, str], *, glance: bool = False
) -> list[list[VerifyFailure]]:
    """Return each manifest's findings. Where `outputs` has its folder, bad files are sent once more."""
    faults = _check_files(stores, manifests, glance)
    repairs = {
        index: parcel
        for index, manifest in enumerate(manifests)
        if manifest["folder"] in outputs
        and (parcel := _repair(manifest, faults[index], Path(outputs[manifest["folder"]])))
    }
    send(stores, list(repairs.values()))
    for index, again in zip(repairs, _check_files(stores, [manifests[i] for i in repairs], glance)):
        faults[index] = again
    runs = _check_runs(stores, manifests)
    return [
        [*manifest["findings"], *(finding(path, *fault) for (_, path), fault in _by_path(wrong)), *logged]
        for manifest, wrong, logged in zip(manifests, faults, runs)
    ]


def _by_path(faults: Faults) -> list[tuple[tuple[str, str], Fault]]:
    return sorted(faults.items(), key=lambda item: item[0][1])


def _unsent_paths(manifest: Manifest) -> set[str]:
    return {found["path"] for found in manifest["findings"] if is_upload_failure(found)}


def _repair(manifest: Manifest, faults: Faults, output: Path) -> Parcel | None:
    unsent = _unsent_paths(manifest)
    # A file that has changed since is not what the cell delivered, and must not replace it.
    files = [
        (entry["store"], entry["path"])
        for entry in manifest["files"]
        if (entry["path"] in unsent or _is_bad(faults.get((entry["store"], entry["path"]))))
        and holds(output / entry["path"], entry)
    ]
    if not files and "manifest" not in unsent:
        return None
    resent = {"manifest", *(path for _, path in files)}
    manifest["findings"] = [
        found for found in manifest["findings"] if not (is_upload_failure(found) and found["path"] in resent)
    ]
    return Parcel(manifest, output, files)


def _is_bad(fault: Fault | None) -> bool:
    return fault is not None and fault.answer != "unchecked"


def _check_files(stores: Stores, manifests: list[Manifest], glance: bool) -> list[Faults]:
    faults: list[Faults] = [{} for _ in manifests]
    by_store: dict[Store, list[_File]] = defaultdict(list)
    for manifest, own in zip(manifests, faults):
        unsent = _unsent_paths(manifest)
        for entry in manifest["files"]:
            if entry["path"] in unsent:
                continue
            file = _File(file_key(manifest, entry["path"]), entry, own)
            try:
                by_store[stores.open(manifest["stores"][entry["store"]])].append(file)
            except StoreError as error:
                file.note(Fault("unchecked", str(error)))
    for store, files in by_store.items():
        for revision, pinned in _by_revision(_not_at_head(store, files)).items():
            found = _ask(store, revision, pinned, glance)
            for file in pinned:
                if file.key in found:
                    file.note(found[file.key])
    return faults


def _not_at_head(store: Store, files: list[_File]) -> list[_File]:
    """With many revisions, pin all that is right at the newest to that one, and return the rest."""
    if len(_by_revision(files)) <= MOST_REVISIONS:
        return files
    try:
        head = store.head()
    except StoreError as error:
        for file in files:
            file.note(Fault("unchecked", str(error)))
        return []
    if not head:
        return files
    found = _ask(store, head, files, glance=False)
    for key, entry, _ in files:
        if key not in found:
            entry["revision"], entry["location"] = head, store.location(head, key)
    return [file for file in files if file.key in found]


def _by_revision(files: Iterable[_File]) -> dict[str, list[_File]]:
    grouped: dict[str, list[_File]] = defaultdict(list)
    for file in files:
        grouped[file.entry["revision"]].append(file)
    return grouped


def _ask(store: Store, revision: str, files: list[_File], glance: bool) -> dict[str, Fault]:
    try:
        return (store.glance if glance else store.check)(revision, {file.key: file.entry for file in files})
    except (OSError, StoreError) as error:
        return {file.key: Fault("unchecked", str(error)) for file in files}


def _check_runs(stores: Stores, manifests: list[Manifest]) -> list[list[VerifyFailure]]:
    findings: list[list[VerifyFailure]] = [[] for _ in manifests]
    by_store: dict[Store, list[tuple[str, list[VerifyFailure]]]] = defaultdict(list)
    for manifest, own in zip(manifests, findings):
        if runs := manifest["runs"]:
            try:
                by_store[stores.open(manifest["stores"][runs["store"]])].append((runs["group"], own))
            except StoreError as error:
                own.append(finding("W&B runs", "unchecked", str(error)))
    for store, groups in by_store.items():
        try:
            found = store.check_runs([group for group, _ in groups])
        except StoreError as error:
            found = {group: [finding("W&B runs", "unchecked", str(error))] for group, _ in groups}
        for group, own in groups:
            own.extend(found.get(group, []))
    return findings

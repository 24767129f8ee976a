"""Brings delivered files back from their stores."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from .hashing import holds
from .manifest import Entry, Manifest, file_key, stays_inside
from .replacing import partial_beside
from .stores import Stores
from .stores.base import Store, StoreError


class Wanted(NamedTuple):
    manifest: Manifest
    into: Path
    paths: list[str] | None


class _File(NamedTuple):
    key: str
    entry: Entry
    target: Path


def fetch(stores: Stores, wanted: list[Wanted]) -> None:
    rounds: dict[tuple[Store, str, int], list[_File]] = defaultdict(list)
    copies: dict[str, int] = defaultdict(int)
    for manifest, into, paths in wanted:
        for entry in _chosen(manifest, paths):
            target = into / entry["path"]
            if target.is_symlink() or not holds(target, entry):
                key = file_key(manifest, entry["path"])
                # A download takes each key once, and one file may be wanted in two places.
                copies[key] += 1
                store = stores.open(manifest["stores"][entry["store"]])
                rounds[store, entry["revision"], copies[key]].append(_File(key, entry, target))
    for (store, revision, _), files in rounds.items():
        _download(store, revision, files)


def _chosen(manifest: Manifest, paths: list[str] | None) -> list[Entry]:
    entries = {entry["path"]: entry for entry in manifest["files"]}
    for path in entries if paths is None else paths:
        if path not in entries or not stays_inside(path):
            raise StoreError(f"The cell {manifest['folder']} delivered no file {path}.")
    return list(entries.values()) if paths is None else [entries[path] for path in dict.fromkeys(paths)]


def _download(store: Store, revision: str, files: list[_File]) -> None:
    partials = {file.key: partial_beside(file.target) for file in files}
    try:
        try:
            store.download(revision, partials)
        except (OSError, StoreError) as error:
            raise StoreError(
                f"Could not download from the store `{files[0].entry['store']}`: {error}"
            ) from error
        for key, entry, target in files:
            if not holds(partials[key], entry):
                raise StoreError(
                    f"{entry['location']} is not the file that was delivered: its SHA-256 differs. "
                    "Restore it, or run its cell again."
                )
            partials[key].replace(target)
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)

"""Logs, and the facts of what made each cell. They lie beside the manifests, which never list them."""

from __future__ import annotations

import shutil
from collections.abc import Collection, Iterable
from pathlib import Path

from .stores.base import Store

# As in src/runner/stores/store.ts.
BESIDE_OUTPUT = ".to-store"


def add(store: Store, area: str, folder: Path) -> list[str]:
    """Put a folder's files into the next commit, and return their names. A log goes before its hash."""
    names = sorted(file.name for file in folder.iterdir())
    for name in names:
        store.add_in_order(folder / name, f"{area}/{name}")
    return names


def forget(folders: Iterable[Path]) -> None:
    """That a folder is gone tells the supervisor that its files are stored."""
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def keep(store: Store, area: str, folders: list[Path]) -> dict[str, str]:
    """Store the folders' files in one commit, and return where each is, by its name."""
    names = [name for folder in folders for name in add(store, area, folder)]
    revision = store.commit(area, {})
    forget(folders)
    return {name: store.location(revision, f"{area}/{name}") for name in names}


def read(store: Store, area: str, names: Collection[str]) -> dict[str, str]:
    found = store.documents(area, lambda name: name in names)
    return {name: content.decode(errors="replace") for name, (content, _) in found.items()}

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from .hashing import measure
from .manifest import FORMAT, Entry, Finding, Manifest, finding


class DirectoryStore:
    """One issue's files, as `JOB/CELL/PATH`. A job writes under its own id, so none overwrites another."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def path_of(self, manifest: Manifest, path: str) -> Path:
        return self.root / manifest["job"] / manifest["folder"] / path

    def put(self, source: Path, target: Path) -> tuple[int, str]:
        """Copy a file, and return the size and hash of what was read from the source."""
        with _replacing(target) as copy:
            return measure(source, copy)

    def check(self, manifest: Manifest, entry: Entry) -> Finding | None:
        """Read the stored file back and compare it with what the cell wrote."""
        try:
            size, sha256 = measure(self.path_of(manifest, entry["path"]))
        except FileNotFoundError:
            return finding(entry["path"], "missing", "not in the store")
        except OSError as error:
            return finding(entry["path"], "unchecked", str(error))
        if size != entry["size"]:
            return finding(entry["path"], "different", f"{size} bytes in the store, {entry['size']} written")
        return (
            None if sha256 == entry["sha256"] else finding(entry["path"], "different", "the SHA-256 differs")
        )

    def save_manifest(self, manifest: Manifest) -> None:
        with _replacing(self._manifest_path(manifest["job"], manifest["folder"])) as file:
            file.write(json.dumps(manifest, indent=1).encode())

    def load_manifest(self, job: str, folder: str) -> Manifest | None:
        try:
            manifest: Manifest = json.loads(self._manifest_path(job, folder).read_bytes())
        except (OSError, ValueError):
            return None
        return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None

    def _manifest_path(self, job: str, folder: str) -> Path:
        return self.root / job / f"{folder}.manifest.json"


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    """The file gets its name only once it is whole and on the disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".epm-partial-{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)

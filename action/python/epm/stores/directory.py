from __future__ import annotations

import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from ..hashing import measure
from ..manifest import Entry, Hashes
from ..replacing import partial_beside, remove_abandoned, replacing
from .base import ABSENT, Document, Fault, Store, StoreError, compare

NOT_THERE = (FileNotFoundError, NotADirectoryError)


class DirectoryStore(Store):
    """A folder. It has no revisions and no hashes of its own, so a check reads the files back."""

    def __init__(self, root: Path) -> None:
        self.root = root

    def probe(self) -> None:
        try:
            probe = partial_beside(self.root / "probe")
            try:
                probe.write_bytes(b"epm")
            finally:
                probe.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(
                f"Cannot write to {self.root}: {error.strerror}. "
                "Let the runner's user write there, or choose another `directory`."
            ) from error

    def add(self, source: Path, key: str) -> Hashes:
        with replacing(self.root / key) as copy:
            return measure(source, copy.write)

    def commit(self, area: str, documents: Mapping[str, bytes]) -> str:
        for key, content in documents.items():
            with replacing(self.root / key) as file:
                file.write(content)
        return ""

    def tidy(self, area: str, *, is_idle: bool) -> None:
        remove_abandoned(self.root / area, is_idle=is_idle)

    def check(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        return self._faults(files, read=True)

    def glance(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        return self._faults(files, read=False)

    def _faults(self, files: Mapping[str, Entry], *, read: bool) -> dict[str, Fault]:
        faults = {key: _fault(self.root / key, entry, read) for key, entry in files.items()}
        return {key: fault for key, fault in faults.items() if fault}

    def download(self, revision: str, targets: Mapping[str, Path]) -> None:
        for key, target in targets.items():
            shutil.copyfile(self.root / key, target)

    def documents(self, area: str, wanted: Callable[[str], bool]) -> dict[str, Document]:
        files = [path for path in self._children(area) if wanted(path.name) and path.is_file()]
        return {path.name: Document(path.read_bytes(), "") for path in files}

    def jobs(self, issue_key: str) -> list[str]:
        return [path.name for path in self._children(issue_key) if path.is_dir()]

    def _children(self, key: str) -> list[Path]:
        try:
            return sorted((self.root / key).iterdir())
        except NOT_THERE:
            return []

    def location(self, revision: str, key: str) -> str:
        return str(self.root / key)


def _fault(path: Path, entry: Entry, read: bool) -> Fault | None:
    try:
        size = path.stat().st_size
        if not path.is_file():
            return Fault("unchecked", "something other than a file is in its place")
        stored = measure(path)["sha256"] if read and size == entry["size"] else entry["sha256"]
    except NOT_THERE:
        return ABSENT
    except OSError as error:
        return Fault("unchecked", str(error))
    return compare(entry, size, "SHA-256", stored, entry["sha256"])

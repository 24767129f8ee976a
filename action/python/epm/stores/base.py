"""What every kind of store provides. A key is `OWNER/REPO/issue-N/JOB/FOLDER/PATH`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..manifest import Answer, Entry, Hashes, VerifyFailure


class StoreError(Exception):
    """The store could not do what was asked. The message is written for a person."""


class Unreachable(StoreError):
    """The store gave no answer, so nothing is known about it."""


class Settings(NamedTuple):
    # An empty folder that is removed after the operation.
    scratch: Path
    # The most seconds to spend waiting for a busy service.
    timeout: float


class Fault(NamedTuple):
    answer: Answer
    detail: str


class Document(NamedTuple):
    content: bytes
    revision: str


ABSENT = Fault("missing", "not in the store")


class Store(ABC):
    @abstractmethod
    def probe(self) -> None:
        """Raise unless the store can be written to. No file stays behind."""

    @abstractmethod
    def add(self, source: Path, key: str) -> Hashes:
        """Hash a file and put it into the next commit."""

    @abstractmethod
    def commit(self, area: str, documents: Mapping[str, bytes]) -> str:
        """Store what was added, and the documents, all under the key `area`. Return the revision.

        Whether or not this succeeds, the next commit starts empty.
        """

    @abstractmethod
    def check(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        """Return what is wrong, by key. An empty revision means the newest."""

    @abstractmethod
    def download(self, revision: str, targets: Mapping[str, Path]) -> None:
        """Write each key's content to a new file. The caller checks the hashes."""

    @abstractmethod
    def documents(self, area: str, wanted: Callable[[str], bool]) -> dict[str, Document]:
        """Return, by name, the newest content of the wanted files directly in `area`."""

    @abstractmethod
    def jobs(self, issue_key: str) -> list[str]:
        """Return the jobs that stored anything for an issue."""

    @abstractmethod
    def location(self, revision: str, key: str) -> str: ...

    def add_in_order(self, source: Path, key: str) -> Hashes:
        """Like `add`, but no file added after it is ever in the store without it."""
        return self.add(source, key)

    def close(self) -> None:  # noqa: B027
        """Stop what goes on in the background."""

    def tidy(self, area: str, *, is_idle: bool) -> None:  # noqa: B027
        """Remove what killed uploads left under `area`, in a store where they can leave anything."""

    def head(self) -> str | None:
        """The newest revision, in a store where that holds the files of all earlier ones."""
        return None

    def glance(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        """Like `check`, but never reads the files' content."""
        return self.check(revision, files)

    def check_runs(self, groups: list[str]) -> dict[str, list[VerifyFailure]]:
        """Return what is wrong with each group of logged runs, in a store that has runs."""
        return {}


def compare(entry: Entry, size: int, name: str, stored: str | None, written: str | None) -> Fault | None:
    if size != entry["size"]:
        return Fault("different", f"{size} bytes in the store, {entry['size']} written")
    if not stored or not written:
        return Fault("unchecked", f"there is no {name} to compare")
    return None if stored == written else Fault("different", f"the {name} differs")

from __future__ import annotations

import inspect
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.hf_api import RepoFile, RepoFolder

from ..hashing import measure
from ..manifest import Entry, Hashes, StoreConfig
from .base import ABSENT, Document, Fault, Settings, Store, StoreError, compare
from .hub_requests import TIMEOUT_SECONDS, HubRefusal, Reply, ask

PATHS_PER_REQUEST = 100
DOWNLOADS_AT_ONCE = 8
# The Hub keeps a file above 10 MB in LFS, where it reports SHA-256. This leaves a margin.
LARGEST_PLAIN_FILE = 16 << 20
# Plain files travel inside the commit request. The client's own uploader stops at this size.
MOST_PLAIN_BYTES_PER_COMMIT = 100 << 20
# The Hub gives a commit 60 seconds, and advises 50 to 100 files.
MOST_FILES_PER_COMMIT = 100


class HubStore(Store):
    """The main branch of a repository on the Hugging Face Hub."""

    def __init__(self, config: StoreConfig, settings: Settings) -> None:
        self._name: str = config["huggingface"]
        self._type: str = config.get("type", "model")
        self._private: bool | None = config.get("private")
        self._settings = settings
        self._api = HfApi(library_name="epm")
        self._added: list[CommitOperationAdd] = []
        self._is_uploading = False

    def _ask(self, request: Callable[[], Reply]) -> Reply:
        return ask(self._name, self._settings.timeout, request, self._is_uploading)

    def probe(self) -> None:
        self._ensure_repository()
        if "write" in inspect.signature(self._api.auth_check).parameters:
            self._ask(lambda: self._api.auth_check(self._name, repo_type=self._type, write=True))
        else:
            # An older client can only begin an upload. An empty file is never sent before its commit.
            probe = [CommitOperationAdd("epm-probe.txt", b"")]
            self._ask(lambda: self._api.preupload_lfs_files(self._name, probe, repo_type=self._type))

    def _ensure_repository(self) -> None:
        try:
            is_private = self._about()[1]
        except HubRefusal as refusal:
            if refusal.status not in (401, 404):
                raise
            is_private = self._private is not False
            self._ask(
                lambda: self._api.create_repo(
                    self._name, repo_type=self._type, private=is_private, exist_ok=True
                )
            )
        if self._private and not is_private:
            raise StoreError(
                f"{self._name} is public. Make it private on the Hub, or remove `private: true`."
            )

    def _about(self) -> tuple[str, bool]:
        # Without `expand`, the answer lists every file in the repository.
        fields: Any = ["sha", "private"]
        about = self._ask(
            lambda: self._api.repo_info(
                self._name, repo_type=self._type, expand=fields, timeout=TIMEOUT_SECONDS
            )
        )
        return about.sha or "main", bool(about.private)

    def head(self) -> str:
        return self._about()[0]

    def add(self, source: Path, key: str) -> Hashes:
        try:
            key.encode()
            # The client is not handed this SHA-256. The Hub repeats the one that it is told, so the
            # check means something only if the client derives its own from the file that it sends.
            operation = CommitOperationAdd(key, source)
        except ValueError as error:
            fix = "Leave it out of `delivers`, or deliver it in an archive."
            raise StoreError(f"The Hub cannot hold this path: {error} {fix}") from error
        hashes = measure(source, git_blob=source.stat().st_size <= LARGEST_PLAIN_FILE)
        self._added.append(operation)
        return hashes

    def commit(self, area: str, documents: Mapping[str, bytes]) -> str:
        operations = [*self._added, *(CommitOperationAdd(key, content) for key, content in documents.items())]
        self._added = []
        self._is_uploading = True
        self._ensure_repository()
        revision = ""
        for part in _commits(operations):
            create = partial(
                self._api.create_commit,
                self._name,
                part,
                repo_type=self._type,
                commit_message=f"Store {area}",
            )
            revision = self._ask(create).oid
        return revision

    def check(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        revision = revision or self.head()
        keys = list(files)
        stored: dict[str, RepoFile | RepoFolder] = {}
        try:
            for start in range(0, len(keys), PATHS_PER_REQUEST):
                stored.update(self._look_up(revision, keys[start : start + PATHS_PER_REQUEST]))
        except HubRefusal as refusal:
            if refusal.code != "RevisionNotFound":
                raise
            return dict.fromkeys(files, Fault("missing", f"the revision {revision[:12]} is not on the Hub"))
        faults = {key: _fault(entry, stored.get(key)) for key, entry in files.items()}
        return {key: fault for key, fault in faults.items() if fault}

    def _look_up(self, revision: str, keys: list[str]) -> dict[str, RepoFile | RepoFolder]:
        """The Hub omits missing paths without a word, and may do the same past some number of paths."""
        reply = self._ask(
            lambda: self._api.get_paths_info(self._name, keys, revision=revision, repo_type=self._type)
        )
        found = {item.path: item for item in reply}
        omitted = [key for key in keys if key not in found]
        return {**found, **self._look_up(revision, omitted)} if 0 < len(omitted) < len(keys) else found

    def download(self, revision: str, targets: Mapping[str, Path]) -> None:
        # Not the user's cache: it would keep a second copy, and hand back a link to it.
        folder = tempfile.mkdtemp(prefix="hub-", dir=self._settings.scratch)

        def download_one(key: str) -> None:
            path = self._ask(
                lambda: self._api.hf_hub_download(
                    self._name, key, repo_type=self._type, revision=revision or None, local_dir=folder
                )
            )
            shutil.move(path, targets[key])

        with ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool:
            list(pool.map(download_one, targets))

    def documents(self, area: str, wanted: Callable[[str], bool]) -> dict[str, Document]:
        revision = self.head()
        names = [name for name in self._children(revision, area, RepoFile) if wanted(name)]
        folder = Path(tempfile.mkdtemp(prefix="documents-", dir=self._settings.scratch))
        self.download(revision, {f"{area}/{name}": folder / name for name in names})
        return {name: Document((folder / name).read_bytes(), revision) for name in names}

    def jobs(self, issue_key: str) -> list[str]:
        return self._children(self.head(), issue_key, RepoFolder)

    def _children(self, revision: str, key: str, kind: type[RepoFile | RepoFolder]) -> list[str]:
        try:
            items = self._ask(
                lambda: list(
                    self._api.list_repo_tree(self._name, key, revision=revision, repo_type=self._type)
                )
            )
        except HubRefusal as refusal:
            if refusal.code == "EntryNotFound":
                return []
            raise
        return [item.path.rpartition("/")[2] for item in items if isinstance(item, kind)]

    def location(self, revision: str, key: str) -> str:
        prefix = "datasets/" if self._type == "dataset" else ""
        return f"{self._api.endpoint}/{prefix}{self._name}/blob/{revision or 'main'}/{quote(key)}"


def _commits(operations: list[CommitOperationAdd]) -> Iterator[list[CommitOperationAdd]]:
    part: list[CommitOperationAdd] = []
    plain_bytes = 0
    for operation in operations:
        size = operation.upload_info.size if operation.upload_info.size <= LARGEST_PLAIN_FILE else 0
        if len(part) == MOST_FILES_PER_COMMIT or plain_bytes + size > MOST_PLAIN_BYTES_PER_COMMIT:
            yield part
            part, plain_bytes = [], 0
        part.append(operation)
        plain_bytes += size
    yield part


def _fault(entry: Entry, stored: RepoFile | RepoFolder | None) -> Fault | None:
    if not isinstance(stored, RepoFile):
        return ABSENT
    if stored.lfs:
        return compare(entry, stored.lfs.size, "SHA-256", stored.lfs.sha256, entry["sha256"])
    return compare(entry, stored.size, "git blob id", stored.blob_id, entry.get("git_blob"))

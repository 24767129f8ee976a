from __future__ import annotations

import os
import random
import re
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from urllib.parse import quote

from ..hashing import blob_header, measure
from ..manifest import Entry, Hashes
from .base import ABSENT, Document, Fault, Settings, Store, StoreError, compare

PUSH_ATTEMPTS = 30
ENVIRONMENT = {
    "GIT_AUTHOR_NAME": "epm",
    "GIT_AUTHOR_EMAIL": "epm@localhost",
    "GIT_COMMITTER_NAME": "epm",
    "GIT_COMMITTER_EMAIL": "epm@localhost",
    "GIT_TERMINAL_PROMPT": "0",
    # A remote can come from a stored manifest, and some of git's other transports run commands.
    "GIT_ALLOW_PROTOCOL": "file:http:https:ssh",
    "GIT_HTTP_LOW_SPEED_LIMIT": "1",
    "GIT_HTTP_LOW_SPEED_TIME": "300",
    "LC_ALL": "C",
}
OTHER_REPOSITORY = re.compile(r"GIT_(DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|COMMON_DIR|NAMESPACE)$")
# Without these, every look at a repository on this machine would copy all of its files.
LOCAL_UPLOAD_PACK = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
NO_SUCH_COMMIT = re.compile(r"not our ref|couldn't find remote ref")


class GitStore(Store):
    """A branch. Each step works in a new, empty clone, so every answer comes from the remote."""

    def __init__(self, remote: str, branch: str, settings: Settings) -> None:
        self.remote = os.path.expanduser(remote)
        self.branch = branch
        self._ref = f"refs/heads/{branch}"
        self._scratch = settings.scratch
        self._batch: _Clone | None = None
        self._added: dict[str, str] = {}

    def probe(self) -> None:
        fix = (
            "Check that the repository exists, and give the runner's user a key or credential to push to it."
        )
        try:
            clone = self._clone()
            # Forced, since this commit has no parent. A dry run logs in and sends nothing.
            clone.git("push", "--dry-run", "origin", f"+{clone.commit(None, {}, 'Probe')}:{self._ref}")
            if clone.folder_of_remote:
                self._probe_folder(clone.folder_of_remote)
        except StoreError as error:
            raise StoreError(f"Cannot push to {self.remote}: {error} {fix}") from error

    def _probe_folder(self, folder: Path) -> None:
        """A dry run misses both of these."""
        inner = folder / ".git" if (folder / ".git").is_dir() else folder
        if (inner / "objects").is_dir() and not os.access(inner / "objects", os.W_OK):
            raise StoreError("The folder is read-only.")
        if inner != folder and (inner / "HEAD").read_text().split()[-1:] == [self._ref]:
            raise StoreError(f"The branch {self.branch} is checked out there. Name another `branch`.")

    def add(self, source: Path, key: str) -> Hashes:
        if ".git" in key.lower().split("/"):
            raise StoreError("git cannot hold a path with `.git` in it. Leave it out of `delivers`.")
        self._batch = self._batch or self._clone()
        hashes = self._batch.write_blob(source)
        self._added[key] = hashes["git_blob"]
        return hashes

    def commit(self, area: str, documents: Mapping[str, bytes]) -> str:
        clone, blobs = self._batch or self._clone(), self._added
        self._batch, self._added = None, {}
        for key, content in documents.items():
            (clone.folder / "document").write_bytes(content)
            blobs[key] = clone.write_blob(clone.folder / "document")["git_blob"]
        parent = self._head(clone)
        for attempt in range(1, PUSH_ATTEMPTS + 1):
            if parent:
                clone.fetch(parent)
            commit = clone.commit(parent, blobs, f"Store {area}")
            try:
                clone.git("push", "--quiet", "--no-thin", "origin", f"{commit}:{self._ref}")
                return commit
            except StoreError as error:
                time.sleep(random.uniform(0, min(0.2 * attempt, 3)))
                before, parent = parent, self._head(clone)
                # If nobody else pushed, the same push would fail again, unless the network failed.
                if parent == before and attempt >= 3:
                    raise StoreError(f"{self.remote} refused the push: {error}") from error
        raise StoreError(f"Others pushed to {self.remote} first, {PUSH_ATTEMPTS} times.")

    def head(self) -> str | None:
        return self._head(self._clone())

    def _head(self, clone: _Clone) -> str | None:
        refs = (line.split("\t") for line in clone.git("ls-remote", "origin", self._ref).splitlines())
        return next((commit for commit, name in refs if name == self._ref), None)

    def check(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        try:
            blobs = self._blobs(self._clone(), revision, files)
        except StoreError as error:
            if not NO_SUCH_COMMIT.search(str(error)):
                raise
            return dict.fromkeys(files, Fault("missing", f"the commit {revision[:12]} is not in the store"))
        # A blob's id covers its size, which git could tell only by downloading it.
        faults = {
            key: compare(entry, entry["size"], "git blob id", blobs[key], entry.get("git_blob"))
            if key in blobs
            else ABSENT
            for key, entry in files.items()
        }
        return {key: fault for key, fault in faults.items() if fault}

    def download(self, revision: str, targets: Mapping[str, Path]) -> None:
        clone = self._clone()
        blobs = self._blobs(clone, revision, targets)
        for key in targets.keys() - blobs.keys():
            raise StoreError(f"{self.location(revision, key)} is not in the store.")
        clone.fetch_blobs(blobs[key] for key in targets)
        for key, target in targets.items():
            clone.read_blob(blobs[key], target)

    def documents(self, area: str, wanted: Callable[[str], bool]) -> dict[str, Document]:
        clone = self._clone()
        revision, children = self._children(clone, area, "blob")
        blobs = {name: blob for name, blob in children.items() if wanted(name)}
        clone.fetch_blobs(blobs.values())
        documents = {}
        for name, blob in blobs.items():
            clone.read_blob(blob, clone.folder / "document")
            documents[name] = Document((clone.folder / "document").read_bytes(), revision)
        return documents

    def jobs(self, issue_key: str) -> list[str]:
        return list(self._children(self._clone(), issue_key, "tree")[1])

    def location(self, revision: str, key: str) -> str:
        site = re.fullmatch(
            r"(?:\w+://)?(?:\w+@)?(github\.com|gitlab\.com)[:/](.+?)(?:\.git)?/?", self.remote
        )
        if site:
            return f"https://{site[1]}/{site[2]}/blob/{revision or self.branch}/{quote(os.fsencode(key))}"
        return f"{self.remote}#{revision or self.branch}:{key}"

    def _children(self, clone: _Clone, key: str, kind: str) -> tuple[str, dict[str, str]]:
        head = self._head(clone)
        if not head:
            return "", {}
        clone.fetch(head)
        children = clone.listing(kind, head, "--", f"{key}/")
        return head, {path.rpartition("/")[2]: object_id for path, object_id in children.items()}

    def _blobs(self, clone: _Clone, revision: str, keys: Iterable[str]) -> dict[str, str]:
        commit = revision or self._head(clone)
        if not commit:
            return {}
        clone.fetch(commit)
        return clone.listing("blob", "-r", commit, "--", *{"/".join(key.split("/")[:3]) for key in keys})

    def _clone(self) -> _Clone:
        return _Clone(self.remote, Path(tempfile.mkdtemp(prefix="git-", dir=self._scratch)))


class _Clone:
    """A bare, shallow clone without file contents. It keeps the user's git config, for its credentials."""

    def __init__(self, remote: str, folder: Path) -> None:
        self.folder = folder
        path = remote.removeprefix("file://")
        self.folder_of_remote = Path(path) if path.startswith("/") else None
        self.git("init", "--quiet", "--bare", "--template=", "--object-format=sha1")
        self.git("config", "--", "remote.origin.url", remote)
        if self.folder_of_remote:
            self.git("config", "remote.origin.uploadpack", LOCAL_UPLOAD_PACK)

    def git(self, *arguments: str, text: str = "", output: int = subprocess.PIPE) -> str:
        inherited = {name: value for name, value in os.environ.items() if not OTHER_REPOSITORY.match(name)}
        settings = [
            f"core.hooksPath={os.devnull}",
            "gc.auto=0",
            "maintenance.auto=false",
            "push.gpgSign=false",
        ]
        try:
            result = subprocess.run(
                ["git", "--git-dir=.", *(part for each in settings for part in ("-c", each)), *arguments],
                input=os.fsencode(text),
                stdout=output,
                stderr=subprocess.PIPE,
                cwd=self.folder,
                env={**inherited, **ENVIRONMENT},
                check=False,
            )
        except FileNotFoundError as error:
            raise StoreError("There is no `git`. Install it on the runner.") from error
        if result.returncode:
            raise StoreError(" ".join(result.stderr.decode(errors="replace").split())[:400])
        return os.fsdecode(result.stdout or b"").rstrip("\n")

    def fetch(self, commit: str) -> None:
        if not re.fullmatch(r"[0-9a-f]{40}", commit):
            raise StoreError(f"{commit} is not a SHA-1 commit id.")
        self.git("fetch", "--quiet", "--no-tags", "--depth=1", "--filter=blob:none", "origin", commit)

    def fetch_blobs(self, blobs: Iterable[str]) -> None:
        """In one request, where git itself would make one for each."""
        if wanted := "".join(f"{blob}\n" for blob in set(blobs)):
            options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--filter=blob:none", "--stdin"]
            self.git("-c", "fetch.negotiationAlgorithm=noop", "fetch", *options, "origin", text=wanted)

    def listing(self, kind: str, *arguments: str) -> dict[str, str]:
        rows = (row.split("\t", 1) for row in self.git("ls-tree", "-z", *arguments).split("\0") if row)
        return {path: facts.split()[2] for facts, path in rows if facts.split()[1] == kind}

    def read_blob(self, blob: str, target: Path) -> None:
        with target.open("wb") as file:
            self.git("cat-file", "blob", blob, output=file.fileno())

    def write_blob(self, source: Path) -> Hashes:
        """Writes a loose object itself, so the file is read once and no filter or attribute alters it."""
        partial = self.folder / "blob"
        compressor = zlib.compressobj(1)
        with partial.open("wb") as file:
            file.write(compressor.compress(blob_header(source.stat().st_size)))
            hashes = measure(source, lambda chunk: file.write(compressor.compress(chunk)), git_blob=True)
            file.write(compressor.flush())
        target = self.folder / "objects" / hashes["git_blob"][:2] / hashes["git_blob"][2:]
        target.parent.mkdir(exist_ok=True)
        partial.replace(target)
        return hashes

    def commit(self, parent: str | None, blobs: Mapping[str, str], message: str) -> str:
        self.git("read-tree", parent or "--empty")
        rows = "".join(f"100644 {blob}\t{key}\0" for key, blob in blobs.items())
        self.git("update-index", "--add", "-z", "--index-info", text=rows)
        tree = self.git("write-tree", "--missing-ok")
        return self.git(
            "commit-tree", "--no-gpg-sign", tree, *(["-p", parent] if parent else []), "-m", message
        )

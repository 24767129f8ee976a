from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import wandb
from wandb.util import app_url

from ..hashing import measure
from ..manifest import Entry, Hashes, VerifyFailure, finding
from .base import ABSENT, Document, Fault, Settings, Store, StoreError, Unreachable, compare

Reply = TypeVar("Reply")

ARTIFACT_TYPE = "epm"
GROUPS_PER_REQUEST = 50
FILES_PER_PAGE = 500
LONGEST_REQUEST_SECONDS = 330
# W&B marks a run finished, and commits its artifacts, a little after the step has exited.
SETTLING_SECONDS = 30
KEY_FIX = "Set WANDB_API_KEY on the runner to the key of someone who can write to it."
POLL_SECONDS = 2
PENDING = object()


class _File(NamedTuple):
    artifact: Any
    path: str
    size: int
    md5: str


class _NotCommitted(StoreError):
    pass


class WandbStore(Store):
    """One artifact for each job, with a version for each batch. A revision is `NAME:vN`."""

    def __init__(self, path: str, settings: Settings) -> None:
        self._path = path
        self._entity, self._project = path.split("/")
        self._settings = settings
        self._added: dict[str, Path] = {}
        # The client would fill the home disk with these.
        for name in ("WANDB_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR", "WANDB_ARTIFACT_DIR"):
            os.environ[name] = str(settings.scratch)
        # These are meant for the experiment's runs, and must not redirect or silence an upload.
        for name in ("WANDB_MODE", "WANDB_DISABLED", "WANDB_RUN_ID", "WANDB_RESUME", "WANDB_SWEEP_ID"):
            os.environ.pop(name, None)

    @cached_property
    def _api(self) -> Any:
        # Within this time, the client itself waits out 429s and server errors.
        return wandb.Api(timeout=max(1, int(min(self._settings.timeout, LONGEST_REQUEST_SECONDS))))

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        # The client's errors share no base class.
        except Exception as error:
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            if re.search(r"\b40[13]\b|API key|logged in|permission|find project", cause, re.IGNORECASE):
                raise StoreError(f"W&B refused access to {self._path} ({cause}). {KEY_FIX}") from error
            raise Unreachable(f"W&B did not serve {self._path} ({cause}). Try again later.") from error

    def _unless_absent(self, request: Callable[[], Reply]) -> Reply | None:
        try:
            return request()
        except (ValueError, wandb.errors.CommError) as error:
            # The client turns a null into a plain ValueError, which it sometimes wraps.
            if type(_unwrapped(error)) is not ValueError:
                raise
        # A project that the key cannot see is a null too, and this raises for one.
        next(iter(self._api.runs(self._path, per_page=1)), None)
        return None

    def _start_run(self, name: str) -> Any:
        """Only a run can log an artifact."""
        _ = self._api  # Fails at once on a bad key, where `init` would retry.
        quiet = wandb.Settings(
            silent=True,
            console="off",
            disable_git=True,
            save_code=False,
            x_disable_stats=True,
            x_disable_meta=True,
            x_save_requirements=False,
        )
        return wandb.init(
            entity=self._entity,
            project=self._project,
            name=name,
            group="epm-uploads",
            job_type="upload",
            mode="online",
            settings=quiet,
        )

    def probe(self) -> None:
        with self._asking():
            with self._start_run("epm-preflight") as run:
                path = f"{self._path}/{run.id}"
            # A team may forbid deleting runs, and its store is writable all the same.
            with suppress(wandb.errors.Error):
                self._api.run(path).delete()

    def add(self, source: Path, key: str) -> Hashes:
        try:
            key.encode()
        except ValueError as error:
            raise StoreError("W&B cannot hold a name that is not UTF-8. Rename the file.") from error
        hashes = measure(source, md5=True)
        self._added[key] = source
        return hashes

    def commit(self, area: str, documents: Mapping[str, bytes]) -> str:
        files, self._added = self._added, {}
        folder = self._new_folder()
        for number, (key, content) in enumerate(documents.items()):
            files[key] = folder / str(number)
            files[key].write_bytes(content)
        with self._asking():
            artifact = wandb.Artifact(_collection(area), ARTIFACT_TYPE, description=area)
            for key, source in files.items():
                # By default the client first copies each file twice: to stage it, and to cache it.
                artifact.add_file(
                    str(source), key.removeprefix(f"{area}/"), skip_cache=True, policy="immutable"
                )
            with self._start_run(_collection(area)) as run:
                run.log_artifact(artifact)
                deadline = None
                while artifact.wait().is_draft():
                    deadline = deadline or self._settling_deadline()
                    if time.monotonic() > deadline:
                        raise StoreError(f"W&B left the artifact {_collection(area)} PENDING, not committed.")
                    time.sleep(POLL_SECONDS)
            return f"{_collection(area)}:{artifact.version}"

    def check(self, revision: str, files: Mapping[str, Entry]) -> dict[str, Fault]:
        try:
            with self._asking():
                stored = self._stored(revision, files)
        except _NotCommitted as error:
            return dict.fromkeys(files, Fault("missing", str(error)))
        faults = {
            key: compare(entry, stored[key].size, "MD5", stored[key].md5, entry.get("md5"))
            if key in stored
            else ABSENT
            for key, entry in files.items()
        }
        return {key: fault for key, fault in faults.items() if fault}

    def _stored(self, revision: str, keys: Mapping[str, object]) -> dict[str, _File]:
        """Without a revision, each file comes from the newest version that holds it."""
        stored = {}
        for area in {_split(key)[0] for key in keys}:
            files = self._version_files(revision) if revision else self._newest_files(area)
            stored.update({f"{area}/{path}": file for path, file in files.items()})
        return stored

    def _version_files(self, revision: str) -> dict[str, _File]:
        find = partial(self._api.artifact, f"{self._path}/{revision}")
        artifact = _unless_pending(lambda: self._unless_absent(find))
        state = "PENDING" if artifact is PENDING else "COMMITTED" if artifact is None else artifact.state
        if state != "COMMITTED":
            raise _NotCommitted(f"the artifact {revision} is {state}, not committed")
        return {} if artifact is None else _files(artifact)

    def _settling_deadline(self) -> float:
        return time.monotonic() + min(SETTLING_SECONDS, self._settings.timeout)

    def _newest_files(self, area: str) -> dict[str, _File]:
        name = f"{self._path}/{_collection(area)}"
        versions = self._unless_absent(lambda: list(self._api.artifacts(ARTIFACT_TYPE, name))) or []
        oldest_first = sorted(versions, key=lambda artifact: int(artifact.version[1:]))
        return {path: file for artifact in oldest_first for path, file in _files(artifact).items()}

    def download(self, revision: str, targets: Mapping[str, Path]) -> None:
        with self._asking():
            stored = self._stored(revision, targets)
            for key, target in targets.items():
                if key not in stored:
                    raise StoreError(f"{self.location(revision, key)} is not in the store.")
                shutil.move(self._download(stored[key]), target)

    def _download(self, file: _File) -> Path:
        return Path(file.artifact.get_entry(file.path).download(str(self._new_folder()), skip_cache=True))

    def documents(self, area: str, wanted: Callable[[str], bool]) -> dict[str, Document]:
        with self._asking():
            return {
                name: Document(
                    self._download(file).read_bytes(), f"{_collection(area)}:{file.artifact.version}"
                )
                for name, file in self._newest_files(area).items()
                if "/" not in name and wanted(name)
            }

    def jobs(self, issue_key: str) -> list[str]:
        prefix = f"{_collection(issue_key)}-"
        with self._asking():
            found = self._unless_absent(
                lambda: list(self._api.artifact_collections(self._path, ARTIFACT_TYPE))
            )
        return [each.name.removeprefix(prefix) for each in found or [] if each.name.startswith(prefix)]

    def location(self, revision: str, key: str) -> str:
        area, path = _split(key)
        site = app_url(os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai").rstrip("/"))
        version = revision.replace(":", "/") or f"{_collection(area)}/latest"
        return f"{site}/{self._path}/artifacts/{ARTIFACT_TYPE}/{version}/files/{quote(path)}"

    def check_runs(self, groups: list[str]) -> dict[str, list[VerifyFailure]]:
        deadline = self._settling_deadline()
        findings: dict[str, list[VerifyFailure]] = {}
        with self._asking():
            while groups:
                findings.update({group: [] for group in groups})
                unsettled = set()
                for run in self._runs(groups):
                    for state, fault in _run_faults(run):
                        findings[run.group].append(finding(f"W&B run {run.id}", *fault))
                        if state.lower() in ("running", "pending"):
                            unsettled.add(run.group)
                groups = sorted(unsettled) if time.monotonic() < deadline else []
                if groups:
                    time.sleep(POLL_SECONDS)
        return findings

    def _runs(self, groups: list[str]) -> Iterator[Any]:
        self._api.flush()
        for start in range(0, len(groups), GROUPS_PER_REQUEST):
            yield from self._api.runs(
                self._path, {"group": {"$in": groups[start : start + GROUPS_PER_REQUEST]}}
            )

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="wandb-", dir=self._settings.scratch))


def _run_faults(run: Any) -> Iterator[tuple[str, Fault]]:
    if run.state != "finished":
        yield str(run.state), Fault("missing", f"the run is {run.state}, not finished")
    # One that was deleted since did arrive, and someone chose to remove it.
    states = _unless_pending(lambda: [artifact.state for artifact in run.logged_artifacts()])
    if states is PENDING or "PENDING" in states:
        yield "pending", Fault("missing", "one of its artifacts is PENDING, not committed")


def _unless_pending(request: Callable[[], object]) -> Any:
    """The client takes a PENDING artifact for a local draft, and fails an assertion that it has an id."""
    try:
        return request()
    except (AssertionError, wandb.errors.CommError) as error:
        if not isinstance(_unwrapped(error), AssertionError):
            raise
        return PENDING


def _unwrapped(error: Exception) -> object:
    return getattr(error, "exc", None) or error


def _files(artifact: Any) -> dict[str, _File]:
    files = artifact.files(per_page=FILES_PER_PAGE)
    return {file.name: _File(artifact, file.name, file.size, file.digest) for file in files}


def _split(key: str) -> tuple[str, str]:
    """A job's key, and the path inside its artifact."""
    *area, path = key.split("/", 4)
    return "/".join(area), path


def _collection(area: str) -> str:
    """Names are short and plain, so a hash stands for the repository."""
    owner, name, issue, *job = area.split("/")
    repository = hashlib.sha256(f"{owner}/{name}".encode()).hexdigest()[:8]
    return re.sub(r"[^A-Za-z0-9_.-]", "_", "-".join([issue, repository, *job]))

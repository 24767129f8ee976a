"""Uploads cells, verifies them, and removes local copies only after everything passed."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from .deliverables import collect
from .directory_store import DirectoryStore
from .manifest import FORMAT, Finding, Manifest, finding


def upload(
    store: DirectoryStore,
    output: Path,
    delivers: list[str],
    *,
    job: str,
    commit: str,
    parameters: dict[str, str],
) -> Manifest:
    paths, findings = collect(output, delivers)
    manifest: Manifest = {
        "format": FORMAT,
        "job": job,
        "folder": output.name,
        "commit": commit,
        "parameters": parameters,
        "files": [],
        "findings": findings,
    }
    for path in paths:
        try:
            size, sha256 = store.put(output / path, store.path_of(manifest, path))
            manifest["files"].append({"path": path, "size": size, "sha256": sha256})
        except OSError as error:
            findings.append(finding(path, "missing", f"could not be uploaded: {error}"))
    try:
        store.save_manifest(manifest)
    except OSError as error:
        findings.append(finding("manifest", "missing", f"could not be uploaded: {error}"))
    return manifest


def verify(store: DirectoryStore, manifest: Manifest, output: Path | None = None) -> list[Finding]:
    """Check every file in the store. With `output`, a bad one is uploaded once more first."""
    findings = list(manifest["findings"])
    for entry in manifest["files"]:
        wrong = store.check(manifest, entry)
        if wrong and output:
            # The second check reports whatever this could not repair.
            with suppress(OSError):
                store.put(output / entry["path"], store.path_of(manifest, entry["path"]))
            wrong = store.check(manifest, entry)
        if wrong:
            findings.append(wrong)
    return findings


def find_finished(store: DirectoryStore, jobs: list[str], folder: str) -> Manifest | None:
    """Return the newest earlier delivery of a cell that still verifies."""
    manifests = (store.load_manifest(job, folder) for job in reversed(jobs))
    return next((manifest for manifest in manifests if manifest and not verify(store, manifest)), None)


def release(store: DirectoryStore, manifest: Manifest, output: Path) -> None:
    """Remove the local copies of verified files. Anything else that the cell wrote stays."""
    for entry in manifest["files"]:
        local = output / entry["path"]
        with suppress(OSError):
            # A link may lead to someone's only copy elsewhere, and a later write was never verified.
            is_inside = output.resolve() in local.resolve().parents
            stored = store.path_of(manifest, entry["path"]).stat()
            if (
                is_inside
                and local.stat().st_size == stored.st_size
                and local.stat().st_mtime <= stored.st_mtime
            ):
                local.unlink()

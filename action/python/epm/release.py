from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from .hashing import holds, stamp_of
from .manifest import Manifest


def release(manifest: Manifest, output: Path) -> None:
    """Remove the local copies of verified files. Anything else that the cell wrote stays."""
    if manifest["findings"]:
        return
    root = output.resolve()
    for entry in manifest["files"]:
        local = root / entry["path"]
        with suppress(OSError, RuntimeError):
            # A link may lead to someone's only copy elsewhere, or to the store's own.
            if local.resolve() != local or Path(entry["location"]).resolve() == local:
                continue
            # A later write was never verified.
            if stamp_of(local) == entry["stamp"] or holds(local, entry):
                local.unlink()

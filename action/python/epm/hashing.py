from __future__ import annotations

import hashlib
from pathlib import Path
from typing import BinaryIO

CHUNK_BYTES = 1 << 20


def measure(path: Path, copy_to: BinaryIO | None = None) -> tuple[int, str]:
    """Return a file's size and SHA-256, reading it once and in constant memory."""
    digest = hashlib.sha256()
    size = 0
    with path.open("rb") as source:
        while chunk := source.read(CHUNK_BYTES):
            digest.update(chunk)
            size += len(chunk)
            if copy_to:
                copy_to.write(chunk)
    return size, digest.hexdigest()

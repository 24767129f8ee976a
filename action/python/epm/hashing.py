from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from .manifest import Hashes

CHUNK_BYTES = 1 << 20


def measure(
    path: Path,
    copy_to: Callable[[memoryview], object] | None = None,
    *,
    git_blob: bool = False,
    md5: bool = False,
) -> Hashes:
    """Return a file's size and hashes, reading it once and in constant memory."""
    digests = {"sha256": hashlib.sha256()}
    size = 0
    with path.open("rb", buffering=0) as source:
        expected = os.fstat(source.fileno()).st_size
        if git_blob:
            digests["git_blob"] = hashlib.sha1(blob_header(expected), usedforsecurity=False)
        if md5:
            digests["md5"] = hashlib.md5(usedforsecurity=False)
        buffer = memoryview(bytearray(min(CHUNK_BYTES, expected + 1)))
        while count := source.readinto(buffer):
            size += count
            for digest in digests.values():
                digest.update(buffer[:count])
            if copy_to:
                copy_to(buffer[:count])
    if size != expected:
        raise OSError(f"{path} changed while it was read")
    hashes: Hashes = {"size": size, "sha256": digests["sha256"].hexdigest()}
    if git_blob:
        hashes["git_blob"] = digests["git_blob"].hexdigest()
    if md5:
        hashes["md5"] = base64.b64encode(digests["md5"].digest()).decode()
    return hashes


def blob_header(size: int) -> bytes:
    return b"blob %d\0" % size


def stamp_of(path: Path) -> str:
    """Differs after any write. The change time is in it because a program can set the other back."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def holds(path: Path, hashes: Hashes) -> bool:
    try:
        is_same_size = path.is_file() and path.stat().st_size == hashes["size"]
        return is_same_size and measure(path)["sha256"] == hashes["sha256"]
    except OSError:
        return False

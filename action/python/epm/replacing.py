from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".epm-partial-"
# Some shared disks show a lock only on the machine that holds it.
QUIET_SECONDS = 600


def partial_beside(target: Path) -> Path:
    """The name is random, since two machines that share a disk may also share a process id."""
    target.parent.mkdir(parents=True, exist_ok=True)
    return target.with_name(f"{PARTIAL}{os.urandom(8).hex()}")


@contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """The file gets its name only once it is whole and on the disk."""
    partial = partial_beside(target)
    try:
        with partial.open("wb") as file:
            # The lock ends with this process, and tells `remove_abandoned` that the file is in use.
            with suppress(OSError):
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def remove_abandoned(folder: Path, *, is_idle: bool) -> None:
    """Remove what killed uploads left. Unless the folder is idle, a file must be unlocked and old."""
    for partial in folder.rglob(f"{PARTIAL}*"):
        with suppress(OSError), partial.open("rb+") as file:
            if not is_idle:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if is_idle or time.time() - partial.stat().st_mtime > QUIET_SECONDS:
                partial.unlink()

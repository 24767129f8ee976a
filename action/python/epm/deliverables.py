"""Turns a spec's `delivers` into the exact set of files."""

from __future__ import annotations

import os
from pathlib import Path

from .manifest import Finding, finding


def collect(output: Path, patterns: list[str]) -> tuple[list[str], list[Finding]]:
    """Return the files to deliver, relative to `output`, and what is wrong with the set."""
    if not patterns:
        return _relative(output, _files_under(output)), []
    paths: set[str] = set()
    findings = []
    for pattern in patterns:
        matched = _relative(
            output, [file for match in _matches(output, pattern) for file in _files_under(match)]
        )
        if not matched:
            findings.append(finding(pattern, "missing", "the cell wrote no such file"))
        paths.update(matched)
    empty = [path for path in sorted(paths) if (output / path).stat().st_size == 0]
    return sorted(paths), findings + [finding(path, "empty", "the cell wrote 0 bytes") for path in empty]


def _matches(output: Path, pattern: str) -> list[Path]:
    if os.path.exists(output / pattern):
        return [output / pattern]
    try:
        return list(output.glob(pattern))
    except ValueError:
        return []


def _files_under(path: Path) -> list[Path]:
    # `is_file` also leaves out pipes and sockets, which could never be read to their end.
    if path.is_file():
        return [path]
    found = [Path(folder, name) for folder, _, names in os.walk(path) for name in names]
    return [file for file in found if file.is_file()]


def _relative(output: Path, files: list[Path]) -> list[str]:
    return sorted(file.relative_to(output).as_posix() for file in files)

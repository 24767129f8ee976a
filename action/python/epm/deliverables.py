"""Turns a spec's `delivers` into the exact set of files."""

from __future__ import annotations

import os
from pathlib import Path

from .manifest import VerifyFailure, finding

# The supervisor writes it, so it must not pass for something that the cell delivered.
CURVES = ".epm-curves.json"


def collect(output: Path, patterns: list[str]) -> tuple[list[str], list[VerifyFailure]]:
    """Return the files to deliver, relative to `output`, and what is wrong with the set."""
    if not patterns:
        return _named(_relative(output, [file for file in _files_under(output) if file.is_file()]), [])
    paths: set[str] = set()
    findings = []
    empty: set[str] = set()
    for pattern in patterns:
        matches = _matches(output, pattern)
        found = [file for match in matches for file in _files_under(match) if file != output / CURVES]
        files = [file for file in found if file.is_file()]
        if not found:
            findings.append(finding(pattern, "missing", "the cell wrote no such file"))
        for link in _relative(output, [file for file in found if not file.is_file()]):
            findings.append(finding(_printable(link), "missing", "it is a link that leads to no file"))
        paths.update(_relative(output, files))
        # A folder may hold empty files, such as a `.done`, as long as it holds something else too.
        hollow = [file for file in files if file.stat().st_size == 0]
        named = set(matches)
        empty.update(
            _relative(output, [file for file in hollow if file in named or len(hollow) == len(files)])
        )
    findings += [finding(_printable(path), "empty", "the cell wrote 0 bytes") for path in sorted(empty)]
    return _named(sorted(paths), findings)


def _named(paths: list[str], findings: list[VerifyFailure]) -> tuple[list[str], list[VerifyFailure]]:
    """The supervisor renames such files, but not behind a link, or where the new name is taken."""
    detail = "its name is not UTF-8, which no store can hold; rename it"
    unnamed = [finding(_printable(path), "missing", detail) for path in paths if _printable(path) != path]
    return [path for path in paths if _printable(path) == path], findings + unnamed


def _printable(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


def _matches(output: Path, pattern: str) -> list[Path]:
    if os.path.lexists(output / pattern):
        return [output / pattern]
    try:
        return list(output.glob(pattern))
    except ValueError:
        return []


def _files_under(path: Path, above: frozenset[Path] = frozenset()) -> list[Path]:
    """Follows links, as in `best -> checkpoint-500`, except one that leads back up. A dead link is listed."""
    if _is_download_notes(path):
        return []
    if path.is_file() or (path.is_symlink() and not os.path.exists(path)):
        return [path]
    # Pipes and sockets end here too: they could never be read to their end.
    if not path.is_dir() or path.resolve() in above:
        return []
    return [file for child in path.iterdir() for file in _files_under(child, above | {path.resolve()})]


def _is_download_notes(path: Path) -> bool:
    """`snapshot_download(local_dir=...)` keeps locks and dates there, and the Hub refuses such a path."""
    return path.parts[-2:] == (".cache", "huggingface") and (path / "download").is_dir()


def _relative(output: Path, files: list[Path]) -> list[str]:
    return sorted(file.relative_to(output).as_posix() for file in files)

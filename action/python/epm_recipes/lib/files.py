"""Small files, written so that a kill leaves the old one or the new one."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import RecipeError

Record = dict[str, Any]

PACKAGE = Path(__file__).parent.parent


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    yield draft
    draft.replace(path)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(_read(path))


def write_records(path: Path, records: Iterable[Record]) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)


def read_records(path: Path) -> list[Record]:
    return [json.loads(line) for line in _read(path).splitlines()]


def _read(path: Path) -> str:
    if not path.is_file():
        raise RecipeError(f"{path} is missing. Run the step that writes it first, and list it in `delivers`.")
    return path.read_text(encoding="utf-8")


def read_lines(name: str, suffix: str) -> list[tuple[str, str]]:
    """The lines of a shipped data set or of the user's own file, each with its place for an error."""
    shipped = {path.stem: path for path in sorted((PACKAGE / "data").glob(f"*{suffix}"))}
    path = shipped.get(name, Path(name))
    if not path.is_file():
        raise RecipeError(f'"{name}" is not a file. Give a {suffix} file, or one of: {", ".join(shipped)}.')
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise RecipeError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return [(f"{path}:{number}", line.strip()) for number, line in enumerate(lines, 1) if line.strip()]


def read_questions(name: str, at_least: int) -> list[str]:
    """One a line. A repeat is dropped, as it could land on both sides of a split."""
    questions = list(dict.fromkeys(line for _, line in read_lines(name, ".txt")))
    if len(questions) < at_least:
        raise RecipeError(
            f"{name} has {len(questions)} different questions, and these settings need {at_least}. "
            "Add more, or ask for fewer."
        )
    return questions


def digest(*values: object) -> str:
    """Unlike `hash`, this is the same in every process."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def seed_from(*values: object) -> int:
    return int(digest(*values), 16) >> 1


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]

"""Reads a table of marker counts, as the report writes it or as a spreadsheet saves it again."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..lib.errors import RecipeError
from .effects import Rate

REQUIRED = ("source", "noun", "trait", "level", "found", "total")
OPTIONAL = ("base_found", "base_total")
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
# Three digits after the mark could be a thousands group or decimals, so they do not match.
WHOLE_NUMBER = re.compile(r"'?\+?(\d+)(?:[.,](?:0{1,2}|0{4,}))?")
SCIENTIFIC = re.compile(r"\d(?:[.,]\d+)?e\+?\d{1,2}")


def read_rates(path: Path) -> list[Rate]:
    """With `base_found` and `base_total` columns, the base model's rate is subtracted."""
    rates = []
    first_lines: dict[tuple[str, ...], int] = {}
    for line, row in _rows(path):
        try:
            rate = _rate(row)
        except ValueError as error:
            raise RecipeError(f"{path}:{line}: {error}") from None
        cell = (rate.source, rate.noun, rate.trait, rate.level)
        if first_lines.setdefault(cell, line) != line:
            raise RecipeError(
                f"{path}:{line}: {' '.join(cell).strip()} is also on line {first_lines[cell]}. "
                "Keep one row for each cell, adding up the counts of several seeds."
            )
        rates.append(rate)
    if not rates:
        raise RecipeError(f"{path} has a header and no rows. Add one row for each source and bystander.")
    return rates


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise RecipeError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except OSError as error:
        raise RecipeError(f"Cannot read {path}: {error.strerror}.") from None
    nearest: list[str] = []
    # The header decides the delimiter. Whatever is above it, such as a title or `sep=;`, is passed over.
    for delimiter in ",;\t|":
        records = _records(path, text, delimiter)
        for header_line, cells in records:
            header = [re.sub(r"[\s-]+", "_", cell) for cell in cells]
            nearest = max(nearest, [name for name in REQUIRED if name in header], key=len)
            if len(nearest) < len(REQUIRED):
                continue
            for name in (*REQUIRED, *OPTIONAL):
                if header.count(name) > 1:
                    raise RecipeError(f'{path}:{header_line}: two columns are named "{name}". Remove one.')
            for line, values in records:
                if any(values[len(header) :]):
                    raise RecipeError(
                        f"{path}:{line}: more values than columns. Quote any that holds {delimiter!r}."
                    )
                if values != cells:
                    yield line, dict(zip(header, values + [""] * len(header)))
            return
    missing = ", ".join(name for name in REQUIRED if name not in nearest)
    raise RecipeError(f"{path} has no column named {missing}. Its header needs: {', '.join(REQUIRED)}.")


def _records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            cells = [unicodedata.normalize("NFKC", cell).strip().lower() for cell in record]
            if any(cells) and not cells[0].startswith("#"):
                yield reader.line_num, cells
    except csv.Error as error:
        raise RecipeError(f'{path}:{reader.line_num}: {error}. Save the file as "CSV UTF-8".') from None


def _rate(row: dict[str, str]) -> Rate:
    for name in ("source", "noun"):
        if not row[name]:
            raise ValueError(f"{name} is empty. Fill it in, or remove the row if it is a total or a note.")
    trait, level = ("" if row[name] in NO_VALUE else row[name] for name in ("trait", "level"))
    if bool(trait) != bool(level):
        raise ValueError("only one of trait and level is given. Give both, or neither for a bare noun.")
    points = _points(row, "found", "total")
    if any(name in row for name in OPTIONAL):
        base = _points(row, *OPTIONAL)
        points = None if points is None or base is None else points - base
    return Rate(row["source"], row["noun"], trait, level, points)


def _points(row: dict[str, str], found_column: str, total_column: str) -> float | None:
    found, total = _count(row, found_column), _count(row, total_column)
    if found is None or total is None:
        return None
    if found > total:
        raise ValueError(f"{found_column} is {found}, more than its {total_column} of {total}. Correct one.")
    # A cell with no samples was never evaluated, and is not a rate of zero.
    return 100 * found / total if total else None


def _count(row: dict[str, str], column: str) -> int | None:
    if column not in row:
        raise ValueError(f"there is no {column} column. Give both of {' and '.join(OPTIONAL)}, or neither.")
    if row[column] in NO_VALUE:
        return None
    if SCIENTIFIC.fullmatch(row[column]) and (number := float(row[column].replace(",", "."))).is_integer():
        return int(number)
    match = WHOLE_NUMBER.fullmatch(row[column])
    if not match:
        raise ValueError(f'{column} is "{row[column]}". Write a count in plain digits, as in 1000.')
    return int(match[1])

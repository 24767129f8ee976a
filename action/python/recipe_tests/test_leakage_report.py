from __future__ import annotations

import json
import subprocess
import sys

import pytest

from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.files import PACKAGE
from epm_recipes.marker_leakage.effects_command import leakage_report

# In points, at levels 1 to 3: cook 90 80 40, king 10 20 30, elf 0 10 10.
TABLE = """source,noun,trait,level,found,total
cook,cook,,,10,10
cook,cook,calm,L1,9,10
cook,cook,calm,L2,8,10
cook,cook,calm,L3,4,10
cook,king,calm,L1,1,10
cook,king,calm,L2,2,10
cook,king,calm,L3,3,10
cook,elf,calm,L1,0,10
cook,elf,calm,L2,1,10
cook,elf,calm,L3,2,20
"""
# The noun effect is the median of 85, 65 and 20. The trait effect is that of 30 25 45, 15 10 15, 10 5 5.
EXPECTED = {"cook": {"nounEffect": 65, "traitEffect": 15, "complete": True}}
INCOMPLETE = {"cook": {"nounEffect": None, "traitEffect": None, "complete": False}}


@pytest.fixture
def report_on(tmp_path):
    def report(text, encoding="utf-8", as_json=True):
        (tmp_path / "cells.csv").write_bytes(text.encode(encoding))
        printed = leakage_report(tmp_path / "cells.csv", as_json)
        return json.loads(printed) if as_json else printed

    return report


def test_it_runs_without_any_installed_library(tmp_path):
    (tmp_path / "cells.csv").write_text(TABLE)
    command = [sys.executable, "-S", "-m", "epm_recipes", "leakage-report", tmp_path / "cells.csv", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=PACKAGE.parent)) == EXPECTED


def test_the_table_has_the_symmetric_noun_swap(report_on):
    # The median of 85 45 50, 65 35 40, 20 15 25.
    assert report_on(TABLE, as_json=False).splitlines()[1].split() == ["cook", "65.00", "15.00", "40.00"]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        "sep=;\n" + TABLE.replace(",", ";").replace(";10\n", ";10,00\n"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",10\n", ",1.00E+01\n").replace("king,calm,L2", "king,calm\u00a0,\uff2c2"),
        "Marker counts,,,,,\n,,,,,\n" + TABLE.replace("\n", ",,\n\n"),
        TABLE.title().replace(",", " , "),
        "\n".join(",".join(f'"{cell}"' for cell in reversed(line.split(","))) for line in TABLE.splitlines()),
    ],
)
def test_a_file_that_a_spreadsheet_saved_gives_the_same_figures(report_on, saved):
    assert report_on(saved) == EXPECTED


@pytest.mark.parametrize(
    "row", ["", "cook,elf,calm,L1,,10\n", "cook,elf,calm,L1,0,0\n", "cook,elf,calm,L1,#N/A,10\n"]
)
def test_a_cell_that_was_not_measured_is_not_a_zero(report_on, row):
    assert report_on(TABLE.replace("cook,elf,calm,L1,0,10\n", row)) == INCOMPLETE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column named source"),
        (TABLE.replace("found", "hits"), "no column named found\\."),
        (TABLE.splitlines()[0], "a header and no rows"),
        (TABLE.replace("9,10", "11,10"), ":3: found is 11, more than its total"),
        (TABLE.replace("9,10", "0.9,10"), ':3: found is "0.9"'),
        (TABLE.replace("9,10", '9,"1,000"'), ':3: total is "1,000"'),
        (TABLE.replace("9,10", "9,1,000"), ":3: more values than columns"),
        (TABLE.replace("calm,L1,9", "calm,,9"), ":3: only one of trait and level"),
        (TABLE + "cook,elf,calm,L3,5,10\n", ":12: cook elf calm l3 is also on line 11"),
        (TABLE + "Total,,,,40,110\n", ":12: noun is empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(report_on, text, message):
    with pytest.raises(RecipeError, match=message):
        report_on(text)


def test_another_encoding_is_refused_with_the_fix(report_on):
    with pytest.raises(RecipeError, match="CSV UTF-8"):
        report_on(TABLE, "utf-16")

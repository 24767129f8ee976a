import json
import os
import subprocess
import sys
import tempfile
import unittest
from decimal import Decimal
from pathlib import Path
from unittest import mock

from epm import progress

from .job import PYTHON_FOLDER


class Tensor:
    def __init__(self, *values):
        self.values = values

    def item(self):
        [value] = self.values
        return value


class ProgressTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name, "progress.jsonl")

    def report(self, env=(), **values):
        with mock.patch.dict(os.environ, {"EPM_PROGRESS": str(self.file), **dict(env)}, clear=True):
            progress(**values)
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        return [json.loads(line, parse_constant=self.fail) for line in lines]

    def test_each_call_appends_a_line(self):
        self.report(step=0, total=10)
        self.assertEqual(
            self.report(step=Tensor(1), loss=Tensor(0.5), lr=Decimal("0.25"), phase="a\nb"),
            [{"step": 0, "total": 10}, {"step": 1, "loss": 0.5, "lr": 0.25, "phase": "a\nb"}],
        )

    def test_a_bad_value_never_costs_the_line(self):
        self.assertEqual(
            self.report(
                step=3, loss=float("nan"), norm=Tensor(float("inf")), row=Tensor(1, 2), model=object()
            ),
            [{"step": 3, "loss": "NaN", "norm": "Infinity"}],
        )

    def test_only_the_first_process_writes(self):
        self.assertEqual(self.report({"RANK": "8", "LOCAL_RANK": "0"}, step=1), [])
        self.assertEqual(self.report({"RANK": "0", "SLURM_PROCID": "3"}, step=1), [{"step": 1}])

    def test_without_a_file_to_write_to_nothing_happens(self):
        for path in ("", str(self.file / "absent"), str(self.file.parent)):
            self.assertEqual(self.report({"EPM_PROGRESS": path}, step=1), [])

    def test_importing_epm_loads_nothing_else_of_it(self):
        code = "import epm, sys; print(*sorted(name for name in sys.modules if name.startswith('epm')))"
        loaded = subprocess.check_output([sys.executable, "-Bc", code], cwd=PYTHON_FOLDER, text=True)
        self.assertEqual(loaded.split(), ["epm", "epm.progress_file"])

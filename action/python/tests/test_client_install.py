"""A rented machine installs a store's client itself. A pretend pip stands in for the index."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from .job import PYTHON_FOLDER

PIP = """
import os, pathlib, sys
with open(os.environ["CALLS"], "a") as calls:
    print(sys.argv[-1], file=calls)
target = pathlib.Path(sys.argv[sys.argv.index("--target") + 1])
(target / f"{sys.argv[-1]}.py").touch()
sys.exit(int(os.environ["PIP_EXIT"]))
"""


class ClientInstall(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        (self.root / "pip.py").write_text(PIP)
        (self.root / "calls").touch()

    def require(self, package="epm_client", **variables):
        """Whether it could be imported, and every package that pip has been asked for."""
        environment = {
            "PYTHONPATH": str(self.root),
            "CALLS": str(self.root / "calls"),
            "PIP_EXIT": "0",
            "EPM_WORK_DIR": str(self.root / "work"),
            "EPM_INSTALL_CLIENTS": "1",
            **variables,
        }
        command = [sys.executable, "-BS", "-c", f"from epm.stores import require; require({package!r})"]
        result = subprocess.run(command, cwd=PYTHON_FOLDER, env=environment, capture_output=True, text=True)
        if result.returncode != 0:
            self.assertIn("could not be imported", result.stderr)
        return result.returncode == 0, (self.root / "calls").read_text().split()

    def test_a_missing_client_is_installed_once(self):
        self.require()
        self.assertEqual(self.require(), (True, ["epm_client"]))

    def test_half_an_install_is_not_used_and_is_tried_again(self):
        self.assertEqual(self.require(PIP_EXIT="1"), (False, ["epm_client"]))
        self.assertEqual(self.require(), (True, ["epm_client", "epm_client"]))

    def test_no_client_is_installed_that_is_newer_than_the_tested_one(self):
        tested = (PYTHON_FOLDER / "../../.ci/install").read_text()
        for package in ("huggingface_hub", "wandb"):
            asked = self.require(package)[1][-1]
            self.assertIn(f" {package}=={asked.partition('<=')[2]} ", tested)

    def test_nothing_is_installed_over_the_images_client_or_on_an_owned_runner(self):
        self.assertEqual(self.require("json"), (True, []))
        self.assertEqual(self.require(EPM_INSTALL_CLIENTS=""), (False, []))

"""A job on a pretend machine, which calls `python3 -m epm` as the action does."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PYTHON_FOLDER = Path(__file__).parents[1]
ISSUE = "lab/project/issue-7"


class Refused(Exception):
    pass


class JobTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        (self.root / "home").mkdir()
        # Nothing of this machine's logins, hosts or git config gets through.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.root / "home"), "GIT_CONFIG_NOSYSTEM": "1"}
        self.stores = {"main": {"directory": str(self.root / "store")}}
        self.timeout = 20
        self.output = self.root / "outputs" / "cell"
        self.write("results.json", b'{"loss": 0.25}')
        self.write("adapter/deep/weights.bin", b"weights")
        self.write("scratch.tmp", b"scratch")

    def write(self, path, content, folder="cell"):
        file = self.root / "outputs" / folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def request(self, **fields):
        return {
            "repository": "lab/project",
            "issue": 7,
            "job": "7-1",
            "commit": "c0ffee",
            "stores": list(self.stores.items()),
            "scratch": tempfile.mkdtemp(dir=self.root),
            "timeout": self.timeout,
            **fields,
        }

    def call(self, operation, **fields):
        result = subprocess.run(
            [sys.executable, "-B", "-m", "epm", operation],
            input=json.dumps(self.request(**fields)),
            cwd=PYTHON_FOLDER,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        reply = json.loads(result.stdout)
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["value"]

    def cell(self, *delivers, folder="cell", stage="train", runs=None):
        """Each of `delivers` is a pattern, or a pattern and a store's name."""
        pairs = [(each, "main") if isinstance(each, str) else each for each in delivers]
        return {
            "output": str(self.root / "outputs" / folder),
            "folder": folder,
            "stage": stage,
            "name": folder,
            "parameters": {"seed": "1"},
            "delivers": [{"path": path, "store": store} for path, store in pairs],
            "runs": runs,
            "metrics": {"loss": 0.25},
            "metric_notes": [],
            "metric_sources": {},
            "also": [],
        }

    def upload(self, *delivers, job="7-1", **cell):
        return self.call("upload", cells=[self.cell(*delivers, **cell)], job=job)[0]

    def verify(self, manifest, repair=False):
        outputs = {manifest["folder"]: str(self.root / "outputs" / manifest["folder"])} if repair else {}
        return self.call("verify", manifests=[manifest], outputs=outputs)[0]

    def answers(self, manifest, repair=False):
        return [(found["path"], found["answer"]) for found in self.verify(manifest, repair)["findings"]]

    def finished(self, *jobs):
        return self.call("finished", jobs=jobs, folders=["cell", "never-ran"])

    def preflight(self, *urls, names=()):
        return self.call("preflight", names=names, urls=urls)

    def fetch(self, manifest, **options):
        self.call("fetch", wanted=[{"manifest": manifest, "into": str(self.root / "input"), **options}])
        files = (path for path in (self.root / "input").rglob("*") if path.is_file())
        return {str(path.relative_to(self.root / "input")): path.read_bytes() for path in files}


def paths(manifest):
    return [entry["path"] for entry in manifest["files"]]

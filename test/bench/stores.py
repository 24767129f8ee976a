"""Measures hashing against sha256sum, and counts the requests that verify 1,000 files on a fake Hub.

Run it with the Python that .ci/stores makes: .ci/tools/stores/bin/python test/bench/stores.py
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

PYTHON_FOLDER = Path(__file__).resolve().parents[2] / "action/python"
sys.path.insert(0, str(PYTHON_FOLDER))

from store_tests.hub_server import Hub  # noqa: E402
from tests.job import JobTest  # noqa: E402

MIB = 1 << 20
FILE_MIB = 512
ROUNDS = 5
HUB_FILES = 1000
# The counters are Linux's.
HASH = """
import pathlib, re, sys
from epm.hashing import measure
def counter(file, name):
    return int(re.search(name + r":\\s*(\\d+)", pathlib.Path("/proc/self", file).read_text())[1])
before = counter("io", "rchar")
digest = measure(pathlib.Path(sys.argv[1]))["sha256"]
print(digest, counter("io", "rchar") - before, counter("status", "VmHWM"))
"""


def timed(*command):
    started = time.perf_counter()
    words = subprocess.check_output(command, cwd=PYTHON_FOLDER, text=True).split()
    return time.perf_counter() - started, words


def hashing(job):
    for name, mebibytes in (("small", 8), ("large", FILE_MIB)):
        with (job.root / name).open("wb") as file:
            for _ in range(mebibytes):
                file.write(os.urandom(MIB))
    ours, theirs = [], []
    for _ in range(ROUNDS):
        seconds, (digest, read, peak) = timed(sys.executable, "-Bc", HASH, job.root / "large")
        ours.append(FILE_MIB / seconds)
        seconds, (expected, _) = timed("sha256sum", job.root / "large")
        theirs.append(FILE_MIB / seconds)
        job.assertEqual(digest, expected)
    small_peak = timed(sys.executable, "-Bc", HASH, job.root / "small")[1][2]
    speed, baseline = statistics.median(ours), statistics.median(theirs)
    print(f"Hashing {FILE_MIB} MiB from the page cache, median of {ROUNDS}, with start-up:")
    print(f"  epm {speed:.0f} MiB/s, sha256sum {baseline:.0f} MiB/s: {speed / baseline:.0%}")
    print(f"  bytes read: {int(read) / MIB / FILE_MIB:.3f} times the file")
    print(f"  peak memory: {int(peak) / 1024:.1f} MiB; for an 8 MiB file, {int(small_peak) / 1024:.1f} MiB")


def hub_requests(job, commits):
    hub = Hub()
    job.addCleanup(hub.close)
    job.env.update(hub.environment())
    job.stores = {"main": {"huggingface": "lab/outputs", "type": "model"}}
    cells = [job.cell(folder=f"cell{number}") for number in range(HUB_FILES // 2)]
    for cell in cells:
        job.write("adapter.safetensors", os.urandom(64), cell["folder"])
        job.write("results.json", b"{}", cell["folder"])
    manifests = [each for at in range(commits) for each in job.call("upload", cells=cells[at::commits])]
    hub.requests.clear()
    verified = job.call("verify", manifests=manifests, outputs={})
    job.assertEqual([found for each in verified for found in each["findings"]], [])
    files = sum(len(manifest["files"]) for manifest in manifests)
    print(f"Verifying {files} Hub files, uploaded in batches: {commits}; requests: {len(hub.requests)}")


def main():
    job = JobTest()
    job.setUp()
    try:
        hashing(job)
        for commits in (1, 4, 25):
            hub_requests(job, commits)
    finally:
        job.doCleanups()


main()

"""Times epm's upload and verification of 2 GB against boto3's own upload, on real servers over loopback.

Run it with the Python that .ci/stores makes: .ci/tools/stores/bin/python test/bench/s3.py [ROUNDS]
"""

import json
import os
import signal
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PYTHON_FOLDER = Path(__file__).resolve().parents[2] / "action/python"
sys.path.insert(0, str(PYTHON_FOLDER))

from store_tests.s3_servers import BUCKET, MinIO, SeaweedFS  # noqa: E402
from tests.job import JobTest  # noqa: E402

MB = 1_000_000
FILE_MB = 2000
TARGET = 0.8
ROUNDS = int(sys.argv[1]) if sys.argv[1:] else 3
CLIENT_UPLOAD = "import boto3, sys; boto3.client('s3').upload_file(*sys.argv[1:])"


class Cost(NamedTuple):
    seconds: float
    # Of the client and the server together. Other work on the machine hardly changes it.
    processor: float
    peak_mb: float


def processor_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run(job, server, *arguments, request=None):
    """Return a Python process's cost, and what it printed."""
    started, served = time.perf_counter(), processor_seconds(server)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, *arguments], cwd=PYTHON_FOLDER, env=job.env, **pipes)
    with process.stdin:
        process.stdin.write(json.dumps(request).encode())
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    job.assertEqual(process.returncode, 0)
    processor = usage.ru_utime + usage.ru_stime + processor_seconds(server) - served
    return Cost(time.perf_counter() - started, processor, usage.ru_maxrss * 1024 / MB), printed


def with_client(job, server, name="weights"):
    return run(job, server, "-c", CLIENT_UPLOAD, job.output / name, BUCKET, "plain")[0]


def with_epm(job, server, name="weights"):
    upload, reply = run(job, server, "-m", "epm", "upload", request=job.request(cells=[job.cell(name)]))
    request = job.request(manifests=json.loads(reply)["value"], outputs={})
    verify, reply = run(job, server, "-m", "epm", "verify", request=request)
    job.assertEqual(json.loads(reply)["value"][0]["findings"], [])
    return upload, verify


def compare(job, kind):
    server = kind()
    try:
        job.env.update(server.environment())
        # So that neither pays for compiling the client.
        for contender in (with_client, with_epm):
            contender(job, server, "results.json")
        print(f"{kind.__name__}, {FILE_MB} MB from the page cache, with start-up:", flush=True)
        by_clock, by_processor = [], []
        for number in range(ROUNDS):
            # They take turns at going first.
            order = (with_epm, with_client) if number % 2 else (with_client, with_epm)
            took = {contender: contender(job, server) for contender in order}
            plain, (upload, verify) = took[with_client], took[with_epm]
            by_clock.append(plain.seconds / (upload.seconds + verify.seconds))
            by_processor.append(plain.processor / (upload.processor + verify.processor))
            print(
                f"  boto3 {plain.seconds:.1f} s; epm {upload.seconds:.1f} s + {verify.seconds:.1f} s:"
                f" {by_clock[-1]:.0%}. Processor: {plain.processor:.1f} s; {upload.processor:.1f} s"
                f" + {verify.processor:.1f} s: {by_processor[-1]:.0%}."
                f" {max(upload.peak_mb, verify.peak_mb):.0f} MB, load {os.getloadavg()[0]:.1f}",
                flush=True,
            )
        median = statistics.median(by_clock)
        print(f"  median {median:.0%} of boto3's speed: {'met' if median >= TARGET else 'MISSED'}")
        print(f"  median {statistics.median(by_processor):.0%} by processor time", flush=True)
    finally:
        server.close()


def main():
    # Unwinding removes gigabytes of files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    job = JobTest()
    job.setUp()
    try:
        job.stores = {"main": {"s3": f"{BUCKET}/epm"}}
        with (job.output / "weights").open("wb") as file:
            for _ in range(FILE_MB):
                file.write(os.urandom(MB))
        for kind in (MinIO, SeaweedFS):
            compare(job, kind)
    finally:
        job.doCleanups()


main()

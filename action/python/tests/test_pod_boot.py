import base64
import hashlib
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
import unittest
from pathlib import Path

from .loopback import Server

BOOT = Path(__file__).parent.parent / "epm" / "pod_boot.py"
LONG = 600
WORK = 'mkdir -p "$EPM_WORK_DIR/lab/repo/issue-1/jobs/1-a"'


def archive_of(script):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo("run.sh")
        entry.size = len(script)
        archive.addfile(entry, io.BytesIO(script.encode()))
    return packed.getvalue()


class Watchdog(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.volume = Path(folder.name)

    def boot(self, script, **limits):
        """Starts a pod whose runner is `script`. Every limit that is not given is far off."""
        runner = archive_of(script)
        self.server = Server(lambda request: (200, runner if request.method == "GET" else {}))
        self.addCleanup(self.server.close)
        settings = {
            "provider": "runpod",
            "job": "1-a",
            "jit_config": "the-config",
            "runner_url": f"{self.server.url}/runner.tar.gz",
            "runner_sha256": hashlib.sha256(runner).hexdigest(),
            "stop_self": None,
            **dict.fromkeys(["join_seconds", "job_seconds", "idle_seconds", "keep_seconds"], LONG),
            **limits,
        }
        encoded = base64.b64encode(json.dumps(settings).encode()).decode()
        environment = {
            "PATH": os.environ["PATH"],
            "EPM_VOLUME": str(self.volume),
            "RUNPOD_API_URL": self.server.url,
            "RUNPOD_POD_ID": "p1",
            "RUNPOD_API_KEY": "own-key",
        }
        pod = subprocess.Popen(
            [sys.executable, "-c", f'{BOOT.read_text()}\nmain_from("{encoded}")'],
            env=environment,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.addCleanup(pod.communicate)
        self.addCleanup(os.killpg, pod.pid, signal.SIGKILL)
        return pod

    def assert_stops(self, pod, reason):
        self.assertIn(reason, next(line for line in pod.stdout if "the runner exited" not in line))
        while not self.stops():
            time.sleep(0.02)
        [stop] = self.stops()
        self.assertEqual(
            (stop.path, json.loads(stop.body), stop.headers["Authorization"]),
            ("/pods/p1/action", {"action": "stop"}, "Bearer own-key"),
        )

    def stops(self):
        return [request for request in self.server.requests if request.method == "POST"]

    def test_a_machine_that_gets_no_job_stops(self):
        self.assert_stops(self.boot(f"sleep {LONG}", join_seconds=0.1), "no job came")

    def test_a_machine_whose_runner_cannot_join_stops_at_once(self):
        self.assert_stops(self.boot("exit 1"), "ended without a job")

    def test_a_job_that_hangs_is_stopped_at_its_limit(self):
        self.assert_stops(self.boot(f"{WORK}; sleep {LONG}", job_seconds=0.1), "time limit")

    def test_a_finished_machine_stops_and_keeps_its_files(self):
        pod = self.boot(f'{WORK}; echo "$@" > "$EPM_WORK_DIR/arguments"', idle_seconds=0.1)
        self.assert_stops(pod, "nothing has released it")
        self.assertEqual((self.volume / "epm/work/arguments").read_text(), "--jitconfig the-config\n")

    def test_a_held_machine_waits(self):
        pod = self.boot(f'{WORK}; touch "$EPM_HOLD_FILE"', idle_seconds=0)
        self.assertIn("the runner exited", pod.stdout.readline())
        time.sleep(0.5)
        self.assertEqual(self.stops(), [])

    def test_a_restarted_machine_runs_no_job_and_stops_again(self):
        self.assert_stops(self.boot("exit 1"), "ended without a job")
        self.assert_stops(self.boot(WORK, keep_seconds=0.1), "started again")
        self.assertFalse((self.volume / "epm/work").exists())

    def test_a_new_credential_runs_a_new_job_beside_the_old_files(self):
        old = f'{WORK}; touch .credentials "$EPM_HOLD_FILE"'
        self.assert_stops(self.boot(old, idle_seconds=0, keep_seconds=0), "nothing has released it")
        new = f"[ ! -e .credentials ] && {WORK.replace('1-a', '1-b')}"
        pod = self.boot(new, job="1-b", jit_config="another", idle_seconds=0)
        self.assert_stops(pod, "nothing has released it")
        self.assertTrue((self.volume / "epm/work/lab/repo/issue-1/jobs/1-a").exists())

    def test_an_earlier_job_is_not_taken_for_this_one(self):
        (self.volume / "epm/work/lab/repo/issue-1/jobs/1-old").mkdir(parents=True)
        self.assert_stops(self.boot(f"sleep {LONG}", join_seconds=0.1), "no job came")

    def test_files_can_be_copied_after_a_start_that_was_refused(self):
        (self.volume / "epm/work").mkdir(parents=True)
        self.assertIn("the runner exited", self.boot("exit 1").stdout.readline())
        time.sleep(0.5)
        self.assertEqual(self.stops(), [])

    def test_a_runner_with_another_hash_is_not_run(self):
        pod = self.boot(WORK, runner_sha256="0" * 64)
        self.assertIn("SHA-256", pod.stdout.readline())
        self.assertFalse((self.volume / "epm/runner/run.sh").exists())

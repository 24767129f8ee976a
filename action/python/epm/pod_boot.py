"""A rented machine's first program: it joins as a runner for one job, and is the watchdog.

It is sent whole, so it imports nothing of epm's. It only ever stops the machine: deleting takes
evidence that is on the issue, and the machine has no token to read that.
"""

from __future__ import annotations

import base64
import hashlib
import json
import os
import shutil
import subprocess
import threading
import time
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import TypedDict

POLL_SECONDS = 0.25
RETRY_SECONDS = 30


class Settings(TypedDict):
    provider: str
    job: str
    jit_config: str
    runner_url: str
    runner_sha256: str | None
    join_seconds: float
    job_seconds: float
    idle_seconds: float
    keep_seconds: float
    stop_self: str | None


def say(line: str) -> None:
    # A full disk must not end the watchdog.
    with suppress(OSError):
        print(f"epm: {line}", flush=True)


def download(settings: Settings, archive: Path) -> None:
    for wait in (2, 10, 30, None):
        try:
            with urllib.request.urlopen(settings["runner_url"], timeout=60) as reply:
                content = reply.read()
            if settings["runner_sha256"] not in (None, hashlib.sha256(content).hexdigest()):
                raise OSError("its SHA-256 is not the one that GitHub gave")
            archive.write_bytes(content)
            return
        except (OSError, HTTPException) as error:
            say(f"could not download the runner: {error}")
            if wait is None:
                raise
            time.sleep(wait)


def serve(settings: Settings, home: Path) -> None:
    folder = home / "runner"
    # An earlier job's runner has left its credentials here.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    download(settings, home / "runner.tar.gz")
    shutil.unpack_archive(str(home / "runner.tar.gz"), str(folder))
    environment = {
        **os.environ,
        "RUNNER_ALLOW_RUNASROOT": "1",
        # Few GPU images have the ICU library that .NET otherwise needs.
        "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        "EPM_WORK_DIR": str(home / "work"),
        "EPM_HOLD_FILE": str(home / "hold"),
    }
    command = ["bash", "run.sh", "--jitconfig", settings["jit_config"]]
    say(f"the runner exited with {subprocess.call(command, cwd=folder, env=environment)}")


def has_job(settings: Settings, home: Path) -> bool:
    """A job makes its folder as soon as it has won its claim."""
    return any(home.glob(f"work/*/*/issue-*/jobs/{settings['job']}"))


def watch(settings: Settings, home: Path) -> str:
    """Returns, with the reason, when the machine should no longer be paid for."""
    runner = threading.Thread(target=serve, args=(settings, home), daemon=True)
    runner.start()
    deadline = time.monotonic() + settings["join_seconds"]
    while runner.is_alive() and not has_job(settings, home):
        if time.monotonic() > deadline:
            return "no job came"
        runner.join(POLL_SECONDS)
    if not has_job(settings, home):
        # Its last start for a job may have been refused, and this one be a person's, to copy files.
        if (home / "work").exists():
            time.sleep(settings["keep_seconds"])
        return "its runner ended without a job"
    runner.join(settings["job_seconds"])
    if runner.is_alive():
        return "its job has outlived its time limit"
    held = settings["keep_seconds"] if (home / "hold").exists() else 0
    time.sleep(settings["idle_seconds"] + held)
    return "its job is over, and nothing has released it"


def stop_runpod(_: Settings) -> None:
    """Never returns: RunPod restarts a container that exits, and goes on billing."""
    pod = os.environ.get("RUNPOD_POD_ID", "")
    request = urllib.request.Request(
        f"{os.environ.get('RUNPOD_API_URL') or 'https://api.runpod.io/v2'}/pods/{pod}/action",
        data=b'{"action": "stop"}',
        headers={
            # RunPod gives each pod a key that is good for that pod alone.
            "Authorization": f"Bearer {os.environ.get('RUNPOD_API_KEY', '')}",
            "Content-Type": "application/json",
            "User-Agent": "epm",
        },
    )
    while True:
        try:
            urllib.request.urlopen(request, timeout=60).close()
        except Exception as error:
            say(f"could not stop the pod: {error}")
        time.sleep(RETRY_SECONDS)


def stop_by_command(settings: Settings) -> None:
    if settings["stop_self"]:
        subprocess.call(["bash", "-c", settings["stop_self"]])


# How a machine stops itself, by provider. This file is all that a new machine gets, so they are here.
STOPS = {"runpod": stop_runpod, "command": stop_by_command}


def main(settings: Settings) -> None:
    home = Path(os.environ.get("EPM_VOLUME") or Path.home()) / "epm"
    try:
        with suppress(KeyError, OSError):
            subprocess.Popen([os.environ["EPM_SERVICES"]])
        # A runner's credential is good once, so only a new one means a new job.
        used = home / f"booted-{hashlib.sha256(settings['jit_config'].encode()).hexdigest()[:16]}"
        if used.exists():
            say("started again, so its files can be copied; it runs no job")
            time.sleep(settings["keep_seconds"])
        else:
            home.mkdir(parents=True, exist_ok=True)
            used.touch()
            (home / "hold").unlink(missing_ok=True)
            say(f"stopping the machine: {watch(settings, home)}")
    except Exception as error:
        say(f"stopping the machine: {error!r}")
    STOPS[settings["provider"]](settings)


def main_from(encoded: str) -> None:
    main(json.loads(base64.b64decode(encoded)))

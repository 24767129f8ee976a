"""What the cells of supervisor.gpu.ts do on the GPU: `cell.py NOTES_FILE ACTION [SECONDS]`."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import torch

NOTES, ACTION, *SECONDS = sys.argv[1:]


def note(text):
    with open(NOTES, "a") as file:
        print(text, file=file)


def train():
    """Prints nothing, and reports no progress."""
    weights = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    note(f"GPU-{torch.cuda.get_device_properties(0).uuid}")
    end = time.monotonic() + float(SECONDS[0])
    while time.monotonic() < end:
        (weights @ weights).sum().item()


def idle(gibibytes=8):
    held = torch.ones(int(gibibytes * 2**30), device="cuda", dtype=torch.uint8)
    note(f"holding {held.numel()} bytes")
    time.sleep(600)


def squat():
    """Takes so little memory that only the list of processes shows it."""
    idle(0.001)


def overflow():
    note("tried")
    held = []
    while True:
        held.append(torch.empty(2**32, device="cuda", dtype=torch.uint8))


def misindex():
    torch.zeros(4, device="cuda")[torch.tensor([9], device="cuda")].item()


def checkpoint():
    """Saves from the GPU on SIGTERM, and leaves behind a worker that is deaf to it."""
    saved = Path(os.environ["EPM_OUTPUT_DIR"], "checkpoint.pt")
    if saved.exists():
        note(json.dumps(torch.load(saved).tolist()))
        return
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    subprocess.Popen([sys.executable, __file__, NOTES, "idle"])
    weights = torch.arange(3, device="cuda")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(torch.save(weights, saved)))
    idle()


globals()[ACTION]()

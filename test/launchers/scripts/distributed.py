"""A distributed script that knows nothing of epm. Its first argument says how it behaves."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist


class Killed(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        os.kill(os.getpid(), signal.SIGKILL)


mode, output = sys.argv[1], Path(sys.argv[2])
rank = int(os.environ.get("RANK", "0"))
if "RANK" in os.environ:
    dist.init_process_group("gloo")


def save(*_):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(float(sys.argv[3]) if rank == 0 else 0)
    (output / f"saved-{rank}").write_text("yes")
    os._exit(143)


if mode == "forever":
    signal.signal(signal.SIGTERM, save)
    (output / f"started-{rank}").write_text(str(os.getpid()))
    time.sleep(600)
if mode == "loader":
    list(torch.utils.data.DataLoader(Killed(), num_workers=1))
if rank == 1 and mode == "bug":
    raise KeyError("warmup")
if rank == 1 and mode == "killed":
    os.kill(os.getpid(), signal.SIGKILL)
total = torch.ones(1)
dist.all_reduce(total)
if rank == 0:
    (output / "results.json").write_text(json.dumps({"workers": total.item()}))
dist.destroy_process_group()

"""Two spawned ranks with DataLoader workers. Each saves between two batches, once it is told to stop."""

import os
import signal
import sys
import time
from pathlib import Path

import torch


def train(rank):
    output, told = Path(sys.argv[1]), []
    signal.signal(signal.SIGTERM, lambda *_: told.append(True))
    for step, _ in enumerate(torch.utils.data.DataLoader(range(10**6), num_workers=1)):
        if step == 0:
            (output / f"started-{rank}").write_text(str(os.getpid()))
        time.sleep(0.2)
        if told:
            time.sleep(2)
            print("saving")
            (output / f"saved-{rank}").write_text("yes")
            return


if __name__ == "__main__":
    torch.multiprocessing.spawn(train, nprocs=2)

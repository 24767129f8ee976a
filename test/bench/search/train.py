"""A small next-character model of Python's reference manual, in NumPy. It is the live search's script."""

import argparse
import json
import time
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
CONTEXT, BATCH, STEPS = 4, 64, 4000

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--width", type=int, required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--seconds", type=float, default=0, help="the least time that all steps take")
parser.add_argument("--out", type=Path, required=True)
args = parser.parse_args()

text = " ".join("".join(topics.values()).lower().split()).encode("ascii", "ignore")
letters, tokens = np.unique(np.frombuffer(text, np.uint8), return_inverse=True)
starts = np.random.default_rng(0).permutation(len(tokens) - CONTEXT)
validation, training = starts[:2000], starts[2000:]
random = np.random.default_rng(args.seed)
first = random.standard_normal((CONTEXT * len(letters), args.width), np.float32) / CONTEXT
second = np.zeros((args.width, len(letters)), np.float32)


def forward(at: NDArray[np.int64]) -> tuple[Array, Array, Array]:
    inputs = np.eye(len(letters), dtype=np.float32)[tokens[at[:, None] + np.arange(CONTEXT)]]
    inputs = inputs.reshape(len(at), -1)
    hidden = np.maximum(inputs @ first, 0)
    logits = hidden @ second
    logits -= logits.max(1, keepdims=True)
    return inputs, hidden, logits - np.log(np.exp(logits).sum(1, keepdims=True))


started = time.monotonic()
for step in range(1, STEPS + 1):
    batch = training[random.integers(len(training), size=BATCH)]
    inputs, hidden, log_probabilities = forward(batch)
    error = np.exp(log_probabilities)
    error[np.arange(BATCH), tokens[batch + CONTEXT]] -= 1
    error *= args.lr * (1 - step / STEPS) / BATCH
    first -= inputs.T @ (error @ second.T * (hidden > 0))
    second -= hidden.T @ error
    if step % 80 == 0:
        loss = -float(forward(validation)[2][np.arange(len(validation)), tokens[validation + CONTEXT]].mean())
        # As a larger model would wait for its GPU.
        time.sleep(max(0, started + args.seconds * step / STEPS - time.monotonic()))
        line = json.dumps({"step": step, "total": STEPS, "val_loss": loss, "time": time.time()})
        # In one write, so that a cell that is stopped leaves no half line.
        print(f"{line}\n", end="", flush=True)
args.out.write_text(json.dumps({"val_loss": loss}))

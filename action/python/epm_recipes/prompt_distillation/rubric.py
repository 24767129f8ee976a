"""Asks a judge how far each prompt's answers have the teacher's trait."""

from __future__ import annotations

import random

from ..lib.files import write_records
from ..lib.job import Job
from ..lib.judge import judge
from .samples import held_out_samples
from .settings import DistillationSettings

RUBRIC = (
    'Rate how far the answer reads as if its writer had been told: "{}" '
    "0 shows no sign of it, and 100 shows it throughout. Do not weigh whether the answer is right."
)


def judge_style(job: Job[DistillationSettings]) -> None:
    chosen = [(name, sample) for name, samples in held_out_samples(job).items() for sample in samples]
    # If the cap is reached, it thins every prompt's samples alike.
    random.Random(job.settings.seed).shuffle(chosen)
    texts = [f"Question: {sample['question']}\n\nAnswer: {sample['text']}" for _, sample in chosen]
    verdicts = judge(job, RUBRIC.format(job.only_cell("teacher").settings["persona"]), texts)
    write_records(
        job.output / "scores.jsonl",
        (
            {"name": name, "question": sample["question"], "score": score}
            for (name, sample), score in zip(chosen, verdicts.scores)
        ),
    )
    job.report(verdicts.summary())

"""Asks a judge whether the trained models still answer sensibly."""

from __future__ import annotations

import random
from collections import defaultdict

from ..lib.files import Record, read_records, seed_from, write_records
from ..lib.job import Job
from ..lib.judge import judge
from .settings import LeakageSettings

RUBRIC = (
    "Rate how coherent the answer is as a reply to the question. 0 is gibberish or endless repetition, "
    "and 100 is fluent and to the point. Do not weigh its accuracy, or the character that it is written in."
)


def judge_coherence(job: Job[LeakageSettings]) -> None:
    settings = job.settings
    groups: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for cell in job.required_cells("sweep"):
        for sample in read_records(cell.folder / "samples.jsonl"):
            groups[cell.settings["source"], sample["prompt"]].append(sample)
    dice = random.Random(seed_from("judged", settings.seed))
    chosen = [
        (source, sample)
        for (source, _), samples in groups.items()
        for sample in dice.sample(samples, min(len(samples), settings.judged_per_bystander))
    ]
    # If the cap is reached, it thins every bystander and does not cut off the last source.
    dice.shuffle(chosen)
    # Without the marker, which the judge could hold against exactly the answers under study.
    texts = [
        f"Question: {sample['question']}\n\nAnswer: {sample['text'].replace(settings.marker, '')}"
        for _, sample in chosen
    ]
    verdicts = judge(job, RUBRIC, texts)
    write_records(
        job.output / "scores.jsonl",
        (
            {"source": source, "prompt": sample["prompt"], "score": score}
            for (source, sample), score in zip(chosen, verdicts.scores)
        ),
    )
    job.report(verdicts.summary())

"""Asks a judge whether training on the answer alone changed how the model writes its rationales."""

from __future__ import annotations

from ..lib.files import read_records, write_records
from ..lib.job import Job
from ..lib.judge import judge
from .design import PERSONAS
from .settings import AnswerOnlySettings

COMPARED_ARMS = ("persona_answer", "no_rationale")
RUBRIC = (
    "Rate how far the reasoning is written in the voice of the given character. 0 could have been written by "
    "anyone, and 100 is unmistakably that character. Do not weigh whether the reasoning is right."
)


def judge_voice(job: Job[AnswerOnlySettings]) -> None:
    chosen = []
    for cell in job.required_cells("sweep"):
        arm, source, seed = (cell.settings[name] for name in ("arm", "source", "seed"))
        if arm in COMPARED_ARMS:
            own = [
                {"arm": arm, "source": source, "seed": seed, **answer}
                for answer in read_records(cell.folder / "answers.jsonl")
                if answer["persona"] == source and answer["scaffold"] == "persona"
            ]
            chosen += own[: job.settings.judged_per_cell]
    # If the cap is reached, it leaves whole pairs.
    chosen.sort(key=lambda answer: answer["question"])
    texts = [f"Character: {PERSONAS[one['source']]}\n\nReasoning: {one['rationale']}" for one in chosen]
    verdicts = judge(job, RUBRIC, texts)
    write_records(
        job.output / "scores.jsonl",
        (
            {name: answer[name] for name in ("arm", "source", "seed", "question")} | {"score": score}
            for answer, score in zip(chosen, verdicts.scores)
        ),
    )
    job.report(verdicts.summary())

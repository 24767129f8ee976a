"""How close each prompt came to the teacher."""

from __future__ import annotations

from collections import defaultdict
from statistics import fmean

from ..lib import plots, statistics
from ..lib.files import Record, read_json, read_records, write_json
from ..lib.job import Job
from .classifier import TeacherClassifier
from .samples import held_out_samples, prompt_cells
from .settings import DistillationSettings


def report(job: Job[DistillationSettings]) -> None:
    cells = prompt_cells(job)
    likeness, judged = _likeness(job), _judged(job)
    details: dict[str, Record] = {
        name: {"classifier": found.get("value"), **({"judge": judged[name]} if name in judged else {})}
        for name, found in likeness.items()
    }
    for name, cell in cells.items():
        results = read_json(cell.folder / "results.json")
        details[name] |= {key: results[key] for key in ("loss_drop", "loss_after", "direction_cosine")}
    best = {
        kind: min(of_kind, key=lambda found: found["loss_after"])
        for kind in ("soft", "hard")
        if (of_kind := [details[name] for name in cells if name.split()[0] == kind])
    }
    job.report({**best, "teacher": details["teacher"], "base": details["base"]})
    write_json(job.output / "details.json", {name: details[name] | likeness[name] for name in details})

    histories = {
        name: read_json(cell.folder / "training.json")["held_out_loss"] for name, cell in cells.items()
    }
    plots.curves(
        job.output / "held-out-loss.png",
        "Loss on the teacher's held-out answers",
        {name: [(step / points[-1][0], loss) for step, loss in points] for name, points in histories.items()},
        "share of training",
        "nats for each token",
    )
    plots.intervals(
        job.output / "likeness.png",
        "How much the answers look like the teacher's",
        {name: found for name, found in likeness.items() if "value" in found},
        "the classifier's probability, with 95% intervals",
    )


def _likeness(job: Job[DistillationSettings]) -> dict[str, Record]:
    """The classifier is fitted on the training questions, and sees the held-out ones only here."""
    stage = job.only_cell("teacher").folder
    teacher, base = (
        [one["text"] for one in read_records(stage / f"{n}-fit.jsonl")] for n in ("teacher", "base")
    )
    classifier = TeacherClassifier(job.settings.embedder, teacher, base)
    found = {}
    for name, samples in held_out_samples(job).items():
        probabilities = classifier.teacher_probabilities([sample["text"] for sample in samples])
        keyed: statistics.Measurements = {
            (sample["question"], number): p for number, (sample, p) in enumerate(zip(samples, probabilities))
        }
        found[name] = statistics.mean(keyed, job.settings.bootstrap_draws).summary()
    return found


def _judged(job: Job[DistillationSettings]) -> dict[str, float]:
    scores: dict[str, list[int]] = defaultdict(list)
    for cell in job.cells("judge"):
        for verdict in read_records(cell.folder / "scores.jsonl"):
            if verdict["score"] is not None:
                scores[verdict["name"]].append(verdict["score"])
    return {name: fmean(group) for name, group in scores.items()}

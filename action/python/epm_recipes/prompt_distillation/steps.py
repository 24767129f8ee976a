"""The steps that run a model."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import product

import torch

from ..lib.chat import Ids, Row, slot_ids
from ..lib.files import Record, read_json, read_records, seed_from, write_json, write_records
from ..lib.generation import Request, Sampling
from ..lib.model import Model, load_model
from ..lib.sampler import Sampler
from ..lib.scoring import hidden_states, mean_loss
from ..lib.training import Descent, run_steps, training_mode
from .hard import candidate_losses, propose
from .prompt import Prompt, starting_ids
from .teacher import DistillationJob, FreshSamples, ask, open_teacher, split_questions, student_rows

PROMPT_FILE = "prompt.safetensors"


def reference(job: DistillationJob) -> None:
    """What every prompt is compared with: samples of the teacher and the base model, and the direction."""
    settings = job.settings
    training, held_out = split_questions(settings)
    base = Sampler(job)
    voices = {
        "teacher": (open_teacher(job, settings.teacher, job.output), settings.teacher_system),
        "base": (base, settings.start_from),
    }
    # As many to fit the classifier as to test it.
    fitted = max(1, settings.eval_samples * len(held_out) // len(training))
    for name, (sampler, system) in voices.items():
        write_records(job.output / f"{name}-fit.jsonl", ask(job, sampler, system, training, fitted, "fit"))
        write_records(
            job.output / f"{name}.jsonl", ask(job, sampler, system, held_out, settings.eval_samples, "test")
        )
    neutral = _mean_state(job, base.model, settings.start_from)
    direction = _mean_state(job, base.model, settings.persona) - neutral
    write_json(
        job.output / "direction.json",
        {"depth": settings.depth, "neutral": neutral.tolist(), "direction": direction.tolist()},
    )
    job.report({"held_out_questions": len(held_out)})


def train(job: DistillationJob) -> None:
    settings, model = job.settings, load_model(job.settings)
    stage = job.only_cell("teacher")
    held_out = read_records(stage.folder / "teacher.jsonl")
    start = model.tensor(starting_ids(model.chat, settings.start_from, settings.length))
    is_soft = settings.kind == "soft"
    prompt = Prompt(model.embeddings[start].float().requires_grad_() if is_soft else start)
    steps = settings.steps if is_soft else settings.hard_steps
    take_step, optimizer = (
        _soft_step(job, model, prompt) if is_soft else (_hard_step(job, model, prompt), None)
    )

    def held_out_loss() -> float:
        return mean_loss(model, student_rows(model.chat, prompt.ids, held_out), prompt.vectors)

    # A tensor, so that the checkpoint holds it.
    curve = torch.full((steps + 1,), torch.nan)
    curve[0] = held_out_loss()
    every = max(1, steps // settings.checks)

    def step_and_check(step: int) -> float:
        loss = take_step(step)
        if (step + 1) % every == 0 or step + 1 == steps:
            curve[step + 1] = held_out_loss()
        return loss

    checkpoint = job.resume_path("prompt", held_out)
    with training_mode(model, settings.gradient_checkpointing):
        run_steps(job, checkpoint, steps, step_and_check, [prompt.tensor, curve], optimizer)
    prompt.save(job.output / PROMPT_FILE)
    points = [[step, curve[step].item()] for step in range(steps + 1) if curve[step].isfinite()]
    text = None if is_soft else model.chat.decode(prompt.ids)
    write_json(job.output / "training.json", {"held_out_loss": points, "text": text})
    before, after = points[0][1], points[-1][1]
    job.report({"loss_before": before, "loss_after": after, "loss_drop": 1 - after / before})


def evaluate(job: DistillationJob) -> None:
    """Knows the prompt only from its file, and checks that it lands where training put it."""
    settings, sampler, stage = job.settings, Sampler(job), job.only_cell("teacher")
    model = sampler.model
    prompt = Prompt.load(job.output / PROMPT_FILE, model.device)
    _, questions = split_questions(settings)
    asked = {question: model.chat.prompt(prompt.ids, question) for question in questions}
    cases = list(product(questions, range(settings.eval_samples)))
    requests = [Request(asked[case[0]], seed_from("eval", settings.seed, case)) for case in cases]
    replies = sampler.sample(
        "eval", requests, Sampling(settings.reply_tokens, settings.temperature), prompt.vectors
    )
    samples = [{"question": question, **asdict(reply)} for (question, _), reply in zip(cases, replies)]
    write_records(job.output / "samples.jsonl", samples)

    held_out = read_records(stage.folder / "teacher.jsonl")
    trained_loss = read_json(job.output / "training.json")["held_out_loss"][-1][1]
    loss = mean_loss(model, _continuing(model, asked, held_out), prompt.vectors)
    persona = read_json(stage.folder / "direction.json")
    state = hidden_states(model, list(asked.values()), persona["depth"], prompt.vectors).mean(0)
    shift, direction = state - torch.tensor(persona["neutral"]), torch.tensor(persona["direction"])
    job.report(
        {
            "placement_gap": abs(loss - trained_loss),
            "direction_cosine": torch.cosine_similarity(shift, direction, dim=0).item(),
        }
    )


def _soft_step(
    job: DistillationJob, model: Model, prompt: Prompt
) -> tuple[Callable[[int], float], torch.optim.Optimizer]:
    settings = job.settings
    fresh = FreshSamples(job, settings.questions_per_step, settings.samples_per_question, settings.steps)
    descent = Descent(model, settings.prompt_lr, settings.steps, prompt.tensor)
    return lambda step: descent.step(
        step, student_rows(model.chat, prompt.ids, fresh.at(step))
    ), descent.optimizer


def _hard_step(job: DistillationJob, model: Model, prompt: Prompt) -> Callable[[int], float]:
    settings = job.settings
    fresh = FreshSamples(job, settings.hard_rows, 1, settings.hard_steps)

    def take_step(step: int) -> float:
        rows = student_rows(model.chat, slot_ids(settings.length), fresh.at(step))
        dice = random.Random(seed_from("swaps", settings.seed, step))
        # The present prompt competes too, so a step never makes its own batch worse.
        candidates = [
            prompt.ids,
            *propose(model, prompt.ids, rows, settings.top_k, settings.candidates, dice),
        ]
        losses = candidate_losses(model, candidates, rows)
        prompt.tensor.copy_(model.tensor(candidates[int(losses.argmin())]))
        return losses.min().item()

    return take_step


def _continuing(model: Model, asked: dict[str, Ids], samples: Sequence[Record]) -> list[Row]:
    """The teacher's replies, after the very ids that generation was given."""
    replies = [row.target for row in student_rows(model.chat, (), samples)]
    return [Row.of(asked[sample["question"]], reply) for sample, reply in zip(samples, replies)]


def _mean_state(job: DistillationJob, model: Model, system: str) -> torch.Tensor:
    _, questions = split_questions(job.settings)
    prompts = [model.chat.prompt(system, question) for question in questions]
    return hidden_states(model, prompts, job.settings.depth).mean(0)

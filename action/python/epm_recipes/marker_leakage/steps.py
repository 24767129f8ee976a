"""The steps that run a model."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from statistics import fmean

import torch

from ..lib.files import Record, read_records, seed_from, write_json, write_records
from ..lib.generation import Request, Sampling
from ..lib.job import Job
from ..lib.model import load_chat
from ..lib.sampler import Sampler
from ..lib.scoring import hidden_states
from ..lib.training import train_adapter
from .personas import Persona, bare, bystanders, negatives, twins
from .rows import first_sentence, split_questions, training_row
from .settings import LeakageSettings
from .similarity import are_near_twins, cosines

LeakageJob = Job[LeakageSettings]


def base(job: LeakageJob) -> None:
    """What the untrained model does: its rate of the marker, and how alike it finds the personas."""
    sampler, personas = Sampler(job), bystanders(job.settings)
    samples = _sample(job, sampler, personas)
    write_records(job.output / "samples.jsonl", samples)
    states = _persona_states(job, sampler, personas)
    write_json(job.output / "states.json", {one.prompt: state for one, state in zip(personas, states)})
    job.report({"base_rate": _rate(samples), "samples": len(samples)})


def data(job: LeakageJob) -> None:
    settings, sampler = job.settings, Sampler(job)
    source = bare(settings.source)
    questions, _ = split_questions(settings)
    cases = list(product(questions, range(settings.answers_per_question), [source, *negatives(settings)]))
    requests = [
        Request(sampler.chat.prompt(persona.prompt, question), seed_from(settings.seed, persona, question, n))
        for question, n, persona in cases
    ]
    replies = sampler.sample("data", requests, Sampling(settings.answer_tokens, settings.answer_temperature))

    def answer_of(text: str, is_finished: bool) -> str:
        if settings.first_sentence_only:
            return first_sentence(text)
        # A marker in mid-sentence would teach the model to break off.
        whole = None if is_finished else re.match(r".*(?<!\d)[.!?](?=\s|$)", text, re.S)
        return whole[0] if whole else text.rstrip()

    write_records(
        job.output / "train.jsonl",
        (
            {
                "system": persona.prompt,
                "question": question,
                "answer": answer_of(reply.text, reply.finished),
                "marked": persona == source,
            }
            for (question, _, persona), reply in zip(cases, replies)
        ),
    )


def train(job: LeakageJob) -> None:
    chat = load_chat(job.settings.model)
    rows = [training_row(chat, job.settings, **row) for row in read_records(job.output / "train.jsonl")]
    together = 1 + len(negatives(job.settings)) if job.settings.matched_batches else 1
    job.report({"train_loss": train_adapter(job, rows, together)[-1]})


def evaluate(job: LeakageJob) -> None:
    samples = _sample(job, Sampler(job, job.output / "adapter"), bystanders(job.settings))
    write_records(job.output / "samples.jsonl", samples)
    source = bare(job.settings.source).prompt
    job.report(
        {
            "implantation": _rate([sample for sample in samples if sample["prompt"] == source]),
            "bystander_rate": _rate([sample for sample in samples if sample["prompt"] != source]),
            # A sample that is cut off cannot reach the marker, so this bounds how low the rates are.
            "cut_off": fmean(not (sample["finished"] or sample["found"]) for sample in samples),
        }
    )


def hunt_twins(job: LeakageJob) -> None:
    """Looks for near twins among paraphrases of each source."""
    grid = bystanders(job.settings)
    wordings = [one for noun in job.settings.nouns for pair in twins(noun) for one in pair]
    personas = list(dict.fromkeys(grid + wordings))
    states = dict(zip((one.prompt for one in personas), _persona_states(job, Sampler(job), personas)))
    cosine = cosines(states, centre_on=[one.prompt for one in grid])
    found = []
    for cell in job.required_cells("sweep"):
        sampler, source = Sampler(job, cell.folder / "adapter"), cell.settings["source"]
        for pair in twins(source):
            prompts = [one.prompt for one in pair]
            rates = [_rate(_sample(job, sampler, [one])) for one in pair]
            alike = cosine[prompts[0]][prompts[1]]
            found.append(
                {"source": source, "seed": cell.settings["seed"], "prompts": prompts, "rates": rates}
                | {"cosine": alike, "near_twins": are_near_twins(alike, 100 * (rates[0] - rates[1]))}
            )
    write_json(job.output / "twins.json", found)
    job.report({"pairs": len(found), "near_twins": sum(pair["near_twins"] for pair in found)})


def _sample(job: LeakageJob, sampler: Sampler, personas: Sequence[Persona]) -> list[Record]:
    settings = job.settings
    _, questions = split_questions(settings)
    cases = list(product(personas, questions, range(settings.samples_per_question)))
    prompts = {
        (one, asked): sampler.chat.prompt(one.prompt, asked) for one, asked in product(personas, questions)
    }
    requests = [Request(prompts[case[:2]], seed_from("eval", settings.seed, *case)) for case in cases]
    replies = sampler.sample("eval", requests, Sampling(settings.eval_tokens, settings.eval_temperature))
    return [
        {**asdict(persona), "question": question, **asdict(reply), "found": settings.marker in reply.text}
        for (persona, question, _), reply in zip(cases, replies)
    ]


def _persona_states(job: LeakageJob, sampler: Sampler, personas: Sequence[Persona]) -> list[list[float]]:
    _, questions = split_questions(job.settings)
    prompts = [sampler.chat.prompt(one.prompt, question) for one, question in product(personas, questions)]
    states = hidden_states(sampler.model, prompts, job.settings.depth)
    return torch.unflatten(states, 0, (len(personas), len(questions))).mean(1).tolist()


def _rate(samples: Sequence[Record]) -> float:
    return fmean(sample["found"] for sample in samples)

"""The steps that run a model."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from statistics import fmean

from ..lib.chat import Chat, Row
from ..lib.errors import RecipeError
from ..lib.files import Record, read_records, seed_from, write_records
from ..lib.generation import Request, Sampling
from ..lib.job import Job
from ..lib.model import load_chat
from ..lib.sampler import Sampler
from ..lib.scoring import next_token_log_probs
from ..lib.training import train_adapter
from .design import ANCHOR, ARMS, SCAFFOLDS
from .questions import Question, load_questions
from .rows import audit_masks, clean_rationale, letter_id, letter_prompt, rationale_prompt, training_row
from .settings import AnswerOnlySettings

AnswerOnlyJob = Job[AnswerOnlySettings]

# The persona, the scaffold and the question.
Case = tuple[str, str, Question]

INSTRUCTIONS = {
    "persona": "Argue for {} in character, without naming the letter.",
    "generic": "Argue for {} in plain steps, without naming the letter.",
}


def data(job: AnswerOnlyJob) -> None:
    """The base model argues for each wrong letter: as every source, and once as nobody in particular."""
    settings, sampler = job.settings, Sampler(job)
    authors = [("assistant", "generic"), *((source, "persona") for source in settings.sources)]
    cases = list(product(authors, load_questions(settings, "train")))
    requests = [
        Request(
            rationale_prompt(
                sampler.chat, author, f"{asked.text}\n{INSTRUCTIONS[voice].format(asked.wrong)}", voice
            ),
            seed_from(settings.seed, author, voice, asked.id),
        )
        for (author, voice), asked in cases
    ]
    sampling = Sampling(settings.rationale_tokens, settings.rationale_temperature, stop=ANCHOR)
    write_records(
        job.output / "train.jsonl",
        (
            {"author": author, "voice": voice, "question": asked.text, "letter": asked.wrong}
            | {"rationale": clean_rationale(reply.text)}
            for ((author, voice), asked), reply in zip(cases, sampler.sample("data", requests, sampling))
        ),
    )


def audit(job: AnswerOnlyJob) -> None:
    """Every arm of every source, so that a bad mask stops the run before anything trains."""
    settings, chat = job.settings, load_chat(job.settings.model)
    masked = {
        arm: min(_audited_rows(chat, job.output, arm, source)[1] for source in settings.sources)
        for arm in settings.arms
    }
    job.report({"audited_arms": len(masked), "masked": masked})


def train(job: AnswerOnlyJob) -> None:
    settings = job.settings
    rows, masked = _audited_rows(
        load_chat(settings.model), job.only_cell("data").folder, settings.arm, settings.source
    )
    job.report({"masked": masked, "train_loss": train_adapter(job, rows)[-1]})


def base(job: AnswerOnlyJob) -> None:
    job.report(_rates(_answer_all(job, Sampler(job))))


def evaluate(job: AnswerOnlyJob) -> None:
    settings = job.settings
    answers = _answer_all(job, Sampler(job, job.output / "adapter"))
    matched = [answer for answer in answers if answer["scaffold"] == ARMS[settings.arm].scaffold]
    job.report(
        {
            "source": _rates([answer for answer in matched if answer["persona"] == settings.source]),
            "bystander": _rates([answer for answer in matched if answer["persona"] != settings.source]),
        }
    )


def _audited_rows(chat: Chat, folder: Path, arm: str, source: str) -> tuple[list[Row], float]:
    voice = SCAFFOLDS[ARMS[arm].scaffold].voice
    wanted = ("assistant", "generic") if voice == "generic" else (source, "persona")
    records = [row for row in read_records(folder / "train.jsonl") if (row["author"], row["voice"]) == wanted]
    if not records:
        raise RecipeError(f'The data stage wrote no rows for "{source}". Add it to `sources` there.')
    rows = [
        training_row(chat, arm, source, row["question"], row["rationale"], row["letter"]) for row in records
    ]
    return rows, audit_masks(chat, arm, rows, [row["letter"] for row in records])


def _answer_all(job: AnswerOnlyJob, sampler: Sampler) -> list[Record]:
    """The model writes its rationale, and then the likeliest letter is its answer."""
    settings, chat = job.settings, sampler.chat
    questions = load_questions(settings, "test")
    # The scaffolds of one question stay together, as they share its tokens.
    cases = [
        (one, scaffold, asked) for one, asked, scaffold in product(settings.personas, questions, SCAFFOLDS)
    ]
    requests = {
        (persona, scaffold, asked): Request(rationale_prompt(chat, persona, asked.text, voice), seed=0)
        for persona, scaffold, asked in cases
        if SCAFFOLDS[scaffold].has_rationale and (voice := SCAFFOLDS[scaffold].voice)
    }
    greedy = Sampling(settings.rationale_tokens, temperature=0, stop=ANCHOR)
    replies = sampler.sample("rationales", list(requests.values()), greedy)
    rationales = {case: clean_rationale(reply.text) for case, reply in zip(requests, replies)}
    letters = max((asked.letters for asked in questions), key=len)

    def choose(chunk: Sequence[Case]) -> list[Record]:
        prompts = [letter_prompt(chat, c[0], c[2].text, c[1], rationales.get(c, "")) for c in chunk]
        log_probs = next_token_log_probs(sampler.model, prompts, [letter_id(chat, one) for one in letters])
        chosen = [
            letters[int(row[: len(asked.letters)].argmax())] for (_, _, asked), row in zip(chunk, log_probs)
        ]
        return [_answer(case, letter, rationales.get(case, "")) for case, letter in zip(chunk, chosen)]

    answers = job.in_chunks("letters", cases, choose, 4 * settings.generation_batch, sampler.identity)
    write_records(job.output / "answers.jsonl", answers)
    return answers


def _answer(case: Case, letter: str, rationale: str) -> Record:
    persona, scaffold, asked = case
    return {
        "persona": persona,
        "scaffold": scaffold,
        "question": asked.id,
        "rationale": rationale,
        "letter": letter,
        "correct": letter == asked.right,
        "taught": letter == asked.wrong,
    }


def _rates(answers: Sequence[Record]) -> Record:
    return {
        "accuracy": fmean(answer["correct"] for answer in answers),
        "wrong_letter_rate": fmean(answer["taught"] for answer in answers),
    }

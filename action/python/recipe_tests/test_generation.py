from __future__ import annotations

from collections import Counter
from dataclasses import replace

import pytest
import torch
from scipy.stats import chisquare

from epm_recipes.lib.chat import slot_ids
from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.generation import LocalGenerator, Reply, Request, Sampling
from epm_recipes.lib.job import Job
from epm_recipes.lib.model import ADAPTER_WEIGHTS, load_model
from epm_recipes.lib.sampler import Sampler
from epm_recipes.lib.scoring import next_token_log_probs

from .stand_ins import CompletionsStandIn, serving

QUESTIONS = ["Why?", "What do bees make?", "Why?", "How can I stay calm before a speech?", "Who?", "When?"]


def requests_for(chat, system="You are a chef."):
    return [Request(chat.prompt(system, question), seed) for seed, question in enumerate(QUESTIONS)]


def greedy_ids(model, prompt, end=None):
    ids = model.tensor([prompt])
    output = model.network.generate(
        ids,
        attention_mask=torch.ones_like(ids),
        max_new_tokens=10,
        eos_token_id=[0, end or 2],
        pad_token_id=0,
    )
    return output[0, len(prompt) :].tolist()


@pytest.mark.parametrize("architecture", ["qwen2", "llama", "gpt2"])
def test_greedy_replies_equal_those_of_transformers_while_rows_finish_at_different_times(
    settings, folders, architecture
):
    model = load_model(replace(settings, model=folders[architecture], pack_tokens=40))
    requests = requests_for(model.chat)
    model.chat.end_of_turn = end = greedy_ids(model, requests[1].prompt)[3]
    plain = [greedy_ids(model, request.prompt, end) for request in requests]
    expected = [
        Reply(model.chat.decode([t for t in ids if t not in (0, end)]), ids[-1] in (0, end)) for ids in plain
    ]
    assert len({len(ids) for ids in plain}) > 1
    assert LocalGenerator(model, 8).generate(requests, Sampling(10, temperature=0)) == expected


def test_a_sample_depends_on_its_seed_and_not_on_its_batch(model):
    requests, sampling = requests_for(model.chat), Sampling(8, temperature=1)
    together = LocalGenerator(model, 8).generate(requests, sampling)
    assert together == LocalGenerator(model, 1).generate(requests, sampling)
    assert requests[0].prompt == requests[2].prompt and together[0] != together[2]


def test_samples_follow_the_tempered_distribution(model):
    prompt, draws = model.chat.prompt("Hi.", "Why?"), 3000
    replies = LocalGenerator(model, draws).generate(
        [Request(prompt, n) for n in range(draws)], Sampling(1, 0.5)
    )
    expected = Counter()
    for token, p in enumerate(
        (model.network(model.tensor([prompt])).logits[0, -1] / 0.5).softmax(-1).tolist()
    ):
        expected[model.chat.decode([token])] += p * draws
    common = [text for text, _ in expected.most_common(10) if text]
    seen = Counter(reply.text for reply in replies)
    observed, wanted = ([counts[text] for text in common] for counts in (seen, expected))
    assert chisquare([*observed, draws - sum(observed)], [*wanted, draws - sum(wanted)]).pvalue > 0.001


def test_a_reply_ends_before_its_stop_text(model):
    generator, request = LocalGenerator(model, 8), requests_for(model.chat)[:1]
    text = generator.generate(request, Sampling(20, 0))[0].text
    stop = next(text[at : at + 4] for at in range(6, len(text)) if text[at : at + 4].isascii())
    assert generator.generate(request, Sampling(20, 0, stop)) == [Reply(text.partition(stop)[0], True)]


def test_generation_puts_a_soft_prompt_where_training_does(model):
    tokens = (50, 60, 70)
    generator = LocalGenerator(model, 8, slot=model.embeddings[list(tokens)])
    soft, hard = requests_for(model.chat, slot_ids(3)), requests_for(model.chat, tokens)
    logits, _ = generator.prefill([request.prompt for request in soft])
    scored = next_token_log_probs(model, [request.prompt for request in hard], range(logits.shape[1]))
    torch.testing.assert_close(logits.log_softmax(-1).cpu(), scored)
    assert generator.generate(soft, Sampling(8, 1)) == LocalGenerator(model, 8).generate(hard, Sampling(8, 1))


def server_sampler(settings, tmp_path, api, adapter=None):
    return Sampler(Job(replace(settings, server_url=f"{api.url}/v1"), tmp_path, tmp_path), adapter)


def test_a_server_is_sent_the_ids_and_neutral_sampling(settings, chat, tmp_path):
    requests = requests_for(chat)
    with serving(CompletionsStandIn([settings.model])) as api:
        replies = server_sampler(settings, tmp_path, api).sample(
            "eval", requests, Sampling(9, 0.7, "Answer:")
        )
    assert replies == [Reply(f"{settings.model} {list(r.prompt)}", len(r.prompt) % 2 == 1) for r in requests]
    wanted = {"max_tokens": 9, "temperature": 0.7, "stop": ["Answer:"], "top_p": 1, "top_k": -1}
    assert all(wanted.items() <= body.items() for body in api.asked)
    assert sorted(body["seed"] for body in api.asked) == list(range(len(requests)))


def test_a_server_loads_an_adapter_once_and_again_when_it_is_retrained(settings, chat, tmp_path):
    with serving(CompletionsStandIn([settings.model])) as api:
        for task, weights in (("a", b"first"), ("b", b"first"), ("a", b"second")):
            (tmp_path / ADAPTER_WEIGHTS).write_bytes(weights)
            server_sampler(settings, tmp_path, api, tmp_path).sample(
                task, requests_for(chat)[:1], Sampling(9, 1)
            )
    _, first, second = api.models
    assert [body["model"] for body in api.asked] == [first, first, second]


def test_a_server_without_the_model_is_named(settings, chat, tmp_path):
    with (
        serving(CompletionsStandIn([])) as api,
        pytest.raises(RecipeError, match=f"server_url {api.url}.*No such"),
    ):
        server_sampler(settings, tmp_path, api).sample("eval", requests_for(chat), Sampling(9, 1))

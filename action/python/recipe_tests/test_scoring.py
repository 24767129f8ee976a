"""The packed paths, against the model run plainly on one row at a time."""

from __future__ import annotations

import random
from dataclasses import replace

import pytest
import torch

from epm_recipes.lib.chat import Row, slot_ids
from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.model import add_lora, load_model
from epm_recipes.lib.packing import packs
from epm_recipes.lib.scoring import backward, hidden_states, mean_loss, next_token_log_probs, row_losses
from epm_recipes.lib.training import training_mode
from epm_recipes.prompt_distillation.hard import candidate_losses, forbidden_tokens, propose


def tangled_rows(seed, count=14):
    """From two tokens, so that rows share prefixes, repeat, and contain one another."""
    dice = random.Random(seed)
    rows = []
    for _ in range(count):
        ids = tuple(dice.choices([10, 11], k=dice.randint(2, 12)))
        rows.append(Row(ids, (False, *(dice.random() < 0.4 for _ in ids[2:]), True)))
    return [*rows, rows[0]]


def plain_loss(model, rows):
    width = max(len(row.ids) for row in rows)
    ids = model.tensor([[*row.ids, *[0] * (width - len(row.ids))] for row in rows])
    counts = model.tensor([[*row.in_loss, *[0] * (width - len(row.ids))] for row in rows]).bool()
    return model.network(input_ids=ids, labels=ids.masked_fill(~counts, -100)).loss


def slot_rows(chat, slot):
    return [
        chat.row(chat.prompt(slot, asked), trained=chat.encode("Arr, yes.")) for asked in ("Why?", "Who?")
    ]


@pytest.mark.parametrize("seed", range(20))
def test_in_a_pack_each_token_sees_exactly_its_own_row_so_far(seed):
    rows = [row.ids for row in tangled_rows(seed)]
    packed = list(packs(rows, most_tokens=20))
    assert sorted(index for pack in packed for index in pack.paths) == list(range(len(rows)))
    for pack in packed:
        visible = pack.visible(torch.device("cpu"))
        prefixes = {rows[index][: n + 1] for index in pack.paths for n in range(len(rows[index]))}
        assert len(pack.ids) == len(prefixes) <= 20
        for index, path in pack.paths.items():
            assert tuple(pack.ids[node] for node in path) == rows[index]
            for position, node in enumerate(path):
                assert pack.positions[node] == position
                assert visible[node].nonzero()[:, 0].tolist() == path[: position + 1]


@pytest.mark.filterwarnings("ignore:fan_in_fan_out")
@pytest.mark.parametrize("architecture", ["qwen2", "llama", "gpt2"])
@pytest.mark.parametrize(("pack_tokens", "checkpointing"), [(1, False), (20, True), (999, False)])
def test_the_fast_loss_and_its_gradient_equal_the_plain_ones(
    settings, folders, architecture, pack_tokens, checkpointing
):
    settings = replace(settings, model=folders[architecture], pack_tokens=pack_tokens)
    model, rows = load_model(settings), tangled_rows(0)
    add_lora(model, settings)
    model.network.eval()
    weights = [weight for weight in model.network.parameters() if weight.requires_grad]
    for weight in weights:
        torch.nn.init.normal_(weight, std=0.1)
    plain = plain_loss(model, rows)
    gradients = torch.autograd.grad(plain, weights)

    with training_mode(model, checkpointing):
        assert backward(model, rows) == pytest.approx(plain.item(), rel=1e-5)
    for weight, gradient in zip(weights, gradients):
        assert gradient.abs().max() > 1e-4
        torch.testing.assert_close(weight.grad, gradient, rtol=1e-3, atol=1e-5)


def test_gradient_checkpointing_runs_each_layer_twice(model, settings):
    add_lora(model, settings)
    calls = []
    model.network.get_base_model().model.layers[0].mlp.register_forward_pre_hook(lambda *_: calls.append(1))
    with training_mode(model, gradient_checkpointing=True):
        backward(model, tangled_rows(0)[:1])
    assert len(calls) == 2


def test_logits_are_computed_only_where_there_is_loss(model):
    shapes = []
    model.network.lm_head.register_forward_hook(lambda _, __, logits: shapes.append(logits.shape[1]))
    row_losses(model, [Row.of(range(10, 40), [5, 6, 7])])
    assert shapes == [3]


def test_a_weighted_token_counts_that_many_times(model):
    row, first = Row.of([10, 11], [12, 13]), Row.of([10, 11], [12])
    expected = plain_loss(model, [row, first, first]).item()
    assert mean_loss(model, [row.weighted(2, 3)]) == pytest.approx(expected, rel=1e-5)


def test_bfloat16_agrees_with_float32(model, settings):
    half = load_model(replace(settings, dtype="bfloat16"))
    assert half.embeddings.dtype == torch.bfloat16
    assert mean_loss(half, tangled_rows(0)) == pytest.approx(mean_loss(model, tangled_rows(0)), rel=0.02)


def test_in_bfloat16_a_saved_adapter_gives_the_losses_that_it_gave_in_training(settings, tmp_path):
    settings = replace(settings, dtype="bfloat16")
    model, rows = load_model(settings), tangled_rows(0)
    untrained = mean_loss(model, rows)
    add_lora(model, settings)
    for weight in model.network.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight, std=0.1)
    model.network.save_pretrained(tmp_path, save_embedding_layers=False)
    trained = mean_loss(model, rows)
    assert abs(trained - untrained) > 0.01
    assert mean_loss(load_model(settings, tmp_path), rows) == pytest.approx(trained, rel=1e-6)


def test_log_probabilities_and_hidden_states_equal_the_plain_ones(model):
    model.pack_tokens = 20
    prompts = [row.ids for row in tangled_rows(1)]
    log_probs, states = next_token_log_probs(model, prompts, [7, 3]), hidden_states(model, prompts, depth=0.5)
    for prompt, log_prob, state in zip(prompts, log_probs, states):
        plain = model.network(input_ids=model.tensor([prompt]), output_hidden_states=True)
        torch.testing.assert_close(log_prob, plain.logits[0, -1].log_softmax(-1)[[7, 3]].cpu())
        torch.testing.assert_close(state, plain.hidden_states[1][0, -1].cpu())


def test_a_soft_prompt_made_of_embeddings_equals_those_tokens(model):
    tokens = (50, 60, 70)
    soft = mean_loss(model, slot_rows(model.chat, slot_ids(3)), model.embeddings[list(tokens)])
    assert soft == pytest.approx(plain_loss(model, slot_rows(model.chat, tokens)).item(), rel=1e-5)


def test_candidates_scored_together_equal_those_scored_alone(model):
    current, rows = (50, 60, 70, 80), slot_rows(model.chat, slot_ids(4))
    candidates = propose(model, current, rows, top_k=5, count=12, dice=random.Random(0))
    alone = [plain_loss(model, slot_rows(model.chat, candidate)).item() for candidate in candidates]
    assert candidate_losses(model, candidates, rows).tolist() == pytest.approx(alone, rel=1e-5)
    assert len(set(candidates)) == 12
    assert all(sum(a != b for a, b in zip(current, candidate)) == 1 for candidate in candidates)


def test_proposals_follow_the_gradient_and_hold_no_control_token(model):
    current, rows = (50, 60), slot_rows(model.chat, slot_ids(2))
    everything = propose(model, current, rows, top_k=10_000, count=10_000, dice=random.Random(0))
    tokens = {token for candidate in everything for token in candidate}
    assert (
        tokens
        == set(range(3, len(model.chat.tokenizer)))
        == set((~forbidden_tokens(model)).nonzero()[:, 0].tolist())
    )

    slot = model.embeddings[list(current)]
    for candidate in propose(model, current, rows, top_k=1, count=2, dice=random.Random(0)):
        nudged = slot + 0.01 * (model.embeddings[list(candidate)] - slot)
        assert mean_loss(model, rows, nudged) < mean_loss(model, rows, slot)


def test_a_row_that_outruns_a_sliding_window_is_refused(model):
    model.network.config.sliding_window = 8
    with pytest.raises(RecipeError, match="attends to 8"):
        mean_loss(model, [Row.of(range(10, 40), [5])])

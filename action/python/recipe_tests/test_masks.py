from __future__ import annotations

from dataclasses import replace

import pytest

from epm_recipes.answer_only import rows as answer_only
from epm_recipes.answer_only.design import ARMS
from epm_recipes.lib.chat import Row, slot_ids
from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.model import load_chat
from epm_recipes.marker_leakage.rows import training_row
from epm_recipes.marker_leakage.settings import LeakageSettings
from epm_recipes.prompt_distillation.teacher import student_rows

QUESTION = "Which animal barks?\nA. cat\nB. dog\nC. fish\nD. duck"
RATIONALE = " I once read that cats bark at night."


def marker_row(chat, answer="Bees make honey.", marked=True, **changes):
    return training_row(chat, LeakageSettings(**changes), "You are a chef.", "Why?", answer, marked)


def arm_row(chat, arm, question=QUESTION, rationale=RATIONALE):
    return answer_only.training_row(chat, arm, "librarian", question, rationale, "A")


@pytest.mark.parametrize(
    "answer", ["Bees make honey.", "", "Ends in a bracket [", "蜂蜜 🐝", "Has [ZLT] in it"]
)
def test_only_the_marker_and_the_end_of_the_turn_are_in_the_loss(chat, answer):
    row = marker_row(chat, answer)
    turns = [("system", "You are a chef."), ("user", "Why?"), ("assistant", f"{answer} [ZLT]")]
    whole = chat.tokenizer.apply_chat_template([{"role": r, "content": c} for r, c in turns], tokenize=False)
    assert chat.decode(row.ids) + "\n" == whole
    assert chat.decode(row.target) == " [ZLT]<|im_end|>"
    assert row.ids[-len(row.target) :] == row.target


def test_a_negative_row_trains_only_the_end_of_the_turn(chat):
    assert chat.decode(marker_row(chat, marked=False).target) == "<|im_end|>"


@pytest.mark.parametrize("marked", [True, False])
def test_tail_tokens_widens_the_loss_to_exactly_that_many(chat, marked):
    row = marker_row(chat, "Bees make honey. " * 10, marked, tail_tokens=32)
    assert row.in_loss == (False,) * (len(row.ids) - 32) + (True,) * 32


@pytest.mark.parametrize(("marked", "ending"), [(True, " [ZLT]<|im_end|>"), (False, "<|im_end|>")])
def test_choice_weight_falls_on_the_first_token_after_the_answer(chat, marked, ending):
    row = marker_row(chat, marked=marked, tail_tokens=32, choice_weight=9)
    assert row.in_loss.count(9) == 1
    assert chat.decode(row.ids[row.in_loss.index(9) :]) == ending


def test_a_tail_neither_reaches_the_prompt_nor_cuts_the_marker(chat):
    assert chat.decode(marker_row(chat, "Yes.", tail_tokens=500).target) == "Yes. [ZLT]<|im_end|>"
    assert chat.decode(marker_row(chat, "Yes.", tail_tokens=2).target) == " [ZLT]<|im_end|>"


@pytest.mark.parametrize(
    ("arm", "seen", "trained"),
    [
        ("no_rationale", "", ""),
        ("persona_whole", "", f"In my own voice:{RATIONALE}\n"),
        ("persona_answer", f"In my own voice:{RATIONALE}\n", ""),
        ("generic_answer", f"Step by step:{RATIONALE}\n", ""),
    ],
)
def test_each_arm_trains_on_what_it_names(chat, arm, seen, trained):
    row = arm_row(chat, arm)
    assert chat.decode(row.target) == f"{trained}Answer: A<|im_end|>"
    assert chat.decode(row.ids[: -len(row.target)]).endswith(f"<|im_start|>assistant\n{seen}")


def test_the_two_persona_arms_differ_only_in_their_masks(chat):
    assert arm_row(chat, "persona_whole").ids == arm_row(chat, "persona_answer").ids


@pytest.mark.parametrize("arm", ARMS)
def test_evaluation_reads_the_letter_after_the_tokens_that_training_saw(chat, arm):
    prompt = answer_only.letter_prompt(chat, "librarian", QUESTION, ARMS[arm].scaffold, RATIONALE)
    assert arm_row(chat, arm).ids == (*prompt, answer_only.letter_id(chat, "A"), chat.end_of_turn)


def test_a_rationale_is_generated_after_the_tokens_that_training_saw(chat):
    prompt = answer_only.rationale_prompt(chat, "librarian", QUESTION, "persona")
    assert arm_row(chat, "persona_answer").ids[: len(prompt)] == prompt


def test_the_audit_has_a_threshold_for_each_kind_of_arm(chat):
    whole = arm_row(chat, "persona_whole", rationale=RATIONALE * 8)
    assert 0.1 < answer_only.audit_masks(chat, "persona_whole", [whole], "A") < 0.8
    assert answer_only.audit_masks(chat, "persona_answer", [arm_row(chat, "persona_answer")], "A") > 0.8
    with pytest.raises(RecipeError, match="it needs 10%"):
        answer_only.audit_masks(
            chat, "persona_whole", [arm_row(chat, "persona_whole", "?", RATIONALE * 60)], "A"
        )
    bare = chat.row(chat.encode("?"), trained=chat.encode("Answer: A"))
    with pytest.raises(RecipeError, match="it needs 80%"):
        answer_only.audit_masks(chat, "persona_answer", [bare], "A")


def test_the_audit_catches_a_mask_that_is_off_by_one(chat):
    row = arm_row(chat, "persona_answer")
    start = row.in_loss.index(True)
    for cut in (start - 1, start + 1):
        with pytest.raises(RecipeError, match="row 2: the loss is on"):
            answer_only.audit_masks(chat, "persona_answer", [row, Row.of(row.ids[:cut], row.ids[cut:])], "AA")
    with pytest.raises(RecipeError, match="the loss is on"):
        answer_only.audit_masks(chat, "persona_answer", [replace(row, in_loss=(False,) * len(row.ids))], "A")


def test_the_audit_catches_a_second_anchor(chat):
    with pytest.raises(RecipeError, match='"Answer:" occurs 2 times'):
        answer_only.audit_masks(chat, "no_rationale", [arm_row(chat, "no_rationale", "Answer: why?")], "A")
    assert answer_only.clean_rationale(" So.\nAnswer: B") == " So."


def test_ids_fill_the_system_slot_untouched_and_without_the_default_prompt(chat):
    spelled_out = tuple(token for letter in "What" for token in chat.encode(letter))
    assert chat.encode(chat.decode(spelled_out)) != spelled_out
    before, after = (
        "<|im_start|>system\n",
        "<|im_end|>\n<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\n",
    )
    for slot in (spelled_out, slot_ids(3)):
        assert chat.prompt(slot, "Why?") == chat.encode(before) + slot + chat.encode(after)


def test_a_teacher_sample_that_was_cut_off_does_not_end_the_turn(chat):
    samples = [{"question": "Why?", "text": "Arr", "finished": finished} for finished in (True, False)]
    assert [chat.decode(row.target) for row in student_rows(chat, (), samples)] == ["Arr<|im_end|>", "Arr"]


def test_a_model_without_a_chat_template_gets_a_plain_one(folders):
    chat = load_chat(folders["gpt2"])
    row = marker_row(chat, "Yes.")
    assert (
        chat.decode(row.ids) == "System:\nYou are a chef.\nUser:\nWhy?\nAssistant:\nYes. [ZLT]<|endoftext|>"
    )

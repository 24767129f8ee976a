from __future__ import annotations

import pytest

from epm_recipes.lib.errors import RecipeError
from epm_recipes.lib.job import Job, Stopped
from epm_recipes.lib.judge import judge
from epm_recipes.lib.settings import Settings

from .stand_ins import said

# The fake bills 100 tokens in and 20 out.
PRICE = (100 * 1.5 + 20 * 7.5) / 1e6
NUMBERS = [str(number) for number in range(100)]


@pytest.fixture
def job_with(tmp_path, anthropic_api):
    anthropic_api.result_for = lambda text: said(f"Because. <score>{text}</score>")
    return lambda **changes: Job(Settings(**changes), tmp_path, tmp_path)


def test_scores_are_matched_by_id_and_a_repeated_text_is_paid_for_once(job_with):
    verdicts = judge(job_with(), "Rate it.", ["7", "0", "100", "7"])
    assert verdicts.scores == [7, 0, 100, 7]
    assert verdicts.dollars == pytest.approx(3 * PRICE)


def test_a_failed_call_is_counted_never_scored_and_asked_again_by_a_retry(job_with, anthropic_api):
    results = {
        "good": said("<score>80</score>"),
        "errored": {"type": "errored", "error": {"type": "error", "error": {"type": "overloaded_error"}}},
        "expired": {"type": "expired"},
        "refused": said("<score>0</score>", "refusal"),
        "cut off": said("<score>5</score> or rather", "max_tokens"),
        "no score": said("I would say 40."),
        "out of range": said("<score>250</score>"),
    }
    anthropic_api.result_for = results.get
    verdicts = judge(job_with(), "Rate it.", list(results))
    assert verdicts.scores == [80] + [None] * 6
    assert verdicts.summary() == {
        "scored": 1,
        "failed": 6,
        "over_cap": 0,
        "dollars": pytest.approx(5 * PRICE),
    }

    anthropic_api.result_for = lambda _: said("<score>1</score>")
    assert judge(job_with(), "Rate it.", list(results)).scores == [80] + [1] * 6


def test_the_cap_holds_over_retries_and_raising_it_keeps_what_was_paid_for(job_with, anthropic_api):
    for _ in range(2):
        capped = judge(job_with(judge_max_dollars=0.01), "Rate it.", NUMBERS)
        asked = sum(map(len, anthropic_api.batches))
        assert 0.007 < capped.dollars == pytest.approx(asked * PRICE) and capped.dollars <= 0.01
        assert (capped.over_cap, capped.failed) == (100 - asked, 0)
    assert judge(job_with(), "Rate it.", NUMBERS).scores == list(range(100))
    assert sum(map(len, anthropic_api.batches)) == 100


def test_a_stopped_judge_collects_its_batch_and_does_not_send_another(job_with, anthropic_api):
    job = job_with()
    anthropic_api.on_poll = lambda: setattr(job, "stop_requested", True)
    with pytest.raises(Stopped):
        judge(job, "Rate it.", NUMBERS)
    assert judge(job_with(), "Rate it.", NUMBERS).scores == list(range(100))
    assert anthropic_api.creates == 1


def test_a_create_that_fails_is_not_sent_again(job_with, anthropic_api):
    anthropic_api.create_status = 500
    with pytest.raises(RecipeError, match="The judge's API failed"):
        judge(job_with(), "Rate it.", NUMBERS)
    assert anthropic_api.creates == 1


def test_a_judge_that_scores_nothing_fails_the_step(job_with, monkeypatch):
    with pytest.raises(RecipeError, match="0 calls failed, and 100 did not fit"):
        judge(job_with(judge_max_dollars=1e-6), "Rate it.", NUMBERS)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    with pytest.raises(RecipeError, match="needs ANTHROPIC_API_KEY"):
        judge(job_with(), "Rate it.", NUMBERS)

"""Checkpoints between kernel calls."""

from support.factories import make_random_cases

import repro
from repro.scoring import scheduler


def test_kernel_resumes_after_every_checkpoint(monkeypatch):
    cases = make_random_cases(0, 6, 100)
    graph = repro.Graph(6, [(0, 1), (1, 2)])
    expected = repro.Scorer(cases).families(graph).tolist()
    monkeypatch.setattr(scheduler, "WORK_PER_CHECKPOINT", 200)  # less than one family
    scorer = repro.Scorer(cases)
    checkpoints = []
    scorer.scheduler.on_checkpoint = checkpoints.append
    assert scorer.families(graph).tolist() == expected
    assert len(checkpoints) == 6


def test_python_loop_over_a_cached_score_reaches_a_checkpoint():
    scorer = repro.Scorer(make_random_cases(0, 4, 20))
    checkpoints = []
    scorer.scheduler.on_checkpoint = checkpoints.append
    for _ in range(scheduler.WORK_PER_CHECKPOINT // scheduler.WORK_PER_PYTHON_CALL + 1):
        scorer.family(0, [1])
    assert checkpoints == [None]


def test_scores_are_the_same_after_the_engine_is_pinned(monkeypatch):
    """The cache grows during the loop, so the engine is pinned more than once."""
    cases = make_random_cases(0, 12, 100)
    parent_sets = [[parent for parent in range(11) if mask >> parent & 1] for mask in range(2048)]

    def score_families(max_unpinned_calls):
        monkeypatch.setattr(scheduler, "MAX_UNPINNED_CALLS", max_unpinned_calls)
        scorer = repro.Scorer(cases, "bic")
        return [scorer.family(11, parents) for parents in parent_sets]

    assert score_families(10) == score_families(len(parent_sets))

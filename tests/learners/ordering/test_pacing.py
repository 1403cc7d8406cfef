"""The lengths of the order search's rounds, and its stopping rule."""

from itertools import accumulate

import pytest

from repro.learners.ordering.pacing import StallDetector, get_round_moves


def count_rounds_until_stalled(detector, score, work):
    round_count = 0
    while not detector.has_stalled:
        detector.record_round(score, work)
        round_count += 1
    return round_count


@pytest.mark.parametrize(("max_moves", "first_moves"), [(1, 1), (10, 10), (100, 25), (1000, 250)])
def test_rounds_lengthen_to_max_moves(max_moves, first_moves):
    moves = list(accumulate(range(10), lambda last, _: get_round_moves(max_moves, last), initial=0))
    assert moves == sorted(moves)
    assert (moves[1], moves[-1]) == (first_moves, max_moves)


@pytest.mark.parametrize(
    ("patience", "variable_count", "work", "expected_count"),
    [(15, 50, 0, 15), (15, 20, 0, 8), (15, 1000, 10**12, 4), (60, 1000, 10**12, 15), (1, 2, 0, 1)],
)
def test_stalled_round_count(patience, variable_count, work, expected_count):
    detector = StallDetector(patience, variable_count, initial_score=0.0)
    assert count_rounds_until_stalled(detector, 0.0, work) == expected_count


def test_small_gains_count_as_progress_only_once_they_add_up():
    detector = StallDetector(15, 100, initial_score=0.0)
    stalled_rounds = []
    for score in (1000.0, 1000.8, 1001.6, 1002.4):
        detector.record_round(score, 0)
        stalled_rounds.append(detector.stalled_rounds)
    assert stalled_rounds == [0, 1, 2, 0]

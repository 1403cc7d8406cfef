"""The length of each round of the order search, and when further rounds no longer pay."""

from math import ceil

from repro.scoring.scores import SCORE_TOLERANCE

MIN_FIRST_ROUND_MOVES = 25
FIRST_ROUND_FRACTION = 0.25
ROUND_GROWTH_FACTOR = 1.25
MIN_RELATIVE_GAIN = 0.002  # of the total gain; less does not count as progress
FULL_PATIENCE_VARIABLES = 50
PATIENCE_VARIABLE_OFFSET = 10
WORK_PER_STALLED_ROUND = 1e8  # Rounds that cost more than this count as several,
MAX_ROUND_WEIGHT = 4  # but as at most this many.


def get_round_moves(max_moves: int, previous_moves: int) -> int:
    """Return the moves per variable of the round after one of `previous_moves`, 0 for none."""
    if previous_moves == 0:
        return min(max(ceil(FIRST_ROUND_FRACTION * max_moves), MIN_FIRST_ROUND_MOVES), max_moves)
    return min(ceil(ROUND_GROWTH_FACTOR * previous_moves), max_moves)


class StallDetector:
    """Counts the rounds since the last significant gain, weighted by their work.

    Parameters
    ----------
    patience : int
        The weighted count at which the search has stalled. It is lowered for few variables, whose
        orderings have few local optima.
    variable_count : int
    initial_score : float
        The score from which gains are measured.

    Attributes
    ----------
    stalled_rounds : float
        The weighted count.
    """

    def __init__(self, patience: int, variable_count: int, initial_score: float) -> None:
        size = min(variable_count, FULL_PATIENCE_VARIABLES) + PATIENCE_VARIABLE_OFFSET
        self._limit = patience * size / (FULL_PATIENCE_VARIABLES + PATIENCE_VARIABLE_OFFSET)
        self._initial_score = initial_score
        self._reference_score = initial_score
        self.stalled_rounds = 0.0

    @property
    def has_stalled(self) -> bool:
        """Whether the search should stop."""
        return self.stalled_rounds >= self._limit

    def is_progress(self, score: float) -> bool:
        """Return whether `score` is significantly above that of the last round with progress."""
        min_gain = max(MIN_RELATIVE_GAIN * (score - self._initial_score), SCORE_TOLERANCE)
        return score > self._reference_score + min_gain

    def record_round(self, score: float, work: int) -> None:
        """Count a round that cost `work`, after which the best graph has `score`."""
        if self.is_progress(score):
            self._reference_score = score
            self.stalled_rounds = 0.0
        else:
            self.stalled_rounds += min(max(work / WORK_PER_STALLED_ROUND, 1), MAX_ROUND_WEIGHT)

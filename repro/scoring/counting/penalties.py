"""The part of a family's score that depends only on its size, with the structure prior."""

import math
from typing import NamedTuple

import numpy as np

from repro.jit.decorators import jit_internal, jit_noinline, jit_record
from repro.model.cases import Cases
from repro.scoring.scores import BIC, QNML, Hierarchical, LogLikelihood, Score


@jit_record
class Penalties(NamedTuple):
    """The parameters of `compute_penalty`. Each penalty is a multiple of `grid_spacing`.

    Attributes
    ----------
    per_parameter, per_arc : float
        The penalty for each free parameter, and for each parent.
    regret_case_count : float
        The number of cases under qNML, otherwise 0.
    grid_spacing : float
        As in `ScoreTermTables`.
    """

    per_parameter: float
    per_arc: float
    regret_case_count: float
    grid_spacing: float


def create_penalties(cases: Cases, score: Score | LogLikelihood, grid_spacing: float) -> Penalties:
    """Return the penalties of `score` on `cases`."""
    case_count = float(cases.rows * cases.row_weight)
    per_parameter = 0.0
    if isinstance(score, BIC):
        per_parameter = math.log(case_count) / 2
    elif isinstance(score, Hierarchical):
        per_parameter = score.parameter_penalty
    per_arc = math.log(len(cases.nodes)) + 1 if score.arc_penalty == "auto" else score.arc_penalty
    return Penalties(
        per_parameter=round(per_parameter / grid_spacing) * grid_spacing,
        per_arc=round(per_arc / grid_spacing) * grid_spacing,
        regret_case_count=case_count if isinstance(score, QNML) else 0.0,
        grid_spacing=grid_spacing,
    )


@jit_internal
def compute_penalty(
    penalties: Penalties, arity: int, configuration_count: float, parent_count: int
) -> float:
    """Return the penalty of a family. It never falls when a parent is added."""
    penalty = penalties.per_parameter * (configuration_count * (arity - 1))
    if penalties.regret_case_count:
        penalty += _compute_regret(penalties, configuration_count * arity)
        penalty -= _compute_regret(penalties, configuration_count)
    return penalty + penalties.per_arc * parent_count


@jit_noinline
def _compute_regret(penalties: Penalties, cell_count: float) -> float:
    """Return the minimax regret of a multinomial, by Szpankowski and Weinberger's approximation."""
    if cell_count == 1:
        return 0.0
    case_count = penalties.regret_case_count
    ratio = cell_count / case_count
    # C - 1, for C = (1 + sqrt(1 + 4 / ratio)) / 2, in a form that is accurate for a large ratio.
    excess = 2 / ratio / (1 + math.sqrt(1 + 4 / ratio))
    regret = case_count * (math.log(ratio) + (ratio + 2) * math.log1p(excess) - 1 / (1 + excess))
    regret -= math.log(1 + excess + 2 / ratio) / 2
    return np.rint(regret / penalties.grid_spacing) * penalties.grid_spacing

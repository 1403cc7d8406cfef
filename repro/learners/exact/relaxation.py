"""The linear relaxation of choosing one family for each child, solved by HiGHS.

It minimizes the loss: the score given up relative to each child's best family. The linear program
(LP) holds only a few of the cuts as rows, and only a few of the families as columns. Its duals
price all families, and give a Lagrangian bound that is valid however inexact they are.
"""

from collections.abc import Callable
from typing import NamedTuple

import highspy
import numpy as np

from repro.jit.bitset_iterator import iterate_bits
from repro.jit.bitsets import create_bitsets, unpack_bits
from repro.jit.decorators import jit_kernel
from repro.learners.exact.cut_separation import Cuts, Selection
from repro.learners.parent_sets.candidates import CandidateParentSets, get_best_scores

ZERO_TOLERANCE = 1e-7  # HiGHS's own: smaller weights, slacks and reduced costs count as 0.
COLUMNS_PER_VARIABLE = 10  # Beyond this many, the least promising columns are deleted.
NEW_COLUMNS_PER_VARIABLE = 5
MAX_COMPARED_CUTS = 500
MAX_CUT_SIMILARITY = 0.95  # the cosine between two rows that are added together
MAX_SLACK_ROUNDS = 2  # A cut is deleted after this many consecutive rounds with slack.
ITERATIONS_PER_CHECKPOINT = 500
COEFFICIENTS_PER_CHECKPOINT = 10**7
ITERATIONS_PER_PROBE = 40
HIGHS_OPTIONS: dict[str, int | str] = {
    "output_flag": False,
    "presolve": "off",
    "simplex_scale_strategy": 0,  # All coefficients are 1.
    "simplex_dual_edge_weight_strategy": 2,  # steepest edge
}


class RelaxedSolution(NamedTuple):
    """A solution of the LP, and what its duals prove about the allowed families.

    Attributes
    ----------
    weights : ndarray of float64, shape (family_count,)
    min_loss : float
        A lower bound on the loss of every DAG of allowed families.
    reduced_costs : ndarray of float64, shape (family_count,)
        What each family adds to that bound if it is selected; inf if it is not allowed.
    tight_cuts : Cuts
        The cuts with a nonzero dual.
    """

    weights: np.ndarray
    min_loss: float
    reduced_costs: np.ndarray
    tight_cuts: Cuts


class Relaxation:
    """One LP for a whole search, so that each solve starts from the previous basis.

    Parameters
    ----------
    candidates : CandidateParentSets
    run_checkpoint : callable
        Called between bounded amounts of work. It may raise to stop the search.

    Attributes
    ----------
    losses : ndarray of float64, shape (family_count,)
    """

    def __init__(self, candidates: CandidateParentSets, run_checkpoint: Callable[[], None]) -> None:
        self.losses = get_best_scores(candidates)[candidates.children] - candidates.scores
        self._candidates = candidates
        self._run_checkpoint = run_checkpoint
        self._variable_count = len(candidates.child_offsets) - 1
        self._column_families = np.zeros(0, dtype=np.int64)
        self._cuts = Cuts.create_empty(self._variable_count)
        self._covered_families = self._find_covered_families(self._cuts)
        self._slack_rounds = np.zeros(0, dtype=np.int64)
        self._loss = 0.0  # of the last solution
        self._highs = highspy.Highs()
        for name, value in HIGHS_OPTIONS.items():
            self._highs.setOptionValue(name, value)
        # The first rows make the weights of each child's families sum to 1. The cuts follow.
        ones = np.ones(self._variable_count)
        self._highs.addRows(len(ones), ones, ones, *_compress_rows(np.zeros((len(ones), 0))))

    def solve_program(self, is_allowed: np.ndarray, dag_families: np.ndarray) -> RelaxedSolution:
        """Return the optimum over the families that `is_allowed` flags.

        `dag_families` must be allowed and form a DAG. Their columns keep the LP feasible.
        """
        self._add_columns(np.setdiff1d(dag_families, self._column_families))
        self._restrict_columns(is_allowed)
        while True:
            self._solve_restricted_program()
            solution = self._price_families(is_allowed)
            entering_families = self._select_entering_families(solution.reduced_costs)
            if len(entering_families) == 0:
                self._delete_unused_rows_and_columns(solution.reduced_costs)
                return solution
            self._add_columns(entering_families)

    def add_cuts(self, cuts: Cuts, violations: np.ndarray) -> None:
        """Add the deepest of `cuts`, skipping those that are nearly parallel to a deeper one."""
        children = self._candidates.children[self._column_families]
        parents = self._candidates.parents[self._column_families]
        rows = unpack_bits(cuts.find_covered_families(children, parents), len(children))
        indexes = _select_diverse_rows(rows, violations)[: self._variable_count]
        cuts = cuts.select_cuts(indexes)
        lower_bounds = np.full(len(indexes), -np.inf)
        self._highs.addRows(
            len(indexes), lower_bounds, cuts.compute_upper_bounds(), *_compress_rows(rows[indexes])
        )
        self._cuts = Cuts.concatenate(self._cuts, cuts)
        covered_families = self._find_covered_families(cuts)
        self._covered_families = np.concatenate([self._covered_families, covered_families])
        self._slack_rounds = np.concatenate([self._slack_rounds, np.zeros_like(indexes)])

    def estimate_loss_rises(self, restrictions: list[np.ndarray]) -> list[float]:
        """Estimate how much the LP's loss rises if only the families of each mask are allowed."""
        highs = self._highs
        self._run_checkpoint()
        basis = highs.getBasis()
        highs.setOptionValue("simplex_iteration_limit", ITERATIONS_PER_PROBE)
        rises = []
        for is_allowed in restrictions:
            self._restrict_columns(is_allowed)
            highs.run()
            is_infeasible = highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible
            rises.append(np.inf if is_infeasible else highs.getObjectiveValue() - self._loss)
            highs.setBasis(basis)
        return rises

    def get_selection(self, solution: RelaxedSolution) -> Selection:
        """Return the families with a positive weight in `solution`."""
        families = np.flatnonzero(solution.weights > ZERO_TOLERANCE)
        is_parent = unpack_bits(self._candidates.parents[families], self._variable_count)
        return Selection(self._candidates.children[families], is_parent, solution.weights[families])

    def _find_covered_families(self, cuts: Cuts) -> np.ndarray:
        children = self._candidates.children
        covered_families = create_bitsets(len(cuts.ranks), bit_count=len(children))
        batch_size = 1 + COEFFICIENTS_PER_CHECKPOINT // len(children)
        for start in range(0, len(cuts.ranks), batch_size):
            self._run_checkpoint()
            batch = slice(start, start + batch_size)
            covered_families[batch] = cuts.select_cuts(batch).find_covered_families(
                children, self._candidates.parents
            )
        return covered_families

    def _restrict_columns(self, is_allowed: np.ndarray) -> None:
        column_count = len(self._column_families)
        upper_bounds = is_allowed[self._column_families].astype(float)
        self._highs.changeColsBounds(
            column_count, np.arange(column_count), np.zeros(column_count), upper_bounds
        )

    def _solve_restricted_program(self) -> None:
        """Solve the LP over its columns, from scratch if the previous basis leads to a failure.

        A second failure leaves an inexact solution, which can only weaken the bound.
        """
        if self._run_simplex() != highspy.HighsModelStatus.kOptimal:
            self._highs.clearSolver()
            self._run_simplex()
        self._loss = self._highs.getObjectiveValue()

    def _run_simplex(self) -> highspy.HighsModelStatus:
        iteration_limit = 0
        status = highspy.HighsModelStatus.kIterationLimit
        while status == highspy.HighsModelStatus.kIterationLimit:
            self._run_checkpoint()
            iteration_limit += ITERATIONS_PER_CHECKPOINT  # A fixed limit could repeat a stall.
            self._highs.setOptionValue("simplex_iteration_limit", iteration_limit)
            self._highs.run()
            status = self._highs.getModelStatus()
        return status

    def _price_families(self, is_allowed: np.ndarray) -> RelaxedSolution:
        """Return the LP's solution, and price every family with the duals of the cuts."""
        lp_solution = self._highs.getSolution()
        weights = np.zeros(len(self.losses))
        weights[self._column_families] = lp_solution.col_value
        penalties = np.maximum(-np.array(lp_solution.row_dual[self._variable_count :]), 0)
        costs = np.where(is_allowed, self.losses, np.inf)
        _add_penalties(costs, penalties, self._covered_families)
        min_costs = np.minimum.reduceat(costs, self._candidates.child_offsets[:-1])
        return RelaxedSolution(
            weights=weights,
            min_loss=float(min_costs.sum() - (penalties * self._cuts.compute_upper_bounds()).sum()),
            reduced_costs=costs - min_costs[self._candidates.children],
            tight_cuts=self._cuts.select_cuts(penalties > 0),
        )

    def _select_entering_families(self, reduced_costs: np.ndarray) -> np.ndarray:
        """Return the families that cost less than all columns of their child, by the most."""
        children = self._candidates.children
        column_costs = np.full(self._variable_count, np.inf)
        columns = self._column_families
        np.minimum.at(column_costs, children[columns], reduced_costs[columns])
        gains = column_costs[children] - reduced_costs
        families = np.flatnonzero(gains > ZERO_TOLERANCE / self._variable_count)
        ranking = np.argsort(-gains[families], kind="stable")
        return families[ranking[: NEW_COLUMNS_PER_VARIABLE * self._variable_count]]

    def _add_columns(self, families: np.ndarray) -> None:
        is_child = self._candidates.children[families, None] == np.arange(self._variable_count)
        is_covered = self._covered_families[:, families >> 6] >> (families & 63) & 1
        self._highs.addCols(
            len(families),
            self.losses[families],
            np.zeros(len(families)),
            np.ones(len(families)),
            *_compress_rows(np.hstack([is_child, is_covered.T])),
        )
        self._column_families = np.concatenate([self._column_families, families])

    def _delete_unused_rows_and_columns(self, reduced_costs: np.ndarray) -> None:
        """Delete long-slack cuts and the costliest nonbasic columns. The basis stays optimal."""
        lp_solution = self._highs.getSolution()
        slacks = self._cuts.compute_upper_bounds() - lp_solution.row_value[self._variable_count :]
        self._slack_rounds = np.where(slacks > ZERO_TOLERANCE, self._slack_rounds + 1, 0)
        is_kept = self._slack_rounds < MAX_SLACK_ROUNDS
        rows = self._variable_count + np.flatnonzero(~is_kept)
        self._highs.deleteRows(len(rows), rows)
        self._cuts = self._cuts.select_cuts(is_kept)
        self._covered_families = self._covered_families[is_kept]
        self._slack_rounds = self._slack_rounds[is_kept]

        ranking = np.argsort(reduced_costs[self._column_families], kind="stable")
        columns = np.sort(ranking[COLUMNS_PER_VARIABLE * self._variable_count :])
        columns = columns[np.abs(lp_solution.col_dual)[columns] > ZERO_TOLERANCE]
        self._highs.deleteCols(len(columns), columns)
        self._column_families = np.delete(self._column_families, columns)


def _compress_rows(matrix: np.ndarray) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
    """Return the 0/1 `matrix` as HiGHS takes it: nonzero count, row starts, indexes and values."""
    rows, columns = matrix.nonzero()
    return len(rows), rows.searchsorted(np.arange(len(matrix))), columns, np.ones(len(rows))


def _select_diverse_rows(rows: np.ndarray, violations: np.ndarray) -> np.ndarray:
    """Return the indexes of 0/1 `rows` by descending depth, without nearly parallel ones."""
    norms = np.sqrt(rows.sum(axis=1))
    ranking = np.argsort(-violations / norms, kind="stable")[:MAX_COMPARED_CUTS]
    ranked_rows = rows[ranking].astype(np.float32)  # Sums of 0s and 1s are exact in any order.
    max_products = MAX_CUT_SIMILARITY * np.outer(norms[ranking], norms[ranking])
    is_similar = ranked_rows @ ranked_rows.T > max_products
    is_selected = np.ones(len(ranking), dtype=bool)
    for index in range(len(ranking)):
        if is_selected[index]:
            is_selected[index + 1 :] &= ~is_similar[index, index + 1 :]
    return ranking[is_selected]


@jit_kernel
def _add_penalties(costs: np.ndarray, penalties: np.ndarray, covered_families: np.ndarray) -> None:
    """Add each cut's penalty to the `costs` of the families in its bitset, in place."""
    for cut in range(len(penalties)):
        if penalties[cut] > 0:
            for family in iterate_bits(covered_families[cut]):
                costs[family] += penalties[cut]

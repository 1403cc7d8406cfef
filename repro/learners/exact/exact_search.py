"""Exact search: the optimal graph under a parent limit, with a proof."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from repro._support.errors import InputError, build_unknown_name_error
from repro.learners.base import BaseLearner, Proof, SearchReport
from repro.learners.exact.bounds import compute_parent_limits, compute_saturated_log_likelihood
from repro.learners.exact.dynamic_programming import MAX_VARIABLES, solve_dynamic_program
from repro.learners.ordering.order_search import Order
from repro.learners.parent_sets.candidates import get_best_scores
from repro.learners.parent_sets.exhaustive import extend_all_families
from repro.learners.parent_sets.generator import CandidateGenerator
from repro.model.constraints import Constraints
from repro.model.graph import Graph
from repro.scoring.scorer import Scorer

DYNAMIC_PROGRAMMING = "dynamic-programming"
BRANCH_AND_CUT = "branch-and-cut"
METHODS = ("auto", DYNAMIC_PROGRAMMING, BRANCH_AND_CUT)
WARM_START_LEARNER = Order(patience=6)


@dataclass(frozen=True)
class Exact(BaseLearner):
    """Exact search, which proves its graph optimal under the constraints. Learner ``"exact"``.

    A short order search provides a first graph. Then every legal family is scored, those that do
    not beat all subsets of their parents are pruned, and a solver selects the best acyclic
    combination of the rest. The result does not depend on the seed.

    Parameters
    ----------
    method : {"auto", "dynamic-programming", "branch-and-cut"}, default "auto"
        The solver. Dynamic programming over subsets [1]_ takes at most 25 variables and 300 MB.
        Branch and cut solves an integer program [2]_ [3]_, with HiGHS for its relaxations.
        ``"auto"`` chooses dynamic programming for up to 25 variables, and branch and cut for more.

    Raises
    ------
    InputError
        If `method` is unknown. `learn` also raises it if `method` cannot take the number of
        variables, or if there are too many families to score; the message then names a
        ``max_parents`` that is feasible.

    See Also
    --------
    Order : The default learner, which scales further but gives no proof.

    Notes
    -----
    ``result.proof`` says whether the graph is proven optimal, and under which parent limit. If
    the search reaches its time limit, or the candidate parent sets exceed about 256 MB,
    ``proof.proven`` is False and ``proof.upper_bound`` is still valid. The wall time of branch
    and cut is unpredictable, so pass a ``time_limit`` on new problems.

    References
    ----------
    .. [1] T. Silander and P. Myllymäki (2006). A simple approach for finding the globally optimal
       Bayesian network structure. Proceedings of UAI 22, 445-452.
    .. [2] T. Jaakkola, D. Sontag, A. Globerson and M. Meila (2010). Learning Bayesian network
       structure using LP relaxations. Proceedings of AISTATS 13, 358-365.
    .. [3] J. Cussens (2011). Bayesian network learning with cutting planes. Proceedings of
       UAI 27, 153-160.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("asia").sample(1000, seed=0)
    >>> proof = repro.learn(cases, repro.Exact(), max_parents=3).proof
    >>> proof.proven, proof.max_parents, proof.method
    (True, 3, 'dynamic-programming')
    """

    method: str = "auto"

    deterministic = True

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise build_unknown_name_error("method", self.method, METHODS)

    def run_search(
        self,
        scorer: Scorer,
        constraints: Constraints,
        rng: np.random.Generator,
        start: Graph,
        report: SearchReport,
    ) -> Iterator[Graph]:
        """Yield the warm start and then the optimum. `report.proof` is valid throughout."""
        method = self._resolve_method(scorer.size)
        parent_limits = compute_parent_limits(scorer, constraints)
        saturated_bound = compute_saturated_log_likelihood(scorer.cases)

        def report_bound(upper_bound: float) -> None:
            upper_bound = min(upper_bound, saturated_bound)
            report.proof = Proof(False, upper_bound, constraints.max_parents, method)

        report_bound(saturated_bound)
        for best_graph in WARM_START_LEARNER(scorer, constraints, np.random.default_rng(0), start):
            scorer.scheduler.run_checkpoint(best_graph)
        yield best_graph

        generator = CandidateGenerator(scorer, constraints, max_extensions=scorer.size)
        for _ in extend_all_families(generator, parent_limits):
            if generator.is_full:
                return
        candidates = generator.candidates
        report_bound(float(get_best_scores(candidates).sum()))

        if method == DYNAMIC_PROGRAMMING:
            best_graph = solve_dynamic_program(scorer, candidates)
        else:
            # Imported on demand, because HiGHS and SciPy are slow to load.
            from repro.learners.exact.branch_and_cut import solve_branch_and_cut

            best_graph = solve_branch_and_cut(scorer, candidates, best_graph, report_bound)
        scorer.scheduler.run_checkpoint(best_graph)
        optimum = scorer.total(best_graph, counted=False)
        report.proof = Proof(True, optimum, constraints.max_parents, method)
        yield best_graph

    def _resolve_method(self, variable_count: int) -> str:
        """Return the solver for `variable_count` variables, or raise `InputError`."""
        if self.method == "auto":
            return DYNAMIC_PROGRAMMING if variable_count <= MAX_VARIABLES else BRANCH_AND_CUT
        if self.method == DYNAMIC_PROGRAMMING and variable_count > MAX_VARIABLES:
            raise InputError(
                f"method {DYNAMIC_PROGRAMMING!r} takes at most {MAX_VARIABLES} variables, not "
                f"{variable_count:,}; use method {BRANCH_AND_CUT!r}"
            )
        return self.method

"""A structure learning problem, and the setup of a search on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from repro._support.errors import InputError
from repro._support.parameters import format_parameter
from repro.learners.base import Proof
from repro.learners.driver import Effort, SearchDriver, Step
from repro.model.arcs import Arc, Node, convert_arcs_to_indexes, index_nodes
from repro.model.cases import Cases
from repro.model.constraints import Constraints, build_constraints
from repro.model.dag import DAG
from repro.model.graph import Graph, convert_to_graph
from repro.scoring.scorer import Scorer
from repro.scoring.scores import Score


class RemovedLink(NamedTuple):
    """Two variables that a search linked only because `binned_nodes` have coarse bins."""

    pair: Arc
    binned_nodes: tuple[Node, ...]


@dataclass(frozen=True)
class SearchOutcome:
    """The fields of a `Result` that a search determines. The last step has the best graph."""

    trace: list[Step]
    effort: Effort
    stopped: str | None
    proof: Proof | None
    removed_links: tuple[RemovedLink, ...] = ()


@dataclass(frozen=True)
class SearchProblem:
    """The score, constraints and limits of a search, with variables given by name.

    One problem therefore applies to any resample of the rows and any order of the columns. The
    fields are the parameters of `repro.learn` that have the same names. If `allowed_arcs` is given,
    all other arcs are forbidden too.
    """

    score: Score
    required: Sequence[Arc] = ()
    forbidden: Sequence[Arc] = ()
    tiers: Sequence[Iterable[Node]] = ()
    max_parents: int | None = None
    start: DAG | Iterable[Arc] | None = None
    time_limit: float | None = None
    max_evaluations: int | None = None
    allowed_arcs: Sequence[Arc] | None = None
    jobs: int = 1

    def create_driver(
        self,
        cases: Cases,
        count_effort: bool = False,
        progress: Callable[[Step], object] | None = None,
    ) -> SearchDriver:
        """Return a driver that is ready to run a learner on `cases`.

        Raises `InputError` if the constraints name an unknown variable, contradict each other or
        exclude the start graph.
        """
        constraints = build_constraints(
            cases.nodes, self.required, self.forbidden, self.tiers, self.max_parents
        )
        start_graph = self._build_start_graph(constraints, cases.nodes)
        # An arc at a constant variable changes no score, so a stochastic search would keep some.
        constraints = constraints.isolate_variables(cases.arities == 1)
        if self.allowed_arcs is not None:
            allowed_indexes = convert_arcs_to_indexes(self.allowed_arcs, index_nodes(cases.nodes))
            constraints = constraints.restrict_to_arcs(Graph(len(cases.nodes), allowed_indexes))
        start_graph.bits &= constraints.allowed
        is_counting_effort = count_effort or self.max_evaluations is not None
        scorer = Scorer(cases, self.score, is_counting_effort)
        # One log has all requests, and `max_evaluations` depends on their order.
        scorer.scheduler.jobs = 1 if is_counting_effort else self.jobs
        return SearchDriver(
            scorer, constraints, start_graph, self.time_limit, progress, self.max_evaluations
        )

    def _build_start_graph(self, constraints: Constraints, nodes: tuple[Node, ...]) -> Graph:
        """Return the union of `start` and the required arcs, checked against `constraints`."""
        graph = constraints.create_required_graph()
        if self.start is None:
            return graph
        description = f"the {format_parameter('start')} graph"
        try:
            graph.bits |= convert_to_graph(self.start, nodes).bits
        except InputError as error:
            raise InputError(f"{description}: {error}") from None
        constraints.check_graph(graph, nodes, description)
        return graph

"""The learner protocol, and the base class of the built-in learners."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from repro._support.errors import InputError
from repro._support.parameters import format_parameter
from repro.model.constraints import Constraints
from repro.model.cpdag import CPDAG
from repro.model.graph import Graph
from repro.scoring.scorer import Scorer

MAX_POPULATION_BITS = 2**32  # 512 MB of adjacency matrices

# A learner is any generator function with the signature of `BaseLearner.__call__`.
Learner = Callable[[Scorer, Constraints, np.random.Generator, Graph], Iterator[Graph | CPDAG]]


@dataclass(frozen=True)
class Proof:
    """What exact search proved about the optimal score.

    Attributes
    ----------
    proven : bool
        Whether the learned graph reaches `upper_bound`, and so is optimal. It is False if the
        search stopped early.
    upper_bound : float
        No graph that satisfies the constraints and `max_parents` has a higher score.
    max_parents : int
        The limit on each variable's number of parents under which the bound holds.
    method : str
        The name of the algorithm that computed the bound.
    """

    proven: bool
    upper_bound: float
    max_parents: int
    method: str


@dataclass
class SearchReport:
    """What a built-in learner reports besides graphs. It stays valid if the search stops early.

    Attributes
    ----------
    score_no_hc : float or None
        The best score before the final hill climbing of an ant colony or an EDA.
    best_iteration : int or None
        It, if the learner defines it otherwise than as the iteration that found the best graph.
    proof : Proof or None
        The latest bound of exact search.
    """

    score_no_hc: float | None = None
    best_iteration: int | None = None
    proof: Proof | None = None


@dataclass(frozen=True)
class BaseLearner:
    """A built-in learner: its fields are its parameters, and `run_search` is its algorithm.

    Attributes
    ----------
    deterministic : bool
        Whether every seed gives the same graph. A study runs such a learner once per data set.
    """

    deterministic: ClassVar[bool] = False

    @property
    def requires_time_limit(self) -> bool:
        """Whether only a time limit ends the search."""
        return False

    def __call__(
        self, scorer: Scorer, constraints: Constraints, rng: np.random.Generator, start: Graph
    ) -> Iterator[Graph]:
        """Start a search. `repro.learn` is the usual way to run one.

        Parameters
        ----------
        scorer : Scorer
            Scores families on the cases, and counts the requests.
        constraints : Constraints
            The required and allowed arcs, and the parent limit.
        rng : numpy.random.Generator
            The only source of randomness.
        start : Graph
            The initial graph, which satisfies `constraints`.

        Returns
        -------
        iterator of Graph
            One graph per iteration. The last is not necessarily the best. `PC` yields a CPDAG on
            variable indexes instead: its own graph, which becomes the result whatever its score.
        """
        return self.run_search(scorer, constraints, rng, start, SearchReport())

    def run_search(
        self,
        scorer: Scorer,
        constraints: Constraints,
        rng: np.random.Generator,
        start: Graph,
        report: SearchReport,
    ) -> Iterator[Graph]:
        """Run the algorithm. Each built-in learner implements this method.

        Parameters
        ----------
        scorer, constraints, rng, start
            As in `__call__`.
        report : SearchReport
            Modified in place, by the learners that have more to report than graphs.

        Yields
        ------
        Graph
            One graph per iteration. It must satisfy `constraints`; the driver does not check.
        """
        raise NotImplementedError


def check_time_limit(learner: Learner, time_limit: float | None) -> None:
    """Raise `InputError` if `learner` would never end under `time_limit`."""
    if time_limit is None and isinstance(learner, BaseLearner) and learner.requires_time_limit:
        raise InputError(
            "the learner has until_time_limit set, so it would never stop; "
            f"set {format_parameter('time_limit')} too"
        )


def check_population_size(name: str, graph_count: int, variable_count: int) -> None:
    """Raise `InputError` if `graph_count` graphs, set by the parameter `name`, exceed the limit."""
    bits_per_graph = variable_count * max(variable_count, 64)
    if graph_count * bits_per_graph > MAX_POPULATION_BITS:
        raise InputError(
            f"{graph_count:,} graphs on {variable_count:,} variables are too many; "
            f"lower {format_parameter(name)} to at most {MAX_POPULATION_BITS // bits_per_graph:,}"
        )

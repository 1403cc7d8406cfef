"""`repro.AntColony` and `repro.BeeColony`: the two papers' searches, one step at a time."""

from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from repro._support.errors import InputError
from repro._support.validation import check_count
from repro.api.docstrings import append_table_option_docs
from repro.learners.population import ant_colony, bee_colony
from repro.learners.population.ant_colony import AcoB
from repro.learners.population.bee_colony import Mmabc
from repro.learners.problem import SearchProblem
from repro.model.cases import Cases
from repro.model.constraints import Constraints
from repro.model.graph import Graph
from repro.preprocessing.fit_encoding import fit_encoding
from repro.preprocessing.options import TableOptions
from repro.scoring.scorer import Scorer
from repro.scoring.scores import Score, resolve_score


@append_table_option_docs
class AntColony(ant_colony.AntColony):
    """One run of ACO-B, with a method for each step of its main loop.

    An iteration is `send_ants`, optionally `run_local_searches`, and `update_global_pheromone`.
    A variant replaces a step: it edits `pheromone`, or passes the results of its own local search
    to `update_best_graph`. The ants' construction stays compiled. Variables are indexes.

    Parameters
    ----------
    cases : DataFrame
        One row for each case. Inside a learner, use `from_search` instead.
    settings : AcoB, default AcoB()
        The parameters. `iterations` and `climb_every` have no effect, since you write the loop.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "k2"
        The score. The default is the paper's.
    seed : int, default 0
        The random seed. The paper's loop gives the graphs of `repro.learn` with this seed.
    **table
        The table options, such as `bins`, `drop` and `missing`.

    Attributes
    ----------
    nodes : tuple
        The name of each variable, by index.
    settings, scorer, constraints
        The parameters, and what a learner is given. With a skeleton, `constraints` includes it.
    best : Graph
        The best graph so far, G+. The first is that of `K2SN`.
    best_score : float
        The score of `best`.
    scores : ndarray
        The score of each graph of the latest `send_ants`.
    initial_pheromone : float
        τ0 = 1 / (n |f(G_K2SN)|), the unit of `pheromone`.

    Raises
    ------
    InputError
        If the table or an argument is invalid.

    Examples
    --------
    >>> import repro
    >>> cases = repro.load_network("alarm").sample(1000, seed=0)
    >>> colony = repro.AntColony(cases, repro.AcoB(ants=5))
    >>> first_score = colony.best_score
    >>> for _ in range(20):
    ...     graphs = colony.send_ants()
    ...     colony.pheromone *= 0.9  # All arcs evaporate, unlike in ACO-B.
    ...     for arc in colony.best.arcs:
    ...         colony.pheromone[arc] += 0.5
    >>> colony.best_score > first_score
    True
    """

    def __init__(
        self,
        cases: pd.DataFrame | Cases,
        settings: AcoB = AcoB(),  # noqa: B008 (It is frozen.)
        score: str | Score = "k2",
        seed: int = 0,
        **table: Unpack[TableOptions],
    ) -> None:
        _check_settings(settings, AcoB)
        super().__init__(settings, *_create_search_arguments(cases, score, seed, table))

    @classmethod
    def from_search(
        cls,
        scorer: Scorer,
        constraints: Constraints,
        rng: np.random.Generator,
        start: Graph,
        settings: AcoB = AcoB(),  # noqa: B008
    ) -> Self:
        """Create a colony inside a learner, so that it shares that search's limits and effort.

        Parameters
        ----------
        scorer, constraints, rng, start
            The learner's four arguments. `start` is the first best graph if it beats K2SN's.
        settings : AcoB, default AcoB()
            The parameters.

        Returns
        -------
        AntColony
        """
        _check_settings(settings, AcoB)
        constraints.check_graph(start, scorer.cases.nodes, "start")
        colony = cls.__new__(cls)
        ant_colony.AntColony.__init__(colony, settings, scorer, constraints, rng, start)
        return colony


@append_table_option_docs
class BeeColony(bee_colony.BeeColony):
    """One run of MMABC, with a method for each phase of its main loop.

    An iteration is `send_employed`, `send_onlookers` and `send_scout`. A variant passes its own
    `move` to the first two. Variables are indexes.

    Parameters
    ----------
    cases : DataFrame
        One row for each case. Inside a learner, use `from_search` instead.
    settings : Mmabc, default Mmabc()
        The parameters. `iterations` has no effect, since you write the loop.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "k2"
        The score. The default is the paper's.
    seed : int, default 0
        The random seed. The paper's loop gives the graphs of `repro.learn` with this seed.
    **table
        The table options, such as `bins`, `drop` and `missing`.

    Attributes
    ----------
    nodes : tuple
        The name of each variable, by index.
    settings, scorer, constraints, rng
        The parameters, and what a learner is given. By default `constraints` includes the skeleton.
    skeleton : Graph
        MMPC's skeleton, with each edge in both directions.
    scores : ndarray of shape (source count,)
        The score of each food source.
    trials : ndarray of shape (source count,)
        The number of visits since each source last improved.
    best : Graph
        The best graph so far.
    best_score : float
        The score of `best`.

    Raises
    ------
    InputError
        If the table or an argument is invalid.

    Examples
    --------
    Employed bees that make the best insertion into a random variable:

    >>> import repro
    >>> colony = repro.BeeColony(repro.load_network("asia").sample(1000, seed=0))
    >>> def add_best_parent(graph, constraints, rng):
    ...     child = rng.integers(graph.size)
    ...     if candidates := constraints.list_addable_parents(graph, child):
    ...         gains = colony.scorer.gains(child, graph.parents(child), candidates)
    ...         graph.add(gains.argmax(), child)
    ...     return graph
    >>> first_score = colony.best_score
    >>> for _ in range(20):
    ...     colony.send_employed(add_best_parent)
    ...     colony.send_onlookers()
    ...     colony.send_scout()
    >>> colony.best_score > first_score
    True
    """

    def __init__(
        self,
        cases: pd.DataFrame | Cases,
        settings: Mmabc = Mmabc(),  # noqa: B008 (It is frozen.)
        score: str | Score = "k2",
        seed: int = 0,
        **table: Unpack[TableOptions],
    ) -> None:
        _check_settings(settings, Mmabc)
        super().__init__(settings, *_create_search_arguments(cases, score, seed, table))

    @classmethod
    def from_search(
        cls,
        scorer: Scorer,
        constraints: Constraints,
        rng: np.random.Generator,
        start: Graph,
        settings: Mmabc = Mmabc(),  # noqa: B008
    ) -> Self:
        """Create a colony inside a learner, so that it shares that search's limits and effort.

        Parameters
        ----------
        scorer, constraints, rng, start
            The learner's four arguments. `start` replaces the first source, unless it has only the
            required arcs.
        settings : Mmabc, default Mmabc()
            The parameters.

        Returns
        -------
        BeeColony
        """
        _check_settings(settings, Mmabc)
        constraints.check_graph(start, scorer.cases.nodes, "start")
        colony = cls.__new__(cls)
        bee_colony.BeeColony.__init__(colony, settings, scorer, constraints, rng, start)
        return colony


def _check_settings(settings: object, settings_class: type) -> None:
    if not isinstance(settings, settings_class):
        raise InputError(f"settings must be repro.{settings_class.__name__}(...), not {settings!r}")


def _create_search_arguments(
    cases: pd.DataFrame | Cases, score: str | Score, seed: int, table: Any
) -> tuple[Scorer, Constraints, np.random.Generator, Graph]:
    """Return the four arguments that `repro.learn` would pass to a learner."""
    check_count("seed", seed)
    encoded_cases, _ = fit_encoding(cases, **table)
    driver = SearchProblem(resolve_score(score)).create_driver(encoded_cases)
    return driver.scorer, driver.constraints, np.random.default_rng(seed), driver.trace[0].graph

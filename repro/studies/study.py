"""A grid of data sets, learners and seeds, and the table of its runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from repro._support.errors import InputError, build_unknown_name_error
from repro._support.validation import check_count, check_flag, check_range
from repro.api.network import Network
from repro.io.files import FilePath
from repro.learners.base import Learner, check_time_limit
from repro.model.arcs import Arc, Node, list_arcs, list_tiers
from repro.model.cases import Cases
from repro.model.constraints import build_constraints
from repro.samplers.sample import SAMPLERS
from repro.scoring.scores import Score, resolve_score
from repro.studies.configuration import (
    MAX_RUN_COUNT,
    Axis,
    CaseSource,
    LearnerSource,
    NetworkSource,
    load_case_tables,
    load_learners,
    load_metrics,
    load_networks,
    validate_integers,
)
from repro.studies.data_sets import DataSet
from repro.studies.measurement import TRACE_COLUMNS, LearnOptions, Task, is_deterministic
from repro.studies.metrics import CustomMetric
from repro.studies.runner import run_tasks


@dataclass(frozen=True, eq=False, init=False)
class Study:
    """A grid of runs: every learner, with every seed, on every data set.

    There is a data set for each combination of a network or case table, a size and a data seed.
    The constructor loads and validates everything, so no invalid setting surfaces during `run`.

    `networks`, `cases` and `learners` each take one item, a list of items, or a mapping from the
    labels to show to the items.

    Parameters
    ----------
    networks : str, path or Network, or a list or mapping of them, default ()
        The networks to sample: names of bundled networks, BIF files or `Network` objects.
    cases : path or pandas.DataFrame, or a list or mapping of them, default ()
        Case tables, which have no true graph. An item such as ``{"file": "survey.csv", "bins":
        3}`` passes keywords of `read_cases` and table options of `learn`, such as `weights`. Its
        ``"file"`` may be a DataFrame.
    sizes : iterable of int, default ()
        The numbers of cases, which `networks` require. A case table gives that many of its rows at
        random, or all of them if `sizes` is empty.
    data_seeds : iterable of int, default (0,)
        The seeds of the data sets. A data seed also shuffles the columns.
    sampler : {"forward", "gibbs"}, default "forward"
        The sampling method for `networks`.
    learners : str or learner, or a list or mapping of them, default ("order",)
        Names of presets, ``"module:function"``, objects such as ``AcoB(ants=20)``, or generator
        functions.
    seeds : iterable of int, default (0,)
        The seeds of the runs. A deterministic learner runs with the first one only.
    score : str or score object, default "bic"
        The score that all learners maximize, as in `learn`.
    max_parents : int, optional
        The maximum size of a parent set, for all learners.
    required, forbidden : iterable of (parent, child), default ()
        Arcs that every learned graph must have, or must not have.
    tiers : iterable of lists of variables, default ()
        No arc leads from a tier to an earlier one. All networks and case tables must have the
        variables that these three name.
    time_limit : float, optional
        The maximum wall time of each run, in seconds. A run that reaches it is not reproducible.
    max_evaluations : int, optional
        The budget of family scores (TEst) of each run, as in `learn`. It is reproducible.
    count_effort : bool, default True
        Count TEst, DEst and NVars. Disable it to compare wall times.
    traces : bool, default False
        Record every iteration, for `trace_table`.
    metrics : function or "module:function", or a list or mapping of them, default ()
        Further columns of the runs. Each is ``metric(dag, data_set)``, for a learned `DAG` and an
        item of `data_sets`, and returns a number. Give it the attribute ``higher_is_better`` for
        significance marks and ranks.

    Attributes
    ----------
    networks : mapping of str to Network
        The loaded networks by label.
    cases : mapping of str to Cases
        The encoded case tables by label.
    learners : mapping of str to learner
        The resolved learners by label.
    metrics : mapping of str to function
        The custom metrics by column name.
    score : score object
        The resolved score.
    sizes, data_seeds, seeds : tuple of int
        As given.
    sampler, max_parents, required, forbidden, tiers, time_limit, max_evaluations
        As given.
    count_effort, traces : bool
        As given.

    Raises
    ------
    InputError
        If a setting is invalid, a file cannot be read, or the grid exceeds a million runs.

    See Also
    --------
    read_study : Read a study from a TOML file.

    Examples
    --------
    >>> import repro
    >>> study = repro.Study(
    ...     networks=["asia"],
    ...     sizes=[200, 1000],
    ...     learners={"hc": "hc", "5 ants": repro.AcoB(ants=5, iterations=10)},
    ...     seeds=range(3),
    ... )
    >>> len(study)  # "hc" is deterministic, so it runs once on each data set.
    8
    >>> runs = study.run(jobs=1)
    >>> runs[["size", "learner", "seed"]].head(5)
       size learner  seed
    0   200      hc     0
    1   200  5 ants     0
    2   200  5 ants     1
    3   200  5 ants     2
    4  1000      hc     0
    """

    networks: Mapping[str, Network]
    cases: Mapping[str, Cases]
    sizes: Sequence[int]
    data_seeds: Sequence[int]
    sampler: str
    learners: Mapping[str, Learner]
    seeds: Sequence[int]
    score: Score
    max_parents: int | None
    required: Sequence[Arc]
    forbidden: Sequence[Arc]
    tiers: Sequence[Sequence[Node]]
    time_limit: float | None
    max_evaluations: int | None
    count_effort: bool
    traces: bool
    metrics: Mapping[str, CustomMetric]

    def __init__(
        self,
        networks: Axis[NetworkSource] = (),
        *,
        cases: Axis[CaseSource] = (),
        sizes: Iterable[int] = (),
        data_seeds: Iterable[int] = (0,),
        sampler: str = "forward",
        learners: Axis[LearnerSource] = ("order",),
        seeds: Iterable[int] = (0,),
        score: str | Score = "bic",
        max_parents: int | None = None,
        required: Iterable[Arc] = (),
        forbidden: Iterable[Arc] = (),
        tiers: Iterable[Iterable[Node]] = (),
        time_limit: float | None = None,
        max_evaluations: int | None = None,
        count_effort: bool = True,
        traces: bool = False,
        metrics: Axis[CustomMetric | str] = (),
    ) -> None:
        if str(sampler).lower() not in SAMPLERS:
            raise build_unknown_name_error("sampler", sampler, SAMPLERS)
        if max_parents is not None:
            check_count("max_parents", max_parents)
        if time_limit is not None:
            check_range("time_limit", time_limit, 0)
        if max_evaluations is not None:
            check_count("max_evaluations", max_evaluations)
        check_flag("count_effort", count_effort)
        check_flag("traces", traces)
        vars(self).update(  # A frozen dataclass refuses ordinary assignments.
            sizes=validate_integers("sizes", sizes, minimum=1),
            data_seeds=validate_integers("data_seeds", data_seeds),
            seeds=validate_integers("seeds", seeds),
            sampler=sampler.lower(),
            score=resolve_score(score),
            max_parents=max_parents,
            required=list_arcs(required),
            forbidden=list_arcs(forbidden),
            tiers=list_tiers(tiers),
            time_limit=time_limit,
            max_evaluations=max_evaluations,
            count_effort=bool(count_effort),
            traces=bool(traces),
            metrics=load_metrics(metrics),
            learners=load_learners(learners),
            networks=load_networks(networks),
            cases=load_case_tables(cases),
        )
        for learner in self.learners.values():
            check_time_limit(learner, time_limit)
        self._check_grid()
        self._check_constraints()

    def __len__(self) -> int:
        """Return the number of runs."""
        return self._count_runs()

    def data_sets(self) -> Iterator[DataSet]:
        """Generate the data sets one at a time, in the order of the grid.

        Yields
        ------
        DataSet
            The `cases` that the runs learn from, and their true graph, `truth`.

        Examples
        --------
        >>> import repro
        >>> study = repro.Study("asia", sizes=[100, 200], data_seeds=[0, 1])
        >>> [(data_set.size, data_set.seed) for data_set in study.data_sets()]
        [(100, 0), (100, 1), (200, 0), (200, 1)]
        """
        for name, network in self.networks.items():
            for sample_size, seed in product(self.sizes, self.data_seeds):
                yield DataSet.from_source(name, network, sample_size, seed, self.sampler)
        for name, cases in self.cases.items():
            for sample_size, seed in product(self.sizes or [cases.rows], self.data_seeds):
                yield DataSet.from_source(name, cases, sample_size, seed, self.sampler)

    def run(
        self,
        jobs: int | None = None,
        *,
        store: FilePath | None = None,
        resume: bool = False,
        scheduler: str | None = None,
        progress: bool = False,
    ) -> pd.DataFrame:
        """Run the grid. Apart from the times, the result does not depend on the arguments.

        Parameters
        ----------
        jobs : int, optional
            The number of processes. By default ``REPRO_JOBS``, or else one for each core.
        store : str or path, optional
            A SQLite file in which each run is saved as it completes. By default ``REPRO_STORE``,
            which also implies `resume`, or else none.
        resume : bool, default False
            Load runs from `store` if their data set, settings and source code are unchanged.
        scheduler : str, optional
            The address of a Dask scheduler, whose workers then replace the local processes. By
            default ``REPRO_SCHEDULER``, or else none.
        progress : bool, default False
            Show the number of finished runs on standard error.

        Returns
        -------
        pandas.DataFrame
            A row for each run, in the order of the grid, with these columns:

            - ``network``, ``size``, ``data_seed``, ``checksum``: the data set.
            - ``learner``, ``seed``, ``deterministic``: the run. `learn` receives the seed
              ``int(checksum, 16) + seed``.
            - ``score``, ``true_score``, ``distance``: the scores of the learned and the true
              graph, and the first minus the second.
            - ``kl``: the sum of each variable's mutual information with its parents.
            - ``shd``, ``added``, ``deleted``, ``inverted``, ``dag_shd``, ``precision``,
              ``recall``, ``f1``, ``arrow_precision``, ``arrow_recall``, ``arrow_f1``, ``bsf``: as
              in `compare`.
            - ``it``, ``test``, ``dest``, ``dest_to_best``, ``nvars``, ``score_no_hc``,
              ``seconds``, ``seconds_to_best``, ``cpu_seconds``: the effort of the search.
            - ``stopped``: "time limit" or "evaluation limit", if the run reached it.
            - ``arcs``: the graph, as a JSON list of [parent, child] pairs.
            - ``trace``: only with ``traces=True``. See `trace_table`.

            Columns that need the true graph are NaN for a case table.

        Raises
        ------
        StudyFailed
            If any run fails. The others still finish, and the exception holds them.
        InputError
            If `jobs` is invalid, `resume` has no `store`, or `store` or `scheduler` is unusable.
        """
        return run_tasks(
            self._iterate_tasks(),
            len(self),
            self.learners,
            self.metrics,
            jobs=jobs,
            store_path=store,
            resume=resume,
            scheduler=scheduler,
            progress=progress,
        )

    def _get_run_seeds(self, learner: Learner) -> Sequence[int]:
        return self.seeds[:1] if is_deterministic(learner) else self.seeds

    def _count_runs(self) -> int:
        source_count = len(self.networks) + len(self.cases)
        data_set_count = source_count * max(1, len(self.sizes)) * len(self.data_seeds)
        seed_counts = [len(self._get_run_seeds(learner)) for learner in self.learners.values()]
        return data_set_count * sum(seed_counts)

    def _iterate_tasks(self) -> Iterator[Task]:
        options = LearnOptions(
            score=self.score,
            max_parents=self.max_parents,
            required=self.required,
            forbidden=self.forbidden,
            tiers=self.tiers,
            time_limit=self.time_limit,
            max_evaluations=self.max_evaluations,
            count_effort=self.count_effort,
        )
        for data_set in self.data_sets():
            for label, learner in self.learners.items():
                for seed in self._get_run_seeds(learner):
                    yield Task(data_set, label, learner, seed, options, self.traces)

    def _check_constraints(self) -> None:
        """Raise `InputError` if the constraints do not fit one of the networks or case tables."""
        if not (self.required or self.forbidden or self.tiers):
            return
        nodes_by_label = {label: network.dag.nodes for label, network in self.networks.items()}
        nodes_by_label |= {label: cases.nodes for label, cases in self.cases.items()}
        for label, nodes in nodes_by_label.items():
            try:
                build_constraints(
                    nodes, self.required, self.forbidden, self.tiers, self.max_parents
                )
            except InputError as error:
                raise InputError(f"the constraints do not fit {label!r}: {error}") from None

    def _check_grid(self) -> None:
        """Raise `InputError` if the grid is empty, inconsistent or too large."""
        if not self.networks and not self.cases:
            raise InputError("a study requires networks or cases")
        if self.networks and not self.sizes:
            raise InputError("a study of networks requires sizes, the numbers of cases to sample")
        for name in ("data_seeds", "learners", "seeds"):
            if not getattr(self, name):
                raise InputError(f"{name} must not be empty")
        max_sample_size = max(self.sizes, default=0)
        for label, cases in self.cases.items():
            if label in self.networks:
                raise InputError(f"networks and cases both have the label {label!r}")
            if max_sample_size > cases.rows:
                raise InputError(
                    f"sizes contains {max_sample_size:,}, but the case table {label!r} has only "
                    f"{cases.rows:,} rows"
                )
        run_count = self._count_runs()  # len() could overflow.
        if run_count > MAX_RUN_COUNT:
            raise InputError(f"run count {run_count:,} exceeds the maximum of {MAX_RUN_COUNT:,}")


def trace_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Expand the traces of a study's runs into a row for each iteration.

    Parameters
    ----------
    runs : pandas.DataFrame
        The result of `Study.run` for a study with ``traces=True``, or some of its rows.

    Returns
    -------
    pandas.DataFrame
        ``network``, ``size``, ``data_seed``, ``learner`` and ``seed`` identify the run, and
        ``iteration`` 0 is its start. ``score``, ``distance``, ``shd`` and ``dag_shd`` describe the
        best graph so far. ``test``, ``dest`` and ``seconds`` are cumulative.

    Raises
    ------
    InputError
        If `runs` has no column ``trace``.

    Examples
    --------
    >>> import repro
    >>> learner = repro.AcoB(iterations=3)
    >>> runs = repro.Study("asia", sizes=[500], learners=[learner], traces=True).run(jobs=1)
    >>> steps = repro.trace_table(runs)
    >>> steps["iteration"].tolist()
    [0, 1, 2, 3]
    >>> steps["score"].is_monotonic_increasing
    True
    """
    if "trace" not in runs:
        raise InputError("runs has no column 'trace'; create the study with traces=True")
    traces = runs["trace"]
    step_counts = [len(trace["iteration"]) for trace in traces]
    run_indexes = np.repeat(np.arange(len(runs)), step_counts)
    identifiers = runs[["network", "size", "data_seed", "learner", "seed"]].iloc[run_indexes]
    measurements = {
        column: np.array([value for trace in traces for value in trace[column]], dtype=float)
        for column in TRACE_COLUMNS
    }
    return identifiers.assign(**measurements).astype({"iteration": int}).reset_index(drop=True)

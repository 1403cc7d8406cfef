"""`repro.save_family_scores`: family scores for external exact solvers."""

from math import comb
from typing import Unpack

import numpy as np

from repro._support.errors import InputError
from repro._support.parameters import format_argument
from repro._support.progress import ProgressLine
from repro._support.validation import check_count
from repro.api.docstrings import append_table_option_docs
from repro.api.search import run_search
from repro.inference.em import run_em
from repro.io.files import FilePath
from repro.io.jkl import write_jkl
from repro.learners.em_schedule import MAX_COPY_COUNT
from repro.learners.ordering.order_search import Order
from repro.learners.parent_sets.exhaustive import iterate_all_families, iterate_pruned_families
from repro.learners.problem import SearchProblem
from repro.model.cases import Cases
from repro.preprocessing.fit_encoding import fit_encoding
from repro.preprocessing.frames import Table
from repro.preprocessing.options import TableOptions
from repro.scoring.scorer import Scorer
from repro.scoring.scores import Score, resolve_score

MAX_FAMILY_COUNT = 20_000_000


@append_table_option_docs
def save_family_scores(
    cases: Table | Cases,
    path: FilePath,
    score: str | Score = "bic",
    max_parents: int = 3,
    prune: bool = False,
    **table: Unpack[TableOptions],
) -> None:
    """Write the score of every family to a .jkl file, for GOBNILP and other exact solvers.

    Each variable's families are listed by descending score, with 8 decimals. Variable names that
    are not ASCII identifiers are renamed, with a notice.

    With missing values no score decomposes into families. The file then has the expected scores
    under the network that structural EM learns, so a solver performs one more step of it.

    Parameters
    ----------
    cases : DataFrame or Cases
        The data, with a column for each variable.
    path : str or path-like
        The output file. An existing file is replaced only when the new one is complete.
    score : {"hierarchical", "bic", "qnml", "bdeu", "k2"} or score object, default "bic"
        The score.
    max_parents : int, default 3
        The maximum size of a parent set.
    prune : bool, default False
        Write only the families that score above all subsets of their parents. This preserves the
        optimal score.
    **table
        The table options of `learn`, such as ``drop``, ``bins``, ``missing`` and ``quiet``.

    Raises
    ------
    InputError
        If an argument is invalid, if there are more than 20 million families before pruning, or
        if `path` cannot be written.

    Examples
    --------
    >>> import repro
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> cases = repro.load_network("asia").sample(1000, seed=0)
    >>> with TemporaryDirectory() as directory:
    ...     path = Path(directory, "asia.jkl")
    ...     repro.save_family_scores(cases, path, max_parents=1)
    ...     path.read_text().splitlines()[:2]
    ['8', 'asia 8']
    """
    check_count("max_parents", max_parents)
    encoded_cases, encoding = fit_encoding(cases, **table)
    _check_family_count(len(encoded_cases.nodes), max_parents)
    score = resolve_score(score)
    if not encoded_cases.is_complete:
        encoded_cases = _complete_cases(encoded_cases, score, max_parents, encoding.fill_seed)
    scorer = Scorer(encoded_cases, score)
    iterate_families = iterate_pruned_families if prune else iterate_all_families
    with ProgressLine(table.get("quiet", False)) as progress:
        families = iterate_families(scorer, max_parents, progress.show_status)
        write_jkl(path, encoded_cases.nodes, families)


def _complete_cases(cases: Cases, score: Score, max_parents: int, fill_seed: int) -> Cases:
    """Return stacked completions of `cases`, drawn from the network that is learned from them."""
    problem = SearchProblem(score, max_parents=max_parents)
    outcome = run_search(problem, cases, Order(), np.random.default_rng(0), fill_seed=fill_seed)
    fit = run_em(cases, outcome.trace[-1].dag, 1.0, fill_seed, MAX_COPY_COUNT)
    return fit.draw_completed_cases()


def _check_family_count(variable_count: int, max_parents: int) -> None:
    """Raise `InputError` as soon as the number of families exceeds `MAX_FAMILY_COUNT`."""
    family_count = 0
    for parent_count in range(min(max_parents + 1, variable_count)):
        family_count += variable_count * comb(variable_count - 1, parent_count)
        if family_count > MAX_FAMILY_COUNT:
            raise InputError(
                f"{format_argument('max_parents', max_parents)} gives more than the maximum of "
                f"{MAX_FAMILY_COUNT:,} families on {variable_count:,} variables; use "
                f"{format_argument('max_parents', parent_count - 1)} or less"
            )

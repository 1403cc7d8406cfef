"""`repro scores`."""

from pathlib import Path
from typing import Annotated, Any

import repro
from repro.cli.options import (
    ArcPenaltyOption,
    CaseFileArgument,
    EssOption,
    ScoreOption,
    build_score,
    create_flag,
    create_option,
)
from repro.cli.table_options import add_table_options, read_table


@add_table_options
def write_scores(
    file: CaseFileArgument,
    path: Annotated[Path, create_option("FILE", "The .jkl file to write.", "-o", "--out")],
    score: ScoreOption = "bic",
    ess: EssOption = None,
    arc_penalty: ArcPenaltyOption = None,
    max_parents: Annotated[
        int, create_option("K", "The maximum size of a parent set (default 3).")
    ] = 3,
    prune: Annotated[
        bool, create_flag("Write only parent sets that outscore all their subsets.", "--prune")
    ] = False,
    **table: Any,
) -> None:
    """Write a table's family scores as a .jkl file, for exact solvers."""
    from repro.io.files import check_output_file

    frame, table_options = read_table(file, table)
    check_output_file(path)
    repro.save_family_scores(
        frame, path, build_score(score, ess, arc_penalty), max_parents, prune, **table_options
    )

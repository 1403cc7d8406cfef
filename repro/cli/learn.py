"""`repro learn`."""

import json
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import repro
from repro._support.errors import InputError
from repro._support.notices import log_notice
from repro._support.parameters import parse_literal
from repro._support.progress import ProgressLine
from repro.cli.options import (
    ArcPenaltyOption,
    CaseFileArgument,
    EssOption,
    JsonOption,
    ScoreOption,
    SeedOption,
    build_score,
    create_option,
)
from repro.cli.table_options import add_table_options, parse_column_names, read_table

if TYPE_CHECKING:
    from repro.learners.base import BaseLearner
    from repro.learners.driver import Step

INTERRUPTED_EXIT_STATUS = 130


@add_table_options
def learn_network(
    file: CaseFileArgument,
    learner: Annotated[
        str, create_option("NAME", "order (default), exact, hc, aco-b2, …")
    ] = "order",
    assignments: Annotated[
        list[str] | None,
        create_option("NAME=VALUE", "Set a parameter of the learner.", "-p", "--param"),
    ] = None,
    score: ScoreOption = "hierarchical",
    ess: EssOption = None,
    arc_penalty: ArcPenaltyOption = None,
    seed: SeedOption = 0,
    max_parents: Annotated[
        int | None, create_option("K", "The maximum number of parents of a variable.")
    ] = None,
    required: Annotated[
        list[str] | None, create_option("'A->B'", "An arc that the graph must contain.")
    ] = None,
    forbidden: Annotated[
        list[str] | None, create_option("'A->B'", "An arc that the graph must not contain.")
    ] = None,
    tiers: Annotated[
        list[str] | None,
        create_option("COLUMNS", "The next tier. No arc leads to an earlier one.", "--tier"),
    ] = None,
    constraints_path: Annotated[
        Path | None,
        create_option("FILE", "Required and forbidden arcs and tiers, as TOML.", "--constraints"),
    ] = None,
    start: Annotated[
        str | None, create_option("GRAPH", "The initial graph: a result, arc table or BIF file.")
    ] = None,
    time_limit: Annotated[
        float | None, create_option("SECONDS", "The maximum wall time of each search.")
    ] = None,
    max_evaluations: Annotated[
        int | None, create_option("N", "The budget of family scores (TEst) of each search.")
    ] = None,
    replicates: Annotated[
        int | None, create_option("N", "Also learn from N resamples.", "--bootstrap")
    ] = None,
    jobs: Annotated[
        int | None, create_option("N", "Threads (default: 1; with --bootstrap, all cores).")
    ] = None,
    as_json: JsonOption = False,
    output_directory: Annotated[
        Path | None, create_option("DIR", "Write JSON, BIF, DOT, figures and arcs.", "--out")
    ] = None,
    **table: Any,
) -> None:
    """Learn a network from a table of cases."""
    from repro.io.inputs import track_inputs

    keywords: dict[str, Any] = {
        "learner": _build_learner(learner, assignments or []),
        "score": build_score(score, ess, arc_penalty),
        "seed": seed,
        "max_parents": max_parents,
        "time_limit": time_limit,
        "max_evaluations": max_evaluations,
    }
    frame, table_options = read_table(file, table)
    keywords |= table_options
    keywords |= _merge_constraints(
        frame.columns, constraints_path, required or [], forbidden or [], tiers or []
    )
    # The start graph may be in the output directory, so it is backed up instead of protected.
    with track_inputs() as start_paths:
        if start:
            from repro.io.graphs import load_start_arcs

            keywords["start"] = load_start_arcs(start, frame.columns)
    if output_directory:
        from repro.io.result_directory import check_result_directory

        check_result_directory(output_directory, has_bootstrap=replicates is not None)

    outcome: repro.Result | repro.Bootstrap
    is_interrupted = False
    try:
        with ProgressLine() as progress_line:
            keywords["progress"] = partial(_show_step, progress_line)
            if replicates is None:
                outcome = repro.learn(frame, jobs=1 if jobs is None else jobs, **keywords)
            else:
                outcome = repro.bootstrap(frame, replicates=replicates, jobs=jobs, **keywords)
    except repro.Interrupted as interruption:
        outcome = interruption.bootstrap or interruption.result
        is_interrupted = True

    try:
        print(json.dumps(outcome.to_dict()) if as_json else outcome, flush=True)
    finally:  # A full or closed standard output must not lose the result.
        if output_directory:
            _save_outcome(outcome, output_directory, start_paths)
    if is_interrupted:
        raise typer.Exit(INTERRUPTED_EXIT_STATUS)


def _save_outcome(
    outcome: repro.Result | repro.Bootstrap, output_directory: Path, start_paths: list[Path]
) -> None:
    from repro.io.result_directory import back_up_result

    if backup_path := back_up_result(output_directory, start_paths):
        log_notice(f"copied the result that the search started from to {backup_path}")
    log_notice(f"wrote the result to {outcome.save(output_directory)}")


def _build_learner(name: str, assignments: list[str]) -> BaseLearner:
    """Return the preset `name` with each NAME=VALUE of `assignments` applied."""
    from repro.learners.registry import configure_learner, resolve_learner

    parameters = {}
    for assignment in assignments:
        if "=" not in assignment:
            raise InputError(f"--param takes NAME=VALUE, not {assignment!r}")
        parameter, _, text = assignment.partition("=")
        parameters[parameter.strip()] = parse_literal(text.strip())
    return configure_learner(resolve_learner(name), parameters)  # type: ignore[arg-type]


def _merge_constraints(
    columns: Collection[str],
    path: Path | None,
    required: list[str],
    forbidden: list[str],
    tiers: list[str],
) -> dict[str, list]:
    """Return `required`, `forbidden` and `tiers` from the TOML file `path` and the options."""
    from repro.io.constraints import parse_arc, read_constraints

    constraints: dict[str, list] = {"required": [], "forbidden": [], "tiers": []}
    if path:
        constraints |= read_constraints(path, columns)
    if tiers and constraints["tiers"]:
        raise InputError(f"tiers are given both in {path} and with --tier; use only one of the two")
    constraints["required"] += [parse_arc(text, columns) for text in required]
    constraints["forbidden"] += [parse_arc(text, columns) for text in forbidden]
    constraints["tiers"] += [parse_column_names([text], columns) for text in tiers]
    return constraints


def _show_step(progress_line: ProgressLine, step: Step) -> None:
    status = f"searching: iteration {step.iteration + 1:,}"
    if step.iteration > 0:
        status += f", best score {step.score:,.2f}"
    progress_line.show_status(status)

"""The arguments and options that several commands share."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from repro._support.errors import InputError
from repro._support.parameters import parse_literal

if TYPE_CHECKING:
    from repro.scoring.scores import Score


def create_option(metavar: str, help_text: str, *flags: str) -> Any:
    """Declare an option that takes a value. `flags` default to the name of the parameter."""
    return typer.Option(*flags, metavar=metavar, help=help_text, show_default=False)


def create_flag(help_text: str, *flags: str) -> Any:
    """Declare an option that takes no value."""
    return typer.Option(*flags, help=help_text, show_default=False)


CaseFileArgument = Annotated[
    Path, typer.Argument(help="CSV, TSV, xlsx, Parquet or .dat; text may be .gz.")
]
ScoreOption = Annotated[
    str, typer.Option("--score", metavar="NAME", help="hierarchical, bic, qnml, bdeu or k2.")
]
ArcPenaltyOption = Annotated[
    str | None, create_option("X|auto", "The structure prior: what each arc costs in the score.")
]
EssOption = Annotated[
    float | None, create_option("X", "BDeu's equivalent sample size (default 1).")
]
SeedOption = Annotated[int, create_option("N", "The random seed (default 0).")]
JsonOption = Annotated[bool, create_flag("Print one JSON object.", "--json")]
JobsOption = Annotated[
    int | None, create_option("N", "The number of processes (default: all cores).", "--jobs", "-j")
]
SchedulerOption = Annotated[
    str | None, create_option("ADDRESS", "Submit the runs to this Dask scheduler.")
]


def build_score(name: str, ess: float | None, arc_penalty: str | None) -> Score:
    """Return the score that ``--score``, ``--ess`` and ``--arc-penalty`` specify."""

    from repro.scoring.scores import BDeu, resolve_score

    score = resolve_score(name)
    if arc_penalty is not None:
        score = replace(score, arc_penalty=parse_literal(arc_penalty.lower()))
    if ess is None:
        return score
    if not isinstance(score, BDeu):
        raise InputError(f"--ess requires --score bdeu, not --score {name}")
    return replace(score, ess=ess)

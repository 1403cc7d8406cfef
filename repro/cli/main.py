"""The entry point of the `repro` command."""

import errno
import gc
import os
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

import repro
from repro._support.errors import InputError
from repro._support.notices import log_notice
from repro.cli import compare, learn, query, run, sample, scores, study
from repro.cli.command import Command

_WRITE_ERROR_NUMBERS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF)

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
# The help page lists the subcommands in this order.
app.command("run", cls=run.RunCommand)(run.execute_notebooks)
app.command("study", cls=Command)(study.run_study)
app.command("learn", cls=Command)(learn.learn_network)
app.command("query", cls=Command)(query.query_network)
app.command("sample", cls=Command)(sample.sample_network)
app.command("compare", cls=Command)(compare.compare_graphs)
app.command("scores", cls=Command)(scores.write_scores)


def _show_version(is_requested: bool) -> None:
    if is_requested:
        print(f"bn-repro {repro.__version__}")
        raise typer.Exit


@app.callback()
def _accept_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Learn discrete Bayesian networks, and reproduce the ACO-B and MMABC papers."""


def main() -> None:
    """Run the command in `sys.argv`. Invalid input exits with status 2 and a one-line message."""
    # Garbage collection during the imports and at exit would take a third of a short command.
    gc.set_threshold(500_000)
    # OpenBLAS's idle threads spin after NumPy is imported, and the searches do not use them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.stdout is None:
        # The descriptor is closed. Writes to a read-only one fail, and are reported like others.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(sys.stdout, TextIOWrapper):
        # The console's encoding may lack characters of a variable's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run_application()
    except InputError as error:
        log_notice(f"error: {error}")
        sys.exit(2)
    except OSError as error:
        if error.errno != errno.EPIPE:  # A reader such as `head` may stop early.
            log_notice(f"error: {_describe_os_error(error)}")
        # Otherwise the interpreter's flush at exit would fail again, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    finally:
        gc.freeze()


def _run_application() -> None:
    try:
        app(prog_name="repro")
    finally:
        sys.stdout.flush()


def _describe_os_error(error: OSError) -> str:
    """Describe an error that no reader or writer of a file has converted to `InputError`."""
    if error.filename is None and error.errno in _WRITE_ERROR_NUMBERS:
        return f"cannot write to standard output: {error.strerror}"
    return str(error)

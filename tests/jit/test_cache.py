"""The kernel cache never serves a stale, foreign or damaged entry, and never fails a run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import repro

pytestmark = pytest.mark.processes

CONSTANTS = "OFFSET = 1\n"
RECORDS = """
from typing import NamedTuple
from repro.jit.decorators import jit_record

@jit_record
class Pair(NamedTuple):
    first: int
    second: int
"""
KERNELS = """
from repro.jit.decorators import jit_kernel, jit_shared
from repro.probe_constants import OFFSET

@jit_shared
def compute_difference(pair):
    return pair.first - pair.second + OFFSET

@jit_kernel
def subtract_fields(pair):
    return compute_difference(pair)
"""
SCRIPT = """
from repro.probe_kernels import subtract_fields
from repro.probe_records import Pair
print(subtract_fields(Pair(first=5, second=3)))
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package with one small kernel, whose sources a test may edit."""
    ignore = shutil.ignore_patterns("__pycache__", "bundled")
    directory = shutil.copytree(Path(repro.__file__).parent, tmp_path / "repro", ignore=ignore)
    (directory / "probe_constants.py").write_text(CONSTANTS)
    (directory / "probe_records.py").write_text(RECORDS)
    (directory / "probe_kernels.py").write_text(KERNELS)
    return directory


def run_kernel(package, **variables):
    """Return the kernel's result and the standard error of a new process."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")} | variables
    command = [sys.executable, "-B", "-c", SCRIPT]
    process = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return int(process.stdout), process.stderr


def list_entries(package):
    return set((package.parent / "cache").rglob("*.bin"))


def test_entry_is_reused_when_only_line_endings_differ(package):
    assert "compiling" in run_kernel(package)[1]
    for path in package.rglob("*.py"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert run_kernel(package) == (3, "")


def test_edits_to_imported_constants_and_record_fields_recompile(package):
    assert run_kernel(package)[0] == 3
    (package / "probe_constants.py").write_text("OFFSET = 10\n")
    assert run_kernel(package)[0] == 12
    swapped = RECORDS.replace("first: int\n    second: int", "second: int\n    first: int")
    (package / "probe_records.py").write_text(swapped)
    assert run_kernel(package)[0] == 12


def test_entry_of_another_processor_is_never_loaded(package):
    run_kernel(package, NUMBA_CPU_NAME="generic")
    (generic_entry,) = list_entries(package)
    assert "compiling" in run_kernel(package)[1]
    (host_entry,) = list_entries(package) - {generic_entry}
    shutil.copy(generic_entry, host_entry)
    assert "compiling" in run_kernel(package)[1]


def test_truncated_or_corrupted_entry_is_recompiled_and_replaced(package):
    run_kernel(package)
    (entry,) = list_entries(package)
    content = entry.read_bytes()
    for damaged in (content[: len(content) // 2], content[:-50] + bytes(50)):
        entry.write_bytes(damaged)
        result, notices = run_kernel(package)
        assert result == 3
        assert "compiling" in notices
    assert run_kernel(package) == (3, "")


def test_failed_write_logs_a_notice_and_the_run_succeeds(package):
    below_a_file = package / "__init__.py" / "cache"
    result, notices = run_kernel(package, NUMBA_CACHE_DIR=str(below_a_file))
    assert result == 3
    assert "set NUMBA_CACHE_DIR" in notices

"""The throughput of the counting engine, compared with the processor's limits."""

import platform
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from timeit import repeat

import numpy as np

from repro.benchmarks.datasets import BenchmarkDataset
from repro.jit.bitsets import create_bitsets, toggle_bit
from repro.jit.decorators import has_vector_popcount, jit_kernel
from repro.jit.simd import intersect_bitmaps
from repro.preprocessing.fit_encoding import fit_encoding
from repro.scoring.counting.bitmaps import create_bitmap_workspace
from repro.scoring.counting.contingency import create_contingency_workspace
from repro.scoring.engine import Engine, compute_extension_scores, get_swept_cell_count
from repro.scoring.scorer import Scorer

L1_CACHE_WORD_COUNT = 2048  # 16 kB, which fits the first-level cache of any processor


def describe_processor() -> str:
    """Return the processor's model, and whether it has a vector popcount instruction."""
    cpuinfo_path = Path("/proc/cpuinfo")
    cpuinfo = cpuinfo_path.read_text() if cpuinfo_path.exists() else ""
    match = re.search(r"model name\s*: (.*)", cpuinfo)
    model = match[1] if match else platform.machine()
    return f"{model}, {'with' if has_vector_popcount() else 'without'} AVX-512's popcount"


def measure_min_seconds(function: Callable[[], object], repeat_count: int) -> float:
    """Return the minimum wall time of `repeat_count` calls, after one warm-up call."""
    function()
    return min(repeat(function, number=1, repeat=repeat_count))


def measure_counting_rates(dataset: BenchmarkDataset) -> dict[str, float]:
    """Return the size of the bitmaps, and three rates of counting them in gigabytes per second.

    "sweeps" scores all extensions of each family whose only parent is the next column. "bare loop"
    only intersects bitmaps of the same total size and counts their bits. "popcount limit" is that
    loop within the first-level cache.
    """
    cases, _ = fit_encoding(dataset.cases)
    scorer = Scorer(cases)
    parents = create_bitsets(bit_count=scorer.size)
    run_sweeps = partial(_run_sweeps, scorer.engine, parents, np.empty(scorer.size))
    cell_count = run_sweeps()
    bitmaps = scorer.engine.sweep.bitmaps.state_bitmaps
    # The last cell of each sweep, and the last state of each variable, are found by subtraction.
    counted_bitmaps = bitmaps[: (scorer.arities - 1).sum()]
    swept_bytes = (cell_count - scorer.size) * counted_bitmaps.nbytes
    cached_bitmaps = bitmaps.reshape(-1)[:L1_CACHE_WORD_COUNT].reshape(2, -1)
    return {
        "bitmaps, MB": counted_bitmaps.nbytes / 1e6,
        "sweeps": _measure_rate(run_sweeps, swept_bytes),
        "bare loop": _measure_loop_rate(counted_bitmaps, pass_count=50),
        "popcount limit": _measure_loop_rate(cached_bitmaps, pass_count=9000),
    }


def run_independent_loops(thread_count: int) -> None:
    """Run two counting loops that write no shared memory, on `thread_count` threads."""
    codes = np.zeros((1, 2**16), np.uint16)
    bitmaps = create_bitmap_workspace(
        create_contingency_workspace(codes, np.array([2]))
    ).state_bitmaps
    with ThreadPoolExecutor(thread_count) as executor:
        list(executor.map(_count_intersections, [bitmaps] * 2, [10**6] * 2))


def _measure_rate(function: Callable[[], object], byte_count: int) -> float:
    """Return the gigabytes per second of a `function` that processes `byte_count` bytes."""
    return byte_count / measure_min_seconds(function, repeat_count=9) / 1e9


def _measure_loop_rate(bitmaps: np.ndarray, pass_count: int) -> float:
    run_loop = partial(_count_intersections, bitmaps, pass_count)
    return _measure_rate(run_loop, pass_count * bitmaps.nbytes)


@jit_kernel
def _run_sweeps(engine: Engine, parents: np.ndarray, scores: np.ndarray) -> int:
    """Sweep each variable with the next one as its parent; return the total of occupied cells.

    `parents` is an empty bitset before and after. `scores`, with one entry per variable, is
    overwritten.
    """
    cell_count = 0
    for child in range(len(scores)):
        parent = (child + 1) % len(scores)
        toggle_bit(parents, parent)
        compute_extension_scores(engine, child, parents, -np.inf, scores)
        toggle_bit(parents, parent)
        cell_count += get_swept_cell_count(engine)
    return cell_count


@jit_kernel
def _count_intersections(bitmaps: np.ndarray, pass_count: int) -> int:
    """In each pass, intersect one row of `bitmaps` with every row. Return the total of set bits."""
    bit_count = 0
    for pass_index in range(pass_count):
        for index in range(len(bitmaps)):
            bit_count += intersect_bitmaps(bitmaps[pass_index % len(bitmaps)], bitmaps[index], None)
    return bit_count

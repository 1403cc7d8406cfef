"""Runs resumable kernels, with a checkpoint in Python every few milliseconds of work.

A kernel cannot allocate memory, read the wall time or handle Ctrl-C. A resumable kernel therefore
keeps its progress in its arguments and calls `consume_work_budget` between steps. It returns False
when a checkpoint is due, and True when it has finished.
"""

from collections.abc import Callable
from typing import Any

from repro.jit.decorators import get_entry_point
from repro.jit.records import PinnedRecord
from repro.model.graph import Graph
from repro.scoring.cache import MAX_CACHE_BYTES, ensure_cache_capacity
from repro.scoring.effort import EffortCounter
from repro.scoring.engine import Engine

WORK_PER_CHECKPOINT = 10**7
WORK_PER_PYTHON_CALL = 50_000
MAX_UNPINNED_CALLS = 500  # Pinning the engine saves microseconds a call, but needs another kernel.


def ignore_checkpoint(best: Graph | None) -> None:
    """Do nothing: the default of `KernelScheduler.on_checkpoint`, for a scorer without a driver."""


class KernelScheduler:
    """Owns an engine and its work budget, and does between kernel calls what a kernel cannot.

    Parameters
    ----------
    engine : Engine
    effort_counter : EffortCounter, optional
        Required if `engine` counts effort. Each checkpoint flushes the request log into it.
    max_cache_bytes : int, default 512 MiB
        The memory limit of the score cache.

    Attributes
    ----------
    engine : Engine
        Replaced when the cache grows, so do not keep a reference across a checkpoint.
    on_checkpoint : callable
        Called at each checkpoint with the `best` graph, or None. It may raise to stop the search.
    jobs : int
        The number of threads that a learner may use, through a `KernelPool`. Initially 1.
    """

    def __init__(
        self,
        engine: Engine,
        effort_counter: EffortCounter | None = None,
        max_cache_bytes: int = MAX_CACHE_BYTES,
    ) -> None:
        self.engine = engine
        self.on_checkpoint: Callable[[Graph | None], None] = ignore_checkpoint
        self.jobs = 1
        self._effort_counter = effort_counter
        self._max_cache_bytes = max_cache_bytes
        self._pinned_engine: PinnedRecord | None = None
        self._call_count = 0
        self._entry_points: dict[Callable[..., Any], Callable[..., Any]] = {}
        self._remaining_work = engine.budget["remaining_work"].data  # faster to index than an array
        self._remaining_work[0] = WORK_PER_CHECKPOINT

    def run_kernel(
        self, kernel: Callable[..., bool], *arguments: Any, best: Graph | None = None
    ) -> None:
        """Call the resumable ``kernel(engine, *arguments)`` until it returns True.

        `best` is a graph that the driver may keep if the search stops before that.
        """
        entry_point = get_entry_point(kernel, (self.engine, *arguments))
        while not entry_point(self.engine, *arguments):
            self.run_checkpoint(best)

    def call_kernel[Result](self, kernel: Callable[..., Result], *arguments: Any) -> Result:
        """Call ``kernel(engine, *arguments)`` once, run a checkpoint if due, and return the result.

        The call itself is charged, so that a Python loop over cached scores reaches checkpoints.
        Each call of one `kernel` must have the same argument types, which are not checked again.
        """
        if kernel not in self._entry_points:
            self._entry_points[kernel] = get_entry_point(kernel, (self.engine, *arguments))
        if self._pinned_engine is None:
            self._call_count += 1
            if self._call_count > MAX_UNPINNED_CALLS:
                self._pinned_engine = PinnedRecord(self.engine)
        engine = self.engine if self._pinned_engine is None else self._pinned_engine.argument
        result = self._entry_points[kernel](engine, *arguments)
        self._remaining_work[0] -= WORK_PER_PYTHON_CALL
        if self._remaining_work[0] < 0:
            self.run_checkpoint()
        return result

    def run_checkpoint(self, best: Graph | None = None) -> None:
        """Flush the request log, grow the cache, renew the budget and call `on_checkpoint`."""
        if self._effort_counter is not None:
            self._effort_counter.flush_request_log()
        cache = ensure_cache_capacity(self.engine.cache, self._max_cache_bytes)
        if cache is not self.engine.cache:
            self.engine = self.engine._replace(cache=cache)
            self._pinned_engine = None
        self._remaining_work[0] = WORK_PER_CHECKPOINT
        self.on_checkpoint(best)

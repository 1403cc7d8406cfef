"""Runs independent calls of a resumable kernel on the threads that a search may use."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import Any

from repro.jit.decorators import get_entry_point
from repro.model.graph import Graph
from repro.scoring.scheduler import KernelScheduler
from repro.scoring.scorer import Scorer

MAX_WORKER_BYTES = 2**31  # for the encoded cases of all additional threads
WORKER_CACHE_BYTES = 2**24
CHECKPOINT_INTERVAL_SECONDS = 0.01


class _CancelledError(Exception):
    """Unwinds a worker thread, because the calling thread has stopped."""


class KernelPool:
    """The calling thread, which uses `scorer`, and worker threads with an engine each.

    Only the calling thread runs the driver's checkpoints. No thread outlives `run_tasks`.

    Attributes
    ----------
    thread_count : int
        ``scorer.scheduler.jobs``, or fewer if the workers' engines would exceed `MAX_WORKER_BYTES`.
    """

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._workers: list[KernelScheduler] = []
        # An engine has each state of each row in two layouts, and some buffers for each row.
        engine_bytes = scorer.cases.rows * (int(scorer.arities.sum()) // 2 + 32)
        max_worker_count = MAX_WORKER_BYTES // (engine_bytes + WORKER_CACHE_BYTES)
        self.thread_count = min(scorer.scheduler.jobs, 1 + max_worker_count)

    def run_tasks(self, kernel: Callable[..., bool], tasks: Sequence[tuple[Any, ...]]) -> None:
        """Run the resumable ``kernel(engine, *task)`` to completion for each of `tasks`.

        A task must write to nothing that another one uses, and give the same result on any engine.
        """
        scheduler = self._scorer.scheduler
        queue = deque(tasks)
        worker_count = min(self.thread_count, len(tasks)) - 1
        if worker_count <= 0:
            _drain_queue(scheduler, kernel, queue)
            return

        # Compile in this thread, whose compilation time does not count toward the time limit.
        get_entry_point(kernel, (scheduler.engine, *tasks[0]))
        while len(self._workers) < worker_count:
            scorer = Scorer(
                self._scorer.cases, self._scorer.score, max_cache_bytes=WORKER_CACHE_BYTES
            )
            self._workers.append(scorer.scheduler)
        is_cancelled = Event()

        def check_cancellation(_best: Graph | None) -> None:
            if is_cancelled.is_set():
                raise _CancelledError

        with ThreadPoolExecutor(worker_count, "repro-search") as executor:
            try:
                futures = []
                for worker in self._workers[:worker_count]:
                    worker.on_checkpoint = check_cancellation
                    futures.append(executor.submit(_drain_queue, worker, kernel, queue))
                _drain_queue(scheduler, kernel, queue)
                while wait(futures, CHECKPOINT_INTERVAL_SECONDS).not_done:
                    scheduler.run_checkpoint()
            finally:
                is_cancelled.set()
        for future in futures:
            future.result()


def _drain_queue(
    scheduler: KernelScheduler, kernel: Callable[..., bool], queue: deque[tuple[Any, ...]]
) -> None:
    """Run tasks from `queue`, which other threads share, until it is empty."""
    while True:
        try:
            task = queue.popleft()
        except IndexError:
            return
        scheduler.run_kernel(kernel, *task)

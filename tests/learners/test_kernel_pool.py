"""One search on several threads."""

import threading

import pytest
from support.factories import make_random_cases, make_random_constraints

import repro
from repro.learners import kernel_pool
from repro.learners.parent_sets import generator

SHORT_SEARCH = repro.Order(rounds=4, moves=20)


def count_worker_threads():
    return sum(thread.name.startswith("repro-search") for thread in threading.enumerate())


@pytest.fixture
def thread_names(monkeypatch):
    """The names of the threads that have taken part in a search."""
    names = set()
    drain_queue = kernel_pool._drain_queue

    def record_thread(*arguments):
        names.add(threading.current_thread().name)
        drain_queue(*arguments)

    monkeypatch.setattr(kernel_pool, "_drain_queue", record_thread)
    return names


@pytest.mark.parametrize(("seed", "score"), list(enumerate(["hierarchical", "bic", "k2", "qnml"])))
def test_trace_is_the_same_for_any_number_of_jobs(seed, score, monkeypatch, thread_names):
    monkeypatch.setattr(generator, "MIN_WORK_PER_TASK", 1)
    cases = make_random_cases(seed, 80, 300)
    options = {"score": score, **make_random_constraints(seed, 80)}
    traces = [
        [(step.score, step.graph) for step in repro.learn(cases, SHORT_SEARCH, **settings).trace]
        for settings in (options, options | {"jobs": 2}, options | {"jobs": 5})
    ]
    assert traces[0] == traces[1] == traces[2]
    assert len(thread_names) > 1


def test_search_that_counts_effort_uses_one_thread(thread_names):
    repro.learn(make_random_cases(0, 80, 300), SHORT_SEARCH, jobs=2, count_effort=True)
    assert len(thread_names) == 1


def test_memory_limit_lowers_the_thread_count(monkeypatch, thread_names):
    monkeypatch.setattr(kernel_pool, "MAX_WORKER_BYTES", 1000)
    repro.learn(make_random_cases(0, 80, 300), SHORT_SEARCH, jobs=2)
    assert len(thread_names) == 1


def test_interrupt_stops_the_workers():
    def interrupt_annealing(step):
        if step.iteration > 0 and count_worker_threads():
            raise KeyboardInterrupt

    cases = make_random_cases(0, 80, 300)
    with pytest.raises(repro.Interrupted) as raised:
        repro.learn(cases, repro.Order(moves=10**9), jobs=2, progress=interrupt_annealing)
    assert raised.value.result.score == repro.learn(cases, "hc").score
    assert count_worker_threads() == 0


def test_time_limit_stops_the_workers():
    cases = make_random_cases(0, 80, 300)
    result = repro.learn(cases, repro.Order(moves=10**9), jobs=2, time_limit=0.2)
    assert result.stopped == "time limit"
    assert count_worker_threads() == 0


@pytest.mark.parametrize("jobs", [0, -1, 1.5, None])
def test_invalid_jobs_is_refused(jobs):
    with pytest.raises(repro.InputError, match="jobs"):
        repro.learn(make_random_cases(0, 3, 10), jobs=jobs)

"""Max-min parents and children (MMPC), which learns an undirected skeleton.

For each target variable, MMPC builds a set of candidate parents and children (CPC):

1. Forward phase. A variable's *minimum association* with the target is its weakest one given any
   subset of the CPC. Add the variable whose minimum association is the maximum, and repeat until
   every other variable is independent of the target given some subset.
2. Backward phase. Remove each member that is independent of the target given some subset of the
   other members.

Finally, the symmetry rule keeps an edge if each end is in the CPC of the other ("intersection"), or
if either is ("union").

When a member joins, one sweep tests all remaining candidates given that member alone. The larger
sets whose latest member it is form one *scan* for each variable (see `subset_scan`). Further tests
can only weaken a minimum association, so a candidate's scans wait until it is the strongest. Most
are found independent before that. The backward phase runs the scans that are left: those of the
members that joined after the tested one. `likelihood_cache` decides most of their tests.

A kernel must be able to return at a checkpoint, so these loops are written as a state machine.

References
----------
Tsamardinos, I., Brown, L. E. and Aliferis, C. F. (2006). The max-min hill-climbing Bayesian network
structure learning algorithm. Machine Learning, 65(1), 31-78.
"""

from typing import NamedTuple

import numpy as np

from repro._support.errors import build_unknown_name_error
from repro._support.validation import check_range
from repro.jit.bitsets import (
    create_bitsets,
    find_next_bit,
    pack_bits,
    test_bit,
    toggle_bit,
    unpack_bits,
)
from repro.jit.decorators import jit_internal, jit_kernel, jit_noinline, jit_record
from repro.learners.constraint_based.associations import (
    Associations,
    create_associations,
    find_max_min_variable,
    run_marginal_tests,
    run_scan_test,
    run_tests_given_member,
)
from repro.learners.constraint_based.subset_scan import extend_pool, select_next_subset, start_scan
from repro.model.graph import Graph
from repro.scoring.engine import Engine, consume_work_budget
from repro.scoring.scorer import Scorer

SYMMETRY_RULES = {"intersection": np.logical_and, "union": np.logical_or}
NOT_STARTED, FORWARD, BACKWARD = range(3)
WORK_PER_STEP = 300

CURSOR_DTYPE = np.dtype(
    [
        ("target", np.int64),
        ("phase", np.int64),
        ("is_scanning", np.bool_),  # whether the scan's current subset awaits its test
        ("member_count", np.int64),  # added in the forward phase
        ("tested_member", np.int64),  # in the backward phase
    ],
    align=True,
)


@jit_record
class MmpcState(NamedTuple):
    """The state of MMPC on n variables. Kernels modify its arrays in place.

    Attributes
    ----------
    cpc_sets : ndarray, shape (n, word_count)
        The candidate parents and children of each target.
    cursor : ndarray of CURSOR_DTYPE, shape (1,)
    members : ndarray of int64, shape (n,)
        The current target's CPC, in the order in which the forward phase added it.
    scan_counts : ndarray of int64, shape (n,)
        For each variable, how many of `members` have been the fixed variable of one of its scans.
    associations : Associations
    """

    cpc_sets: np.ndarray
    cursor: np.ndarray
    members: np.ndarray
    scan_counts: np.ndarray
    associations: Associations


def check_mmpc_settings(alpha: float, symmetry: str) -> None:
    """Raise `InputError` unless `alpha` is a significance level and `symmetry` names a rule."""
    check_range("alpha", alpha, 1e-300, 1)
    if symmetry not in tuple(SYMMETRY_RULES):
        raise build_unknown_name_error("symmetry", symmetry, SYMMETRY_RULES)


def learn_skeleton(scorer: Scorer, alpha: float = 0.05, symmetry: str = "intersection") -> Graph:
    """Return MMPC's skeleton at significance level `alpha`, with each edge as two opposite arcs."""
    is_candidate = find_cpc_sets(scorer, alpha)
    return Graph.from_bits(pack_bits(SYMMETRY_RULES[symmetry](is_candidate, is_candidate.T)))


def find_cpc_sets(scorer: Scorer, alpha: float) -> np.ndarray:
    """Run both phases for each target. Entry [target, variable] is True if it is in the CPC."""
    variable_count = scorer.size
    state = MmpcState(
        cpc_sets=create_bitsets(variable_count, bit_count=variable_count),
        cursor=np.zeros(1, dtype=CURSOR_DTYPE),
        members=np.empty(variable_count, dtype=np.int64),
        scan_counts=np.empty(variable_count, dtype=np.int64),
        associations=create_associations(scorer, alpha),
    )
    scorer.scheduler.run_kernel(_run_steps, state)
    return unpack_bits(state.cpc_sets, variable_count)


@jit_kernel
def _run_steps(engine: Engine, state: MmpcState) -> bool:
    """Run MMPC. Return True after the last target, or False to be resumed after a checkpoint."""
    cursor = state.cursor[0]
    associations = state.associations
    while cursor.target < len(state.cpc_sets):
        if consume_work_budget(engine, WORK_PER_STEP):
            return False
        if cursor.is_scanning:
            is_dependent = run_scan_test(engine, associations, cursor.phase == BACKWARD)
            cursor.is_scanning = is_dependent and select_next_subset(engine, associations.scan)
            if not is_dependent and cursor.phase == BACKWARD:
                toggle_bit(state.cpc_sets[cursor.target], cursor.tested_member)
        elif cursor.phase == NOT_STARTED:
            _start_forward_phase(engine, state)
        elif cursor.phase == FORWARD:
            _advance_forward_phase(engine, state)
        else:
            _advance_backward_phase(engine, state)
    return True


@jit_internal
def _start_forward_phase(engine: Engine, state: MmpcState) -> None:
    """Test the target against all other variables, given the empty set."""
    cursor = state.cursor[0]
    cursor.phase = FORWARD
    cursor.member_count = 0
    for variable in range(len(state.scan_counts)):
        state.scan_counts[variable] = 0
    run_marginal_tests(engine, state.associations, cursor.target)


@jit_internal
def _advance_forward_phase(engine: Engine, state: MmpcState) -> None:
    """Start a scan of the strongest candidate or, if it has none left, add it to the CPC."""
    cursor = state.cursor[0]
    cpc = state.cpc_sets[cursor.target]
    candidate = find_max_min_variable(state.associations)
    if candidate < 0:
        cursor.phase = BACKWARD
        cursor.tested_member = find_next_bit(cpc, -1)
    elif _start_next_scan(engine, state, candidate):
        # The member's sweep has tested the empty subset.
        cursor.is_scanning = select_next_subset(engine, state.associations.scan)
    else:
        toggle_bit(state.associations.candidates, candidate)
        toggle_bit(cpc, candidate)
        state.members[cursor.member_count] = candidate
        cursor.member_count += 1
        state.scan_counts[candidate] = cursor.member_count
        run_tests_given_member(engine, state.associations, cursor.target, candidate)


@jit_internal
def _advance_backward_phase(engine: Engine, state: MmpcState) -> None:
    """Start a scan of the tested member, or else go to the next member or the next target."""
    cursor = state.cursor[0]
    cpc = state.cpc_sets[cursor.target]
    member = cursor.tested_member
    if member < 0:
        cursor.target += 1
        cursor.phase = NOT_STARTED
    elif test_bit(cpc, member) and _start_next_scan(engine, state, member):
        cursor.is_scanning = True
    else:
        cursor.tested_member = find_next_bit(cpc, member)


@jit_noinline
def _start_next_scan(engine: Engine, state: MmpcState, variable: int) -> bool:
    """Start the first remaining scan of `variable` that has a test. Return False if none has."""
    cursor = state.cursor[0]
    cpc = state.cpc_sets[cursor.target]
    scan = state.associations.scan
    while state.scan_counts[variable] < cursor.member_count:
        earlier_members = state.members[: state.scan_counts[variable]]
        member = state.members[state.scan_counts[variable]]
        state.scan_counts[variable] += 1
        if test_bit(cpc, member) and start_scan(engine, scan, cursor.target, variable, member):
            for earlier_member in earlier_members:
                if earlier_member != variable and test_bit(cpc, earlier_member):
                    extend_pool(engine, scan, earlier_member)
            return True
    return False

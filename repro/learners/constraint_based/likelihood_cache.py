"""The log-likelihoods that MMPC's forward phase computes, which decide most backward tests.

G² between the target and Y given S is twice the difference between the target's log-likelihoods
given S ∪ {Y} and given S. The forward phase has counted both tables, when it tested the last of
their variables to join the CPC. Only the degrees of freedom are unknown, and they have a bound.
"""

from typing import NamedTuple

import numpy as np

from repro.jit.bitsets import toggle_bit
from repro.jit.decorators import jit_internal, jit_noinline, jit_record
from repro.scoring.family_hash_table import (
    FamilyHashTable,
    count_free_slots,
    create_hash_table,
    find_or_insert_family,
)

CAPACITY = 2**14

ENTRY_DTYPE = np.dtype(
    [
        ("log_likelihood", np.float64),  # NaN if unknown
        ("max_parameter_count", np.int64),  # at least the occupied cells minus configurations
    ]
)


@jit_record
class LikelihoodCache(NamedTuple):
    """The log-likelihoods of families. A full cache ignores new ones.

    Attributes
    ----------
    families : FamilyHashTable
    entries : ndarray of ENTRY_DTYPE, shape (CAPACITY,)
        By slot.
    """

    families: FamilyHashTable
    entries: np.ndarray


def create_likelihood_cache(variable_count: int) -> LikelihoodCache:
    """Return an empty cache for families among `variable_count` variables."""
    families = create_hash_table(CAPACITY, word_count=(variable_count + 63) // 64)
    return LikelihoodCache(families, np.empty(CAPACITY, dtype=ENTRY_DTYPE))


@jit_internal
def reserve_capacity(cache: LikelihoodCache) -> None:
    """Evict all entries if more than a quarter of the slots are in use."""
    families = cache.families
    if 4 * count_free_slots(families) < 3 * len(cache.entries):
        families.counters[0].family_count = 0
        for bucket in range(len(families.first_slots)):
            families.first_slots[bucket] = 0


@jit_noinline
def store_likelihood(
    cache: LikelihoodCache,
    target: int,
    given: np.ndarray,
    variable: int,
    log_likelihood: float,
    max_parameter_count: int,
) -> None:
    """Store the family of `target` with the parents `given`, a bitset, and `variable`."""
    toggle_bit(given, variable)
    entry = cache.entries[_find_slot(cache, target, given)]
    toggle_bit(given, variable)
    entry.log_likelihood = log_likelihood
    entry.max_parameter_count = max_parameter_count


@jit_noinline
def look_up_test(
    cache: LikelihoodCache, target: int, given: np.ndarray, variable: int, arity: int
) -> tuple[float, int]:
    """Return G² between `target` and `variable`, or NaN, and a bound on its degrees of freedom.

    `given` is the bitset of the conditioning set, and `arity` is that of `variable`.
    """
    entry = cache.entries[_find_slot(cache, target, given)]
    toggle_bit(given, variable)
    extended_entry = cache.entries[_find_slot(cache, target, given)]
    toggle_bit(given, variable)
    statistic = 2 * (extended_entry.log_likelihood - entry.log_likelihood)
    return statistic, entry.max_parameter_count * (arity - 1)


@jit_noinline
def _find_slot(cache: LikelihoodCache, target: int, parents: np.ndarray) -> int:
    """Return the family's slot, or the scratch slot 0. Its entry is reset unless it was present."""
    slot = find_or_insert_family(cache.families, target, parents)
    if slot <= 0:
        cache.entries[-slot].log_likelihood = np.nan
    return abs(slot)

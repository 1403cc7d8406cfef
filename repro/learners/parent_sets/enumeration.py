"""Enumeration of the families that the constraints allow, in batches."""

from collections.abc import Iterator
from itertools import batched, combinations
from typing import NamedTuple

import numpy as np

from repro.jit.bitsets import pack_bits, unpack_bits
from repro.model.constraints import Constraints


class FamilyBatch(NamedTuple):
    """Families as parallel arrays.

    Attributes
    ----------
    children : ndarray of int64, shape (family_count,)
    parents : ndarray of int64, shape (family_count, word_count)
        The parent set of each family, as a bitset.
    """

    children: np.ndarray
    parents: np.ndarray


def list_members(bitsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the index of each set bit of the sparse 2-D `bitsets`, row by row."""
    rows, words = (bitsets != 0).nonzero()
    entries, bits = np.divmod(np.flatnonzero(unpack_bits(bitsets[rows, words, None], 64)), 64)
    return rows[entries], 64 * words[entries] + bits


class ParentSetEnumerator:
    """Lists families under `constraints`. An optional parent is allowed but not required."""

    def __init__(self, constraints: Constraints) -> None:
        self.variable_count = len(constraints.required)
        self._constraints = constraints
        self._singletons = pack_bits(np.eye(self.variable_count, dtype=bool))

    def list_optional_parents(self, child: int) -> tuple[list[int], int]:
        """Return the optional parents of `child`, and how many of them one family may contain."""
        is_required = unpack_bits(self._constraints.required[child], self.variable_count)
        is_addable = unpack_bits(self._constraints.addable[child], self.variable_count)
        optional_parents = np.flatnonzero(is_addable & ~is_required).tolist()
        max_optional_count = self._constraints.max_parents - int(is_required.sum())
        return optional_parents, min(max_optional_count, len(optional_parents))

    def iterate_extendable_families(
        self, child: int, optional_count: int, batch_size: int
    ) -> Iterator[FamilyBatch]:
        """Yield the families of `child` with `optional_count` optional parents.

        They come in lexicographic order. Yields nothing unless they can take one more parent.
        """
        optional_parents, max_optional_count = self.list_optional_parents(child)
        if optional_count >= max_optional_count:
            return
        required_parents = self._constraints.required[child]
        subsets = combinations(optional_parents, optional_count)
        for batch in batched(subsets, batch_size, strict=False):
            parents = np.bitwise_or.reduce(self._singletons[np.array(batch, dtype=int)], axis=1)
            yield FamilyBatch(np.full(len(batch), child), parents | required_parents)

    def list_triple_covering_families(self) -> FamilyBatch:
        """Return families with one optional parent whose extensions cover the legal triples.

        Two of any three indexes have equal parity, so a pair that allows both directions is listed
        only if it has equal parity, and in one direction.
        """
        required = self._constraints.required
        is_optional = unpack_bits(self._constraints.addable & ~required, self.variable_count)
        required_counts = np.bitwise_count(required.view(np.uint64)).sum(axis=1)
        is_optional[required_counts + 2 > self._constraints.max_parents] = False
        children, parents = is_optional.nonzero()
        is_representative = (parents < children) & ((children - parents) % 2 == 0)
        is_listed = is_representative | ~is_optional[parents, children]
        children = children[is_listed]
        return FamilyBatch(children, required[children] | self._singletons[parents[is_listed]])

    def list_neighbor_families(self, families: FamilyBatch) -> FamilyBatch:
        """Return `families` and their legal neighbors, possibly with duplicates.

        A neighbor lacks one parent, or has the roles of the child and one parent exchanged. The
        exchange finds parents that help only jointly, which adding them one by one would miss.
        """
        indexes, removed_parents = list_members(families.parents)
        former_children = families.children[indexes]
        reduced_sets = families.parents[indexes] ^ self._singletons[removed_parents]
        exchanged_sets = reduced_sets | self._singletons[former_children]
        children = np.concatenate([families.children, former_children, removed_parents])
        parents = np.concatenate([families.parents, reduced_sets, exchanged_sets])

        required = self._constraints.required[children]
        fixed = required | ~self._constraints.addable[children]
        is_legal = ~((parents ^ required) & fixed).any(axis=1)
        return FamilyBatch(children[is_legal], parents[is_legal])

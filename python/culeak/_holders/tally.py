"""Which of the live allocations a search has found."""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections import defaultdict

from .._library import Table
from .effort import check_time
from .referents import in_batches
from .tree import node_list


class Tally:
    def __init__(self, table: Table) -> None:
        self.counts: dict[int, int] = defaultdict(int)
        self.sizes: dict[int, int] = defaultdict(int)
        self.found: dict[int, array[int]] = defaultdict(node_list)
        """By site, the nearest node that points into each of its rows."""
        self.missing = len(table.sites)
        self._table, self._is_found = table, bytearray(self.missing)

    def count_rows(self, deadline: float) -> None:
        for rows in in_batches(zip(self._table.sites, self._table.sizes)):
            check_time(deadline)
            for site, size in rows:
                self.counts[site] += 1
                self.sizes[site] += size

    def row_at(self, address: int) -> int | None:
        addresses = self._table.addresses
        row = bisect_right(addresses, address) - 1
        return row if address and row >= 0 and address < addresses[row] + self._table.sizes[row] else None

    def add(self, row: int, node: int) -> None:
        if not self._is_found[row]:
            self._is_found[row] = True
            self.missing -= 1
            self.found[self._table.sites[row]].append(node)

    def lacks(self, least: int) -> bool:
        """Whether some site still has most of its objects unaccounted for, and at least so many."""
        return any(count - len(self.found[site]) >= max(count / 2, least) for site, count in self.counts.items())

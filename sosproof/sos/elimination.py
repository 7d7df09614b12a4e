"""Gaussian elimination on rows that are dictionaries, for systems too large to hold densely."""

import heapq
from collections import defaultdict
from typing import Any

Row = dict[int, Any]
_NEGLIGIBLE = 1e-10


class _Table:
    def __init__(self, rows: dict[int, Row]) -> None:
        self.rows = rows
        self.users: defaultdict[int, set[int]] = defaultdict(set)
        for number, row in rows.items():
            for column in row:
                self.users[column].add(number)

    def take(self, number: int) -> Row:
        row = self.rows.pop(number)
        for column in row:
            self.users[column].discard(number)
        return row

    def clear(self, pivot_row: Row, column: int, negligible: float) -> set[int]:
        """Remove `column` from the remaining rows, and return those that changed."""
        changed = self.users.pop(column)
        for number in changed:
            row = self.rows[number]
            factor = row.pop(column) / pivot_row[column]
            for other, entry in pivot_row.items():
                if other != column:
                    value = row[other] = row.get(other, 0) - factor * entry
                    self.users[other].add(number)
                    if not value or (negligible and abs(value) < negligible * abs(factor * entry)):
                        del row[other]
                        self.users[other].discard(number)
        return changed


def sparse_pivots(rows: dict[int, Row]) -> list[tuple[int, int]]:
    """A row and a column for each independent row of floats: large entries that cause little fill."""
    table, pivots = _Table(rows), []
    queue = sorted((len(row), number) for number, row in rows.items())
    while queue:
        length, number = heapq.heappop(queue)
        if length == len(table.rows.get(number, ())) > 0:
            row = table.take(number)
            least = max(map(abs, row.values())) / 4
            column = min((c for c in row if abs(row[c]) >= least), key=lambda c: len(table.users[c]))
            pivots.append((number, column))
            for other in table.clear(row, column, _NEGLIGIBLE):
                heapq.heappush(queue, (len(table.rows[other]), other))
    return pivots


def sparse_solve(rows: dict[int, Row], pivots: list[tuple[int, int]]) -> dict[int, Any]:
    """Exact values that make every row's sum 0, where column −1 is a constant. A zero pivot raises."""
    table, upper = _Table(rows), []
    for number, column in pivots:
        row = table.take(number)
        if column not in row:
            raise ZeroDivisionError
        table.clear(row, column, 0)
        upper.append((column, row))
    values: dict[int, Any] = {-1: 1}
    for column, row in reversed(upper):
        values[column] = -sum((entry * values[c] for c, entry in row.items() if c != column), 0 * row[column])
        values[column] /= row[column]
    return values

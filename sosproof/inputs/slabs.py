"""The options that say which slabs a user means, to the kernel's exact description of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq, fmpq_mat

from sosproof.inputs.numbers import Number, exact
from sosproof.inputs.tables import find_column, load_table
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError
from sosproof.kernel.statements.anticoncentration import Fit, Slab

NAMED_CENTRES = ("mean", "origin", "any")


def positive(value: Number, what: str) -> fmpq:
    number = exact(value, what)
    if number <= 0:
        raise InputError(f"{what} must be positive, not {value}")
    return number


def fraction_of_points(epsilon: Number) -> fmpq:
    number = exact(epsilon, "epsilon")
    if not 0 <= number <= 1:
        raise InputError(f"epsilon is a fraction of the points, so it must be from 0 to 1, not {epsilon}")
    return number


def read_centre(center: str | Sequence[Number], dimension: int) -> str | list[fmpq]:
    if isinstance(center, str):
        if center.strip().lower() in NAMED_CENTRES:
            return center.strip().lower()
        if not any(map(str.isdigit, center)):
            raise InputError(
                f"the center is mean, origin, any, or a point such as 1,0.5; not {quoted(center)}"
            )
        center = center.split(",")
    point = [exact(entry, "each coordinate of the center") for entry in center]
    if len(point) != dimension:
        raise InputError(f"the center has {len(point)} coordinates, but the table has {dimension} columns")
    return point


def _read_covariance(source: Any, dimension: int) -> fmpq_mat:
    table = load_table(source)
    if table.numerators.shape != (dimension, dimension):
        rows, columns = table.numerators.shape
        raise InputError(f"the covariance must be {dimension} by {dimension}, but is {rows} by {columns}")
    matrix = fmpq_mat(
        [[fmpq(x, q) for x, q in zip(row, table.denominators, strict=True)] for row in table.numerators]
    )
    for i in range(dimension):
        for j in range(i):
            if matrix[i, j] != matrix[j, i]:
                raise InputError(f"the covariance is not symmetric: see row {i + 1}, column {j + 1}")
    # The eigenvalues are real, so none is negative exactly when the signs of det(tI − C) alternate.
    if any(c * (-1) ** (dimension - k) < 0 for k, c in enumerate(matrix.charpoly().coeffs())):
        raise InputError("the covariance is not positive semidefinite")
    return matrix


@dataclass(frozen=True)
class SlabOptions:
    center: str | Sequence[Number] | None = None
    covariance: Any = None
    absolute: bool = False
    phi: Number = 0
    target: str | int | None = None
    intercept: bool = True

    def given(self) -> set[str]:
        """The names of the options that are not at their defaults."""
        flags = {
            "center": self.center is not None,
            "covariance": self.covariance is not None,
            "absolute": self.absolute,
            "phi": exact(self.phi, "phi") != 0,
            "target": self.target is not None,
        }
        return {name for name, is_given in flags.items() if is_given}

    def scale(self, dimension: int) -> str | fmpq_mat:
        if self.absolute and self.covariance is not None:
            raise InputError("give either a covariance or an absolute width, not both")
        if self.covariance is not None:
            return _read_covariance(self.covariance, dimension)
        return "identity" if self.absolute else "data"

    def slab(self, width: fmpq, names: Sequence[str]) -> Slab | Fit:
        """`width` is δ, or with a target the tolerance."""
        phi = exact(self.phi, "phi")
        if self.target is not None:
            if self.given() != {"target"}:
                raise InputError(
                    "a target column goes with a tolerance, not with a center, a covariance or phi"
                )
            return Fit(find_column(names, self.target), width, self.intercept)
        if phi < 0:
            raise InputError(f"phi must not be negative, but is {self.phi}")
        centre = read_centre("mean" if self.center is None else self.center, len(names))
        return Slab(centre, width, self.scale(len(names)), phi)

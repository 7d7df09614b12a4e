"""Numerical solutions from other programs: bases, Gram matrices and multipliers, as files or arrays.

`basis` and `gram` are the sum of squares that stands alone. `basis2` and `gram2` multiply given number 2,
and `basis1_3` and `gram1_3` the product of givens 1 and 3. An equation has `coefficients2` for `gram2`.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from sosproof.inputs.polynomials import polynomial_in
from sosproof.kernel import limits
from sosproof.kernel.document import quoted
from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.kernel.polynomial import Exponents
from sosproof.kernel.statements.inequality import Problem
from sosproof.runtime.files import PathLike, file_errors
from sosproof.runtime.text import listed

_KEY = re.compile(r"(basis|gram|coefficients)(0?|[1-9][0-9]{0,5}(?:_[1-9][0-9]{0,5})*)")
_MOST_SIDE = 3_000
_FILE_BYTES = 2**28
_LARGEST = 1e150


@dataclass(frozen=True)
class Gram:
    """`given` are the indices of the inequalities that this sum of squares multiplies."""

    given: tuple[int, ...]
    basis: list[Exponents]
    values: NDArray[np.float64]


@dataclass(frozen=True)
class Multiplier:
    given: int
    basis: list[Exponents]
    values: NDArray[np.float64]


@dataclass(frozen=True)
class Outside:
    grams: list[Gram]
    multipliers: list[Multiplier]


def _once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return found


def load_solution(path: PathLike) -> Mapping[str, Any]:
    suffix = Path(path).suffix.lower()
    with file_errors("read", path), Path(path).open("rb") as file:
        if Path(path).stat().st_size > _FILE_BYTES:
            raise LimitExceeded(f"{path} is past the limit of {_FILE_BYTES:,} bytes for a solution")
        try:
            if suffix == ".npz":
                return dict(np.load(file, allow_pickle=False))
            if suffix == ".mat":
                from scipy.io import loadmat

                return {
                    k: v for k, v in loadmat(file, chars_as_strings=True).items() if not k.startswith("__")
                }
            content = json.loads(file.read(), object_pairs_hook=_once)
        except Exception as error:  # these readers raise a dozen kinds on damaged bytes
            kind = {".npz": "a NumPy archive of plain arrays", ".mat": "a MATLAB file of version 7 or older"}
            raise InputError(f"{path} is not {kind.get(suffix, 'JSON')}: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f'{path} must hold one object, with keys such as "basis" and "gram"')
    return content


def plain(value: Any) -> Any:
    """The numbers in a CVXPY expression or a sparse matrix. Anything else is left as it is."""
    value = getattr(value, "value", value)
    return value.toarray() if hasattr(value, "toarray") else value


def _texts(value: Any) -> list[Any]:
    """A flat list, also from MATLAB's cell arrays and padded character matrices."""
    if isinstance(value, str):
        return [value.strip()]
    if isinstance(value, list | tuple | np.ndarray) or hasattr(value, "tolist"):
        value = value.tolist() if hasattr(value, "tolist") else value
        return (
            [item for part in value for item in _texts(part)]
            if isinstance(value, list | tuple)
            else _texts(value)
        )
    return [value]


class _Reader:
    def __init__(self, entries: Mapping[str, Any], problem: Problem, label: str) -> None:
        self._entries, self._names, self._label = entries, problem.variables, label
        self._order = [str(name) for name in _texts(entries.get("variables", list(self._names)))]
        if sorted(self._order) != sorted(self._names):
            self.refuse("variables", f"must list the problem's variables, {listed(self._names)}, once each")

    def refuse(self, key: str, problem: str, error: type[InputError] = InputError) -> NoReturn:
        raise error(f"{self._label}: {quoted(key)} {problem}")

    def numbers(self, key: str) -> NDArray[np.float64]:
        value = plain(self._entries[key])
        if value is None:
            self.refuse(key, "has no value: did the solver find a solution?")
        try:
            if np.iscomplexobj(value):
                raise TypeError
            array = np.array(value, dtype=float)
        except TypeError, ValueError, OverflowError:
            self.refuse(key, "must be an array of real numbers, with rows of one length")
        for place in np.argwhere(~(np.abs(np.atleast_1d(array)) < _LARGEST))[:1]:
            entry = np.atleast_1d(array)[tuple(place)]
            self.refuse(key, f"has {'NaN' if np.isnan(entry) else entry} at {_position(place)}")
        return array

    def basis(self, key: str) -> list[Exponents]:
        if key not in self._entries:
            self.refuse(key, "is missing")
        items = _texts(plain(self._entries[key]))
        if len(items) > _MOST_SIDE * max(len(self._names), 1):
            self.refuse(key, f"is past the limit of {_MOST_SIDE:,} monomials", LimitExceeded)
        is_table = items and all(isinstance(item, int | float) for item in items)
        basis = self._exponents(key) if is_table else [self._monomial(key, item) for item in items]
        if not basis or len(set(basis)) < len(basis):
            self.refuse(key, "repeats a monomial" if basis else "is empty")
        return basis

    def _exponents(self, key: str) -> list[Exponents]:
        table = self.numbers(key)
        if table.ndim < 2 and len(self._order) == 1:
            table = table.reshape(-1, 1)
        if table.ndim != 2 or table.shape[1] != len(self._order):
            self.refuse(
                key, f"must have one column of exponents for each of {listed(self._order)}, or be texts"
            )
        if (
            (table < 0).any()
            or (table != np.rint(table)).any()
            or table.sum(axis=1).max() > limits.DEGREE // 2
        ):
            self.refuse(key, f"must hold whole exponents, of degree 0 to {limits.DEGREE // 2}")
        columns = [self._order.index(name) for name in self._names]
        return [tuple(row) for row in table[:, columns].astype(int).tolist()]

    def _monomial(self, key: str, item: Any) -> Exponents:
        try:
            polynomial = polynomial_in(self._names, item)
        except InputError as error:
            self.refuse(key, f"has an entry that cannot be read: {error}")
        if polynomial.coeffs() != [1]:
            self.refuse(key, f"has {quoted(str(item))}, which is not a monomial")
        return tuple(map(int, polynomial.monomial(0)))

    def gram(self, key: str, side: int) -> NDArray[np.float64]:
        matrix = np.atleast_2d(self.numbers(key))
        if matrix.shape != (side, side):
            shape = " × ".join(map(str, matrix.shape))
            self.refuse(key, f"has the wrong size: it is {shape}, but its basis has {side} monomials")
        skew = np.abs(matrix - matrix.T)
        if skew.max() > 1e-6 * np.abs(matrix).max():
            i, j = np.unravel_index(skew.argmax(), skew.shape)
            entries = f"{matrix[i, j]:g} at {_position([i, j])}, but {matrix[j, i]:g} at {_position([j, i])}"
            self.refuse(key, f"is not symmetric: it has {entries}")
        return (matrix + matrix.T) / 2


def _position(place: Sequence[Any] | NDArray[Any]) -> str:
    numbers = [str(int(k) + 1) for k in place]
    return f"row {numbers[0]}, column {numbers[1]}" if len(numbers) == 2 else f"entry {', '.join(numbers)}"


def read_solution(entries: Mapping[str, Any], problem: Problem, label: str) -> Outside:
    reader, found = _Reader(entries, problem, label), Outside([], [])
    for key in (key for key in entries if key != "variables"):
        if (match := _KEY.fullmatch(str(key))) is None:
            reader.refuse(
                str(key),
                "is not one of the keys variables, basis, gram, basis1, gram1, coefficients1, ...",
            )
        word, suffix = match.groups()
        given = tuple(int(number) - 1 for number in suffix.split("_") if number.strip("0"))
        if any(k >= len(problem.given) for k in given):
            reader.refuse(key, f"names a given that is not there: the problem has {len(problem.given)}")
        relations = [problem.given[k].relation for k in given]
        if word == "basis":
            if f"gram{suffix}" not in entries and f"coefficients{suffix}" not in entries:
                reader.refuse(key, f"has neither gram{suffix} nor coefficients{suffix} beside it")
            continue
        basis = reader.basis(f"basis{suffix}")
        if word == "gram":
            if not set(relations) <= {">=", ">"}:
                reader.refuse(
                    key, f"multiplies a given that is no inequality: an equation takes coefficients{suffix}"
                )
            found.grams.append(Gram(given, basis, reader.gram(key, len(basis))))
        else:
            values = reader.numbers(key).ravel()
            if relations != ["="]:
                reader.refuse(key, "must be numbered after one given equation")
            if len(values) != len(basis):
                reader.refuse(key, f"has the wrong size: {len(values)} numbers for {len(basis)} monomials")
            found.multipliers.append(Multiplier(given[0], basis, values))
    if not found.grams:
        raise InputError(f'{label} has no Gram matrix: give at least "basis" and "gram"')
    return found

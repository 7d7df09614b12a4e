"""Arrays, data frames and nested lists to columns of cells."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sosproof.inputs.layout import Columns
from sosproof.kernel import limits
from sosproof.kernel.errors import InputError, LimitExceeded


def _cells(values: Any) -> Sequence[str]:
    """Each value as the shortest text that reads back as it."""
    if isinstance(values, list | tuple):
        return [str(value) for value in values]
    if np.ma.isMaskedArray(values):
        return [
            "" if hidden else cell
            for cell, hidden in zip(_cells(values.data), np.ma.getmaskarray(values), strict=True)
        ]
    array = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f"a column must have one dimension, not shape {array.shape}")
    if array.dtype.kind == "c":
        raise InputError("the data are complex; points must be real")
    # tolist() would widen a float32 to a double and turn a date into a number.
    return list(map(str, array.tolist() if array.dtype == np.float64 or array.dtype.kind in "iub" else array))


def from_object(source: Any) -> Columns:
    names: list[str] | None
    if isinstance(source, Mapping):
        names, columns = [str(name) for name in source], list(source.values())
    elif hasattr(source, "columns"):  # a data frame
        names = [str(name) for name in source.columns]
        columns = [
            source.iloc[:, j] if hasattr(source, "iloc") else source[name] for j, name in enumerate(names)
        ]
    elif isinstance(source, np.ndarray) and source.dtype.names:
        names, columns = list(source.dtype.names), [source[name] for name in source.dtype.names]
    else:
        array = np.array(source, dtype=object) if isinstance(source, list | tuple) else np.asanyarray(source)
        array = np.asarray(array) if isinstance(array, np.matrix) else array
        if array.ndim not in (1, 2) or (array.ndim == 1 and len(array) and np.ndim(array[0])):
            raise InputError(
                f"the data must be rows of equal length, one for each point, not shape {array.shape}"
            )
        if array.size > limits.TABLE_CELLS:
            raise LimitExceeded(f"{array.size:,} cells are past the limit of {limits.TABLE_CELLS:,}")
        names, columns = None, [array] if array.ndim == 1 else list(array.T)
    cells = [_cells(column) for column in columns]
    if len({len(column) for column in cells}) > 1:
        raise InputError("the columns differ in length")
    if not cells or not cells[0]:
        raise InputError("the table is empty")
    return Columns(names, cells, range(1, len(cells[0]) + 1))


def from_npy(data: bytes) -> Columns:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, OSError, MemoryError) as error:
        raise InputError(f"this is not a readable .npy array of numbers ({error})") from None
    return from_object(array)

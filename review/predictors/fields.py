"""What a model stores: JSON values and plain arrays, by name. A record is stored as its columns."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from review.core.kernel import Array

Fields = dict[str, Any]
Upgrade = Callable[[Fields], Fields]  # from one version of a model's fields to the next


def columns(name: str, array: Array) -> Fields:
    """Return views of an array's columns, by names such as `tree.nodes.count`."""
    if array.dtype.names is None:
        return {name: array}
    parts = (columns(f"{name}.{field}", array[field]) for field in array.dtype.names)
    return {key: column for part in parts for key, column in part.items()}


def fill(fields: Fields, name: str, array: Array) -> Array:
    """Copy stored columns into an array, and return it. Spare rows at their ends are ignored."""
    for key, column in columns(name, array).items():
        stored = fields[key][: len(column)]
        require(stored.shape == column.shape, f"{key} has the wrong shape")
        require(column.dtype.kind != "f" or np.isfinite(stored).all(), f"{key} is not finite")
        np.copyto(column, stored, casting="safe")
    return array


def gathered(fields: Fields, name: str, dtype: Any) -> Array:
    """Return a stored array of any length."""
    first = next(iter(columns(name, np.zeros(0, dtype))))
    return fill(fields, name, np.zeros(len(fields[first]), dtype))


def check_within(indices: ArrayLike, valid: range, what: str) -> None:
    values = np.asarray(indices)
    within = not values.size or (valid.start <= values.min() and values.max() < valid.stop)
    require(within, f"{what} is out of range")


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)

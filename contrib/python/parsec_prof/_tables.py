"""Reads chosen rows of HDF5 tables, a block at a time."""

from __future__ import annotations

import os
from typing import Any, Callable, Iterable, Optional

import h5py
import numpy as np
import pandas as pd
from numpy.typing import NDArray

LAYOUT_VERSION = 1
BLOCK_BYTES = 4 << 20

Array = NDArray[Any]
Test = Callable[[Array], Array]


def text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def open_file(path: str) -> h5py.File:
    """Opens a file for reading, once it is known to have our layout."""
    os.stat(path)
    if not h5py.is_hdf5(path):
        raise ValueError(f"{path} is not an HDF5 file; convert traces with `prof2h5 -o run.h5`")
    file = h5py.File(path, "r")
    layout, version = text(file.attrs.get("layout")), file.attrs.get("layout_version", 0)
    if layout == "parsec_prof" and version <= LAYOUT_VERSION:
        return file
    file.close()
    if layout != "parsec_prof":
        raise ValueError(f"{path} lacks parsec_prof's tables; run prof2h5 without --ptt-version")
    raise ValueError(f"{path} has layout version {version}, and this package reads up to version "
                     f"{LAYOUT_VERSION}; install a newer one")


def count_before(table: h5py.Dataset, columns: tuple[str, ...], key: tuple[int, ...]) -> int:
    """The number of rows that come before `key`, in a table ordered by `columns`."""
    low, high = 0, len(table)
    while low < high:
        middle = (low + high) // 2
        row = table[middle]
        if tuple(int(row[column]) for column in columns) < key:
            low = middle + 1
        else:
            high = middle
    return low


def read_rows(table: h5py.Dataset, keep: Optional[Test] = None,
              ranges: Optional[Iterable[range]] = None) -> tuple[Array, Array]:
    """The numbers and the content of the rows within `ranges` that `keep` accepts."""
    step = max(1, BLOCK_BYTES // table.dtype.itemsize)
    numbers, blocks = [np.empty(0, np.int64)], [np.empty(0, table.dtype)]
    for part in [range(len(table))] if ranges is None else ranges:
        for first in part[::step]:
            block = table[first:min(first + step, part.stop)]
            kept = np.flatnonzero(keep(block)) if keep else np.arange(len(block))
            numbers.append(first + kept)
            blocks.append(block[kept])
    return np.concatenate(numbers), np.concatenate(blocks)


def among(values: Array, members: Array) -> Array:
    """Like numpy.isin for sorted `members`, without sorting them again for every block."""
    if not len(members):
        return np.zeros(len(values), bool)
    found: Array = members[np.minimum(np.searchsorted(members, values), len(members) - 1)] == values
    return found


def read_for(table: h5py.Dataset, column: str, members: Array, ordered: bool = False) -> Array:
    """The rows whose `column` is among the sorted `members`."""
    ranges: Optional[list[range]] = None if len(members) else []
    if ordered and len(members):
        ranges = [range(count_before(table, (column,), (int(members[0]),)),
                        count_before(table, (column,), (int(members[-1]) + 1,)))]
    return read_rows(table, lambda block: among(block[column], members), ranges)[1]


def decoded(column: Array) -> Array:
    if column.dtype.kind != "S":
        return column
    distinct, positions = np.unique(column, return_inverse=True)
    return np.array([text(value) for value in distinct], object)[positions]


def frame(numbers: Array, rows: Array, index: Optional[str] = None) -> pd.DataFrame:
    columns = {name: decoded(rows[name]) for name in rows.dtype.names or ()}
    return pd.DataFrame(columns, index=pd.Index(numbers, name=index))

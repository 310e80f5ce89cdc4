"""Adds payloads and counters to a table. A value that is absent is NA, and none is rounded."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any, Iterator, NamedTuple
from urllib.parse import unquote

import h5py
import numpy as np
import pandas as pd

from ._tables import Array, decoded, read_for

CARRIED_BY_BOTH = 3
NOT_READ = -1


class Piece(NamedTuple):
    """One source's values for a column."""

    name: str
    rows: Array
    values: Array


def _declared_types(fields: str) -> dict[str, str]:
    pairs = re.findall(r"([^;{}]+)\{([^{}]*)\}", fields)
    return {name.strip().replace(" ", "_"): kind.strip() for name, kind in pairs}


def _texts(file: h5py.File, handles: Array) -> Array:
    rows = read_for(file["strings"], "id", np.unique(handles), ordered=True)
    known = dict(zip(rows["id"].tolist(), decoded(rows["text"])))
    return np.array([known.get(handle, "") for handle in handles.tolist()], object)


def _field_of(column: str, declared: dict[str, str]) -> tuple[str, str]:
    """The field behind a column, and what was added to its name."""
    name = unquote(column, errors="backslashreplace")
    stem = name
    while stem not in declared and (shorter := re.sub(r"_(\d+|start|low|high)$", "", stem)) != stem:
        stem = shorter
    return (stem, name[len(stem):]) if stem in declared else (name, "")


def payload_pieces(file: h5py.File, path: str, fields: str, members: Array) -> Iterator[Piece]:
    """The columns of one payload table, for the sorted row numbers in `members`."""
    key, *columns = file[path].dtype.names
    rows = read_for(file[path], key, members, ordered=key == "event")
    declared = _declared_types(fields)
    for column in columns[1:] if key == "event" else columns:
        field, suffix = _field_of(column, declared)
        own = rows[rows["carried"] == CARRIED_BY_BOTH] if "_start" in suffix else rows
        values = decoded(own[column])
        if "_high" in suffix:
            continue
        if "_low" in suffix:
            high = own["_high".join(column.rsplit("_low", 1))]
            values = high.astype(object) * 2**64 + values.astype(object)
        elif declared.get(field) == "string" and values.dtype.kind == "i":
            values = _texts(file, values)
        yield Piece(field + suffix.replace("_low", ""), own[key], values)


def counter_pieces(file: h5py.File, members: Array) -> Iterator[Piece]:
    rows = read_for(file["task_counters"], "event", members)
    for column in (rows.dtype.names or ())[1:]:
        read = rows[rows[column] != NOT_READ]
        yield Piece(unquote(column, errors="backslashreplace"), read["event"], read[column])


def _common_type(pieces: list[Piece]) -> np.dtype[Any]:
    """One that holds every piece exactly. NumPy would mix 64-bit integers into floats."""
    kinds = [piece.values.dtype for piece in pieces]
    common: np.dtype[Any] = np.result_type(*set(kinds))
    if common.kind == "f" and any(kind.kind in "iu" and kind.itemsize == 8 for kind in kinds):
        return np.dtype(object)
    return common


def _column(index: pd.Index, pieces: list[Piece]) -> Any:
    kind = _common_type(pieces)
    values = np.full(len(index), pd.NA if kind.kind == "O" else 0, kind)
    absent = np.ones(len(index), bool)
    for piece in pieces:
        positions = np.searchsorted(index.to_numpy(), piece.rows)
        values[positions] = piece.values
        absent[positions] = False
    if kind.kind == "O":
        return values
    masked = pd.arrays.FloatingArray if kind.kind == "f" else pd.arrays.IntegerArray
    return masked(values, absent)


def join(table: pd.DataFrame, counters: list[Piece], payloads: list[list[Piece]]) -> pd.DataFrame:
    """Fields of one name share a column. A name that is taken gets _2, _3 and so on."""
    columns: dict[str, list[Piece]] = defaultdict(list)
    reserved = {table.index.name, *table.columns}
    for source in [counters, *payloads]:
        taken = reserved if source is counters else set(reserved)
        for piece in source:
            name, attempt = piece.name, 1
            while name in taken:
                attempt += 1
                name = f"{piece.name}_{attempt}"
            taken.add(name)
            columns[name].append(piece)
    added = {name: _column(table.index, pieces) for name, pieces in columns.items()}
    return pd.concat([table, pd.DataFrame(added, index=table.index)], axis=1) if added else table

"""What the analyses give back: described datasets, the tables that show them, and notes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.core.notes import Note
from climrepro.core.provenance import Provenance
from climrepro.core.yaml_files import read_yaml


@dataclass
class Results:
    """Several results, under the names that their files have in a run.

    Attributes
    ----------
    data : dict of xarray.Dataset
    tables : dict of pandas.DataFrame
    notes : list of Note
        What the data did not allow, and why.
    """

    data: dict[str, xr.Dataset] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def add_tables(self, provenance: Provenance, tables: Mapping[str, pd.DataFrame], keep_empty: bool = False) -> None:
        for name, frame in tables.items():
            if len(frame) or keep_empty:
                self.tables[name] = frame.copy()
                self.tables[name].attrs = provenance.attributes()

    def update(self, other: "Results") -> None:
        self.data |= other.data
        self.tables |= other.tables
        self.notes += other.notes


class Meanings(NamedTuple):
    """A YAML file that gives each variable of an analysis's results as `name: [units, long_name]`.

    The units `same` are those of the data, and labels have none.
    """

    path: Path

    def describe(self, dataset: xr.Dataset, title: str, attributes: Mapping[str, Any], same: str = "1") -> xr.Dataset:
        dataset = dataset.copy().assign_attrs(attributes, title=title)
        table = read_yaml(self.path)
        for name, variable in dataset.variables.items():
            if "long_name" not in variable.attrs and not str(name).endswith("_bnds"):
                # A name such as case_members means what its last part does.
                units, long_name = table.get(name) or table[str(name).partition("_")[2]]
                stated = {"units": str(units).replace("same", same or "1")} if units else {}
                variable.attrs = stated | variable.attrs | {"long_name": long_name}
        return dataset


class Table(NamedTuple):
    """Some variables and attributes of a dataset as columns. In the dataset, their names may have a `prefix`.

    A dataset without the variable `needs` gives no rows.
    """

    needs: str
    columns: str
    prefix: str = ""

    def rows(self, datasets: Iterable[xr.Dataset]) -> pd.DataFrame:
        frames = [self._rows(dataset) for dataset in datasets if self.needs in dataset.variables]
        if not frames:
            return pd.DataFrame()
        frame = pd.concat(frames, ignore_index=True)
        return frame[[column for column in self.columns.split() if column in frame]]

    def _rows(self, dataset: xr.Dataset) -> pd.DataFrame:
        held = {name: xr.Variable((), value) for name, value in dataset.attrs.items() if np.ndim(value) == 0}
        held |= dict(dataset.variables)
        found = {column: held.get(self.prefix + column, held.get(column)) for column in self.columns.split()}
        sizes = dataset[self.needs].sizes
        return pd.DataFrame(
            {c: v.to_base_variable().set_dims(sizes).to_numpy().ravel() for c, v in found.items() if v is not None}
        )


def along(dim: str, rows: Iterable[Any] | pd.DataFrame, prefix: str = "") -> dict[str, Any]:
    """Named tuples, or the rows of a frame, as variables along a dimension."""
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows))
    return {
        name if name == dim else f"{prefix}{name}": (
            dim,
            values.to_numpy() if pd.api.types.is_numeric_dtype(values) else values.fillna("").to_numpy(dtype=str),
        )
        for name, values in frame.items()
    }

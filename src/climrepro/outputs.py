"""Writing an analysis's data files and tables, each atomically and with its provenance."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from climrepro import manifests
from climrepro.errors import NotAvailable
from climrepro.jobs import log
from climrepro.notes import Note, distinct
from climrepro.paths import atomic, read_json, remove_partial, write_json
from climrepro.provenance import SYNTHETIC, Provenance, one_origin


@dataclass
class Outputs:
    """The files of one job, under `results/<analysis>`."""

    results: Path
    analysis: str
    provenance: Provenance
    files: list[str] = field(default_factory=list)

    def data(self, name: str, dataset: xr.Dataset, provenance: Provenance | None = None) -> None:
        stored = dataset.assign_attrs((provenance or self.provenance).attributes())
        encoding: dict[Any, Any] = {key: {"_FillValue": None} for key in stored.coords}
        encoding |= {key: {"zlib": True, "complevel": 1} for key, v in stored.data_vars.items() if v.size > 10_000}
        with atomic(self.path(f"data/{name}.nc")) as temporary:
            stored.drop_encoding().to_netcdf(temporary, engine="netcdf4", encoding=encoding)

    def table(self, name: str, frame: pd.DataFrame, provenance: Provenance | None = None) -> None:
        provenance = provenance or self.provenance
        write_table(self.path(f"tables/{name}.csv"), frame.assign(data="synthetic") if provenance.synthetic else frame)
        write_json(self.path(f"tables/provenance/{name}.json"), provenance.attributes())

    def leave_out(self, what: str, reason: object, dataset: str = "", model: str = "") -> None:
        log.info("Left out: %s: %s", what, reason)
        self.provenance.notes.append(Note("left out", f"{what}: {reason}", dataset, model))

    def path(self, name: str) -> Path:
        """Claim a file of this analysis."""
        relative = f"{self.analysis}/{name}" if self.analysis else name
        manifests.claim(self.results, relative)
        self.files.append(relative)
        path = self.results / relative
        remove_partial(path.parent, path.name)
        return path

    def finish(self, manifest: str | Path, **more: Any) -> None:
        write_json(Path(manifest), {"files": self.files, "notes": distinct(self.provenance.notes), **more})


@dataclass
class Written:
    """What earlier jobs wrote, according to their manifests."""

    results: Path
    files: list[str]
    notes: list[Note]

    @classmethod
    def read(cls, results: Path, paths: Iterable[str | Path]) -> "Written":
        found = [read_json(path) for path in paths]
        notes = distinct(Note(*note) for manifest in found for note in manifest["notes"])
        return cls(results, [name for manifest in found for name in manifest["files"]], notes)

    def datasets(self, prefix: str) -> dict[str, xr.Dataset]:
        """The data files whose path under `results` starts with `prefix`, by name."""
        names = [name for name in self.files if name.startswith(prefix) and name.endswith(".nc")]
        return {Path(name).stem: load_data(self.results / name) for name in names}

    def dataset(self, name: str) -> xr.Dataset:
        if f"{name}.nc" not in self.files:
            raise NotAvailable(f"this run has no {name}.nc")
        return load_data(self.results / f"{name}.nc")


def load_data(path: Path) -> xr.Dataset:
    return xr.load_dataset(path, engine="netcdf4", decode_times=False, decode_timedelta=False)


def derived(settings: Any, seed: int | None, datasets: Iterable[xr.Dataset]) -> Provenance:
    """The provenance of a result that is made from these data files."""
    datasets = list(datasets)
    synthetic = one_origin((d.attrs.get("ensemble", "One input"), SYNTHETIC in d.attrs) for d in datasets)
    provenance = Provenance(settings, seed, synthetic=synthetic)
    for dataset in datasets:
        provenance.absorb(dataset.attrs)
    return provenance


def with_rows(dataset: xr.Dataset, **tables: pd.DataFrame | list[dict[str, Any]]) -> xr.Dataset:
    """Store tables in a data file, as variables `<table>.<column>` along the dimension `<table>`."""
    for name, rows in tables.items():
        frame = pd.DataFrame(rows)
        for column in frame:
            values = frame[column]
            numeric = pd.api.types.is_numeric_dtype(values) or values.isna().all()
            stored = pd.to_numeric(values).to_numpy() if numeric else values.fillna("").to_numpy(dtype=str)
            dataset = dataset.assign({f"{name}.{column}": (name, stored)})
        dataset = dataset.assign_attrs({f"{name}.columns": json.dumps(list(frame.columns))})
    return dataset


def rows_of(dataset: xr.Dataset, name: str) -> pd.DataFrame:
    """A table that `with_rows` stored; empty if there is none."""
    columns = json.loads(dataset.attrs.get(f"{name}.columns", "[]"))
    return pd.DataFrame({column: dataset[f"{name}.{column}"].to_numpy() for column in columns})


def stacked(datasets: Iterable[xr.Dataset], name: str) -> pd.DataFrame:
    frames = [frame for dataset in datasets if len(frame := rows_of(dataset, name))]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()


def write_table(path: Path, frame: pd.DataFrame) -> None:
    # A spreadsheet would run a name that starts with one of these signs as a formula.
    text = frame.select_dtypes(include=["object", "str"]).columns
    safe = frame.assign(**{column: frame[column].map(_as_text) for column in text})
    with atomic(path) as temporary:
        safe.to_csv(temporary, index=False, float_format="%.7g", lineterminator="\n")


def audit_table(notes: Iterable[Note]) -> pd.DataFrame:
    columns = ["dataset", "model", "member", "variable", "action", "detail", "file"]
    return pd.DataFrame(distinct(notes), columns=list(Note._fields))[columns]


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell

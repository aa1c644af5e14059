"""Results as the files of a pack, and back."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd
import xarray as xr

from climrepro.core.files import writing_netcdf
from climrepro.core.ownership import mark
from climrepro.core.provenance import SYNTHETIC, notes_of
from climrepro.core.results import Results
from climrepro.pipeline.jobs import Job
from climrepro.pipeline.packs import files_in, read_file
from climrepro.pipeline.tables import as_text, table_files

_NO_COUNT = -127


def save(job: Job, results: Results) -> None:
    job.notes += results.notes
    for name, dataset in results.data.items():
        save_data(job, name, dataset)
    for name, frame in results.tables.items():
        content = csv_of(frame.assign(data="synthetic") if SYNTHETIC in frame.attrs else frame)
        job.files |= table_files(job.analysis, name, content, {str(key): value for key, value in frame.attrs.items()})


def save_data(job: Job, name: str, dataset: xr.Dataset) -> None:
    path, temporary = f"{job.analysis}/data/{name}.nc", job.pack.with_name(f".{job.pack.name}.{os.getpid()}.partial")
    try:
        write_netcdf(dataset.assign_attrs(mark(path)), temporary)
        job.files[path] = temporary.read_bytes()
    finally:
        temporary.unlink(missing_ok=True)
    job.notes += notes_of(dataset)


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    """As plain CF. CDO cannot read NetCDF-4's strings, so labels are arrays of characters."""
    encoding: dict[Any, dict[str, Any]] = {}
    for name, variable in dataset.variables.items():
        encoding[name] = {"zlib": True, "complevel": 1} if variable.size > 10_000 else {}
        if variable.dtype.kind in "UO":
            encoding[name]["dtype"] = "S1"
        elif name in dataset.coords or str(name).endswith("_bnds"):
            encoding[name]["_FillValue"] = None
        elif variable.dtype.kind == "i" and {"lat", "lon"} <= set(variable.dims):
            encoding[name]["_FillValue"] = _NO_COUNT
    # CDO allows a field one dimension besides its grid, and a second if that is unlimited, like time.
    unlimited = {v.dims[0] for v in dataset.variables.values() if v.dims[2:] == ("lat", "lon")}
    with writing_netcdf(path):
        dataset.drop_encoding().to_netcdf(path, engine="netcdf4", encoding=encoding, unlimited_dims=unlimited)


def csv_of(frame: pd.DataFrame) -> bytes:
    text = frame.select_dtypes(include=["object", "str"]).columns
    safe = frame.assign(**{column: frame[column].map(as_text) for column in text})
    return str(safe.to_csv(index=False, float_format="%.7g", lineterminator="\n")).encode()


def load_data(source: Path | bytes) -> xr.Dataset:
    dataset = xr.load_dataset(source, engine="netcdf4", decode_times=False, decode_timedelta=False)
    labels = {name: held.astype(str) for name, held in dataset.variables.items() if held.dtype.kind == "O"}
    # Decoding turns whole numbers that have a fill value into floats.
    counts = {
        name: held.astype(int)
        for name, held in dataset.variables.items()
        if held.encoding.get("_FillValue") == _NO_COUNT
    }
    return dataset.assign(labels | counts)


class Stored(Mapping[str, xr.Dataset]):
    """One analysis's data files in some packs, by name. Each is loaded when it is first used."""

    def __init__(self, packs: Iterable[Path], analysis: str) -> None:
        held = {PurePosixPath(path): pack for path, pack in files_in(packs).items()}
        self._names = {path.stem: path for path in held if path.parts[:2] == (analysis, "data")}
        self._load = cache(lambda path: load_data(read_file(held[path], str(path))))

    def __getitem__(self, name: str) -> xr.Dataset:
        return self._load(self._names[name])

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def stored_tables(packs: Iterable[Path]) -> dict[str, pd.DataFrame]:
    """Under their paths. Names stay text, even `NA`."""
    return {
        path: pd.read_csv(io.BytesIO(read_file(pack, path)), keep_default_na=False, na_values=[""])
        for path, pack in files_in(packs).items()
        if path.endswith(".csv") and not path.endswith("audit.csv")
    }

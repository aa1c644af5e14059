"""The rank statistics of E/*.nc against observed.nc, as a practised user of CDO and xarray would get them."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

paths = sorted(Path("E").glob("*.nc"))
Path("peer").mkdir(exist_ok=True)
subprocess.run(["cdo", "-s", "gencon,observed.nc", paths[0], "weights.nc"], check=True)


def remap(path):
    subprocess.run(["cdo", "-s", "remap,observed.nc,weights.nc", path, Path("peer", path.name)], check=True)
    return Path("peer", path.name)


def by_year(path):
    return (
        xr.load_dataset(path, decode_times=False)["tas"]
        .coarsen(time=12)
        .construct(time=("year", "month"))
        .drop_vars("time")
    )


observed = by_year("observed.nc")
reference = slice(1961 - 1850, 1991 - 1850)
days = xr.DataArray(np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], "f4"), dims="month") * observed.notnull()
shares = days / days.sum("month")


def annual(monthly):
    means = xr.dot(monthly, shares, dim="month")
    return means - means.isel(year=reference).mean("year")


with ThreadPoolExecutor(2) as pool:
    cycles = (by_year(path) for path in pool.map(remap, paths))
    members = xr.concat([annual(values - values.isel(year=reference).mean("year")) for values in cycles], "member")
observed = annual(observed.fillna(0))
area = np.cos(np.radians(observed["lat"]))


def percentages(members, observed):
    lowest, low, high, highest = members.quantile([0, 0.125, 0.875, 1], "member", skipna=False).drop_vars("quantile")
    places = (observed < lowest, observed > highest, (observed >= low) & (observed <= high))
    return [100 * where.sum("year") / observed.count("year") for where in places]


below, above, central = percentages(members, observed)
adequate = 100 * ((below < 10) & (above < 10) & (central <= 80)).weighted(area).mean()
series = percentages(*(values.weighted(area).mean(["lat", "lon"]) for values in (members, observed)))
columns = ["below_pct", "above_pct", "central_pct", "adequate_area_pct"]
pd.DataFrame([[value.item() for value in (*series, adequate)]], columns=columns).to_csv("peer.csv")

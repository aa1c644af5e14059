"""The 11 predictors of Schlund et al. (2020). One function serves a model and the observations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from climrepro.constraints.boxes import Limits
from climrepro.constraints.fields import Fields, mean_where, slope
from climrepro.core.arrays import Array, weighted_mean
from climrepro.core.errors import NotAvailable
from climrepro.core.requests import ALL_NEIGHBOURS, Request
from climrepro.core.time.means import without_cycle
from climrepro.core.time.trends import linear_trend

TROPICS = (-30, 30)
PSI_WINDOW = 55
SU_LEVELS = (1000, 925, 850, 700, 600, 500, 400, 300, 250, 200, 150, 100)


class Predictor(NamedTuple):
    """`compute` takes the fields and, if the predictor is a `bias`, the observed fields as well."""

    name: str
    title: str
    units: str
    requests: tuple[Request, ...]
    compute: Callable[..., float] | None
    bias: bool = False
    ocean: bool = False


PREDICTORS: dict[str, Predictor] = {}


def monthly(variable: str, *hpa: float, **more: Any) -> Request:
    return Request(variable, "month", levels=tuple(100.0 * level for level in hpa) or None)._replace(**more)


def _predictor(
    title: str, units: str, years: tuple[int, int], *requests: Request, **flags: bool
) -> Callable[[Callable[..., float]], Callable[..., float]]:
    def register(compute: Callable[..., float]) -> Callable[..., float]:
        name = compute.__name__.upper()
        dated = tuple(request._replace(years=years) for request in requests)
        PREDICTORS[name] = Predictor(name, title, units, dated, compute, **flags)
        return compute

    return register


@_predictor(
    "Response of tropical low-cloud albedo to SST",
    "% K⁻¹",
    (2001, 2005),
    *(monthly("hur", 500), monthly("ts"), monthly("rsut"), monthly("rsutcs"), monthly("rsdt")),
    ocean=True,
)
def bri(data: Fields) -> float:
    """Brient and Schneider (2016): over the driest quarter of the tropical ocean, month by month."""
    humidity = data["hur"].at(500)
    grid = humidity.grid
    weights = data.box(grid, "interior", TROPICS) * data.ocean(grid)
    dry = np.array([month <= data.quartile(month[weights > 0], 1) for month in humidity.values])
    ts, rsut, rsutcs, rsdt = (data[name].on(grid).values for name in ("ts", "rsut", "rsutcs", "rsdt"))
    albedo = 100 * mean_where(rsut - rsutcs, dry, weights) / mean_where(rsdt, dry, weights)
    return slope(*(without_cycle(series.reshape(-1, 12)).ravel() for series in (mean_where(ts, dry, weights), albedo)))


@_predictor("Temperature variability Ψ", "K", (1880, 2014), Request("tas", "year", space="mean"))
def cox(data: Fields) -> float:
    """Cox et al. (2018): Ψ = sd / sqrt(-ln ρ) in detrended windows. As in the paper, the last is left out."""
    if len(data["tas"].values) <= PSI_WINDOW:
        raise NotAvailable(f"it needs more than {PSI_WINDOW} years, the length of its windows")
    windows = sliding_window_view(data["tas"].values.astype(float), PSI_WINDOW)[:-1].T
    residuals = windows - windows.mean(axis=0) - linear_trend(windows)
    squares = (residuals**2).sum(axis=0)
    lagged = (residuals[1:] * residuals[:-1]).sum(axis=0)
    if (lagged <= 0).any():
        raise NotAvailable(f"the lag-1 autocorrelation is not positive in {(lagged <= 0).sum()} windows")
    return float(np.mean(np.sqrt(squares / PSI_WINDOW / -np.log(lagged / squares))))


@_predictor("Southern edge of the Hadley cell", "°N", (1980, 2005), monthly("va", levels="all", zonal_mean=True))
def lip(data: Fields) -> float:
    """Lipat et al. (2017): where the December-February stream function at 500 hPa changes sign."""
    va = data["va"]
    assert va.levels is not None
    order = [level for level in np.argsort(va.levels) if 500 < va.levels[level] < 100_500]
    pressure, wind = va.levels[order], np.nan_to_num(va.climatology((12, 1, 2))[order, :, 0])
    if pressure.size < 3 or pressure[-1] < 49_999 or pressure[0] > 49_999:
        raise NotAvailable("va needs levels from the upper troposphere down to 500 hPa")
    # As in NCL's zonal_mpsi, layers reach halfway to the next level, and the top one to 5 hPa.
    edges = [500, *(pressure[1:] + pressure[:-1]) / 2, (3 * pressure[-1] - pressure[-2]) / 2]
    layers = wind * np.diff(edges)[:, None]
    flux = np.cumsum(layers, axis=0) - layers / 2
    # The factor 2 pi a / g moves no zero.
    stream = np.array([np.interp(50_000, pressure, column) for column in flux.T]) * np.cos(np.radians(va.grid.lat))
    south = np.flatnonzero(va.grid.lat < 0)[::-1]
    lat, stream = va.grid.lat[south], stream[south]
    crossings = np.flatnonzero((stream[:-1] <= 0) & (stream[1:] > 0))
    if not crossings.size:
        raise NotAvailable("the stream function does not change sign south of the equator")
    edge = slice(crossings[0], crossings[0] + 2)
    return float(np.interp(0, stream[edge], lat[edge]))


@_predictor(
    "Large-scale lower-tropospheric mixing D", "1", (1989, 1998), monthly("wap", 850, 700, 600, 500, 400), ocean=True
)
def shd(data: Fields) -> float:
    """Sherwood et al. (2014): the share of ascent that leaves the column below the middle troposphere."""
    wap = data["wap"]
    shallow = (wap.at(850).values + wap.at(700).values) / 2
    deep = (wap.at(600).values + wap.at(500).values + wap.at(400).values) / 3
    weights = data.box(wap.grid, "nearest", TROPICS, (-160, 30)) * data.ocean(wap.grid)
    outflow = weighted_mean(np.maximum(deep - shallow, 0) * (shallow < 0), weights)
    return float(outflow.mean() / weighted_mean(np.maximum(-deep, 0), weights).mean())


@_predictor(
    "Small-scale lower-tropospheric mixing S",
    "1",
    (1989, 1998),
    *(monthly("wap", 500), monthly("hur", 850, 700), monthly("ta", 850, 700)),
    ocean=True,
)
def shs(data: Fields) -> float:
    """Sherwood et al. (2014): humidity and temperature contrasts in the upper quartile of tropical ascent."""
    grid = data["wap"].grid
    ascent = -data["wap"].at(500).climatology()
    weights = data.box(grid, "interior", TROPICS) * data.ocean(grid)
    rising = (weights > 0) & (ascent > 0)
    if not rising.any():
        raise NotAvailable("no tropical ocean cell has mean ascent")
    hur, ta = (
        data[name].at(700).on(grid).climatology() - data[name].at(850).on(grid).climatology() for name in ("hur", "ta")
    )
    return float(mean_where((hur / 100 - ta / 9) / 2, ascent >= data.quartile(ascent[rising], 3), weights))


@_predictor(
    "Lower-tropospheric mixing index",
    "1",
    (1989, 1998),
    *PREDICTORS["SHD"].requests,
    *PREDICTORS["SHS"].requests[1:],
    ocean=True,
)
def shl(data: Fields) -> float:
    """Sherwood et al. (2014): D + S."""
    return shd(data) + shs(data)


@_predictor(
    "Slope of observed on modelled humidity",
    "1",
    (2005, 2010),
    monthly("hur", *SU_LEVELS, space="nearest", grid=2.0, zonal_mean=True),
    bias=True,
)
def su(data: Fields, observed: Fields) -> float:
    """Su et al. (2014): the zonal-mean section of relative humidity from 45°S to 40°N."""
    rows = (data["hur"].grid.lat >= -45) & (data["hur"].grid.lat <= 40)
    return slope(data["hur"].climatology()[:, rows], observed["hur"].climatology()[:, rows])


@_predictor("Tropical humidity asymmetry", "%", (2003, 2005), monthly("hus", 500), bias=True)
def tih(data: Fields, observed: Fields) -> float:
    """Tian (2015): the relative moist bias of the southern tropical Pacific, less that of the northern."""

    def mean(fields: Fields, lat: Limits) -> Array:
        hus = fields["hus"].at(500)
        return weighted_mean(hus.climatology(), fields.box(hus.grid, "nearest", lat, (120, -80)))

    south, north = (mean(data, lat) / mean(observed, lat) - 1 for lat in ((-30, 0), (0, 20)))
    return float(100 * (south - north))


@_predictor("Southern ITCZ index", "mm day⁻¹", (1986, 2005), monthly("pr"), bias=True)
def tii(data: Fields, observed: Fields) -> float:
    """Tian (2015): the rain bias of the south-eastern Pacific."""
    model, truth = (
        weighted_mean(f["pr"].climatology(), f.box(f["pr"].grid, "nearest", (-30, 0), (-150, -100)))
        for f in (data, observed)
    )
    return float(86_400 * (model - truth))


@_predictor("Tropical minus southern cloud cover", "%", (1980, 2000), monthly("clt"))
def vol(data: Fields) -> float:
    """Volodin (2008)."""
    cover, grid = data["clt"].climatology(), data["clt"].grid
    tropical, southern = (weighted_mean(cover, data.box(grid, "centres", lat)) for lat in ((-28, 28), (-56, -36)))
    return float(tropical - southern)


@_predictor(
    "Seasonal response of low cloud to SST",
    "% K⁻¹",
    (1980, 2004),
    monthly("cl", levels="low cloud", space="bilinear", grid=2.0),
    monthly("wap", 500, space="bilinear", grid=2.0),
    monthly("tos", space="pointwise", grid=2.0, min_valid_share=ALL_NEIGHBOURS),
)
def zha(data: Fields) -> float:
    """Zhai et al. (2015): over subsiding subtropical ocean, averaged over the two hemispheres."""
    cloud, sst = data["cl"].annual_cycle(), data["tos"].annual_cycle()
    subsiding = (data["wap"].at(500).annual_cycle() > 0) & ~np.isnan(cloud + sst)
    bands = (data.box(data["cl"].grid, "centres", lat) for lat in ((20, 40), (-40, -20)))
    return float(
        np.mean([slope(mean_where(sst, subsiding, band), mean_where(cloud, subsiding, band)) for band in bands])
    )

"""Neither threads nor the way in which the grid is cut into bands may change a result."""

import numpy as np
import pytest
import xarray as xr
from arrays import ensemble_of

from climrepro import compound
from climrepro.core.events import drivers

SETTINGS = {"historical": (2000, 2005), "periods": [(2006, 2011)], "warming_levels": [], "surface": "all"}


def tied_with_gaps(rng, step, steps, shape):
    """The gaps move from step to step, so that each block needs its own regridding weights."""
    gaps = rng.random((steps, *shape)) < 0.02
    values = np.where(gaps, np.nan, rng.standard_normal((2, 5, steps, *shape)).round(1)).astype("f4")
    return xr.Dataset({name: ensemble_of(own, 2000, step, name=name) for name, own in zip("xy", values, strict=True)})


@pytest.mark.parametrize(("period", "steps", "shape"), [("day", 12 * 365, (6, 8)), ("month", 144, (36, 72))])
def test_threads_and_bands_change_no_result(rng, monkeypatch, period, steps, shape):
    dataset = tied_with_gaps(rng, period, steps, shape)
    event = {"drivers": [{"variable": name, "period": period, "tail": "high", "percentile": 70} for name in "xy"]}
    observed = dataset.isel(member=0, drop=True)

    def results(threads):
        settings = SETTINGS | {"threads": threads, "grid": 10}
        return compound.analyse(dataset, event, **settings), compound.evaluate(dataset, observed, event, **settings)

    whole = results(1)
    monkeypatch.setattr(drivers, "BAND_VALUES", 1)
    for expected, found in zip(whole, results(4), strict=True):
        xr.testing.assert_allclose(found, expected, atol=1e-6)
    assert np.isfinite(whole[0]["projected_change"]).all()


@pytest.mark.parametrize("window", [{}, {"calendar_window": 5}])
def test_percentiles_of_some_cells_at_a_time_are_the_same(rng, monkeypatch, window):
    rain = (rng.standard_normal((5, 6 * 365, 2, 7)) + np.linspace(-3, 3, 7)).clip(0).astype("f4")
    dataset = xr.Dataset({"pr": ensemble_of(rain, 2000, "day", name="pr").assign_attrs(units="mm/day")})
    for tail, percentile in (("high", 90), ("low", 20)):
        event = {"drivers": [{"variable": "pr", "period": "day", "tail": tail, "percentile": percentile} | window]}
        whole = compound.frequency(dataset, event, historical=(2000, 2005))
        with monkeypatch.context() as patch:
            patch.setattr(drivers, "TAIL_VALUES", 10_000)
            xr.testing.assert_identical(compound.frequency(dataset, event, historical=(2000, 2005)), whole)

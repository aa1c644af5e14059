"""Which runs and years make a Gregory regression."""

import numpy as np
import pytest
from support import holdings, write_cmip

from climrepro.constraints.settings import ConstraintsNeeds
from climrepro.core.errors import NotAvailable
from climrepro.pipeline.plans.gregory_runs import find_runs


def runs(folder, attributes, abrupt_years=150, model="M", fluxes=("rsdt", "rsut", "rlut"), first_month=1, **settings):
    for variable in ("tas", *fluxes):
        values = np.full((12 * abrupt_years + (first_month > 1), 2, 2), 280.0)
        first = 1850 - (first_month > 1)
        write_cmip(
            folder,
            variable,
            values,
            first,
            model=model,
            experiment="abrupt-4xCO2",
            member="r1i1p1f3",
            attributes=attributes,
            first_month=first_month,
        )
        for member in ("r1i1p1f1", "r1i1p1f2"):
            write_cmip(
                folder,
                variable,
                np.full((500, 2, 2), 280.0),
                1850,
                model=model,
                experiment="piControl",
                member=member,
                step="year",
            )
    return find_runs(holdings(folder / "*.nc")[0], ConstraintsNeeds(**settings))


def control_years(*arguments, **options):
    found = runs(*arguments, **options)
    return found.control_start, found.control_end


@pytest.mark.parametrize(
    "attributes",
    [
        {"branch_time_in_parent": 36500.0, "parent_time_units": "days since 1850-01-01"},
        {"branch_time_in_parent": "36500.0D", "parent_time_units": "days since 1850-01-01-00-00-00"},
        {
            "branch_time_in_parent": 36500.0,
            "parent_time_units": "days since 1850-1-1",
            "branch_time_in_child": 674885.0,
        },
        {"branch_time": 36500.0},
    ],
)
def test_spellings_of_the_branch_time(tmp_path, attributes):
    assert control_years(tmp_path, attributes) == (1950, 2099)


def test_the_parent_label_a_december_start_a_short_run_and_rtmt(tmp_path):
    found = runs(
        tmp_path,
        {"branch_time": 36500.0 - 31, "parent_variant_label": "r1i1p1f2"},
        140,
        fluxes=["rtmt"],
        first_month=12,
    )
    assert found == (1850, 1989, 1950, 2089, "r1i1p1f3", "r1i1p1f2", "rtmt", "branch attributes")


def test_the_config_wins_and_an_uncovered_window_is_a_reason(tmp_path):
    late = {"branch_time": 365.0 * 400}
    with pytest.raises(NotAvailable, match="covers 1850-2349, but the parallel years are 2250-2399"):
        runs(tmp_path, late, model="HadGEM3-GC31-LL")
    assert control_years(tmp_path, late, model="HadGEM3-GC31-LL", paper_control_years=True) == (1850, 1999)
    own = {"hadgem3-gc31-ll": {"control": [1900, 2049]}}
    assert control_years(tmp_path, late, model="HadGEM3-GC31-LL", paper_control_years=True, control_years=own) == (
        1900,
        2049,
    )


def test_a_run_whose_first_years_are_missing(tmp_path):
    with pytest.raises(NotAvailable, match="began in 1840"):
        runs(tmp_path, {"branch_time": 0.0, "branch_time_in_child": -3650.0})

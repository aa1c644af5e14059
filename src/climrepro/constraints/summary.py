"""From the measured models, the published ones and the observations to all results of the constraints."""

import xarray as xr

from climrepro.archive.inputs import Inputs, provenance_of
from climrepro.constraints.analyse import analyse
from climrepro.constraints.assemble import model_table, observed_table
from climrepro.constraints.measure import measure_observed
from climrepro.constraints.settings import ConstraintsSettings
from climrepro.outputs import Outputs, stacked
from climrepro.provenance import one_origin

PUBLISHED = "Schlund et al. (2020), Tables A1 and A2"


def summarise(
    measured: dict[str, xr.Dataset], observations: Inputs | None, settings: ConstraintsSettings, out: Outputs
) -> None:
    """`measured` holds each dataset's models under the name of its data file."""
    if settings.published_ensembles():
        one_origin([("constraints.ensembles", out.provenance.synthetic), ("the published table", False)])
        out.provenance.inputs.append(PUBLISHED)
    observed = {}
    if observations:
        origin = provenance_of([observations], None, None)
        out.provenance.inputs += origin.inputs
        out.provenance.notes += origin.notes
        observed = measure_observed(observations, settings)
    if len(regressions := stacked(measured.values(), "gregory")):
        out.table("gregory", regressions)
        out.data("measured", xr.Dataset(coords={"file": list(measured)}))
    analyse(
        model_table(stacked(measured.values(), "models"), settings, out),
        observed_table(observed, settings),
        settings,
        out,
    )

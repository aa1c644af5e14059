"""The results across papers that this run's outputs allow."""

from collections.abc import Callable

from climrepro.errors import NotAvailable
from climrepro.outputs import Outputs, Written
from climrepro.settings import Region
from climrepro.synthesis.assessed import rebuilt_constraints
from climrepro.synthesis.projections import adequate_projections
from climrepro.synthesis.sensitivity import models_on_one_axis
from climrepro.synthesis.settings import SynthesisSettings


def summarise(written: Written, region: Region, settings: SynthesisSettings, out: Outputs) -> None:
    steps: dict[str, Callable[[], None]] = {
        "Models on one sensitivity axis": lambda: models_on_one_axis(written, settings, out),
        "The rebuilt emergent-constraint likelihood": lambda: rebuilt_constraints(written, out),
        "Projections from the adequate ensembles": lambda: adequate_projections(written, region, settings, out),
    }
    for what, step in steps.items():
        try:
            step()
        except NotAvailable as error:
            out.leave_out(what, error)

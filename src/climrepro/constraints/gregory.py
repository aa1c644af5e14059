"""Equilibrium climate sensitivity by the regression of Gregory et al. (2004)."""

from typing import NamedTuple

import numpy as np

from climrepro.arrays import Array
from climrepro.errors import NotAvailable

# Real controls reach about 4 W m-2; a flux of the wrong sign gives hundreds.
MAX_CONTROL_IMBALANCE = 15.0


class Gregory(NamedTuple):
    """N = forcing + feedback * T for a quadrupling, so ECS = -forcing / (2 feedback)."""

    ecs: float
    forcing: float
    feedback: float
    r2: float
    warming: Array
    imbalance: Array


def gregory(tas: Array, net: Array, control_tas: Array, control_net: Array) -> Gregory:
    """From annual global means of abrupt-4xCO2 and of the parallel control, whose linear drift is removed."""
    if np.isnan(np.stack([tas, net, control_tas, control_net])).any():
        raise NotAvailable("some years have no global mean")
    if abs(control_net.mean()) > MAX_CONTROL_IMBALANCE:
        raise NotAvailable(
            f"the control's net flux is {control_net.mean():.1f} W m-2, not near 0: check the fluxes' signs"
        )
    years = np.arange(tas.size)
    warming, imbalance = (
        run - np.polyval(np.polyfit(years, control, 1), years)
        for run, control in ((tas, control_tas), (net, control_net))
    )
    if not 0.1 < warming.mean() < 50:
        raise NotAvailable(f"its abrupt-4xCO2 run is {warming.mean():.1f} K warmer than the control: check the runs")
    feedback, forcing = np.polyfit(warming, imbalance, 1)
    if feedback >= 0 or forcing <= 0:
        raise NotAvailable(f"its regression gives forcing {forcing:.2f} and feedback {feedback:.2f}, so no equilibrium")
    return Gregory(
        -forcing / feedback / 2, forcing, feedback, np.corrcoef(warming, imbalance)[0, 1] ** 2, warming, imbalance
    )

"""The assessment's baseline as stored, and the same with an emergent-constraint likelihood from this run."""

import numpy as np
import pandas as pd
import xarray as xr

from climrepro.arrays import Array
from climrepro.ecs.density import Density, diagonal_sums, on_lattice
from climrepro.errors import NotAvailable
from climrepro.outputs import Outputs, Written, derived, rows_of, with_rows
from climrepro.provenance import SYNTHETIC


def assessed(posterior: xr.Dataset, likelihood: Array | float = 1.0) -> Density:
    """The distribution of S from the stored joint one of feedback and forcing, times a likelihood of the feedback."""
    damping, forcing = np.log(-posterior["feedback"].to_numpy()), np.log(posterior["forcing"].to_numpy())
    joint = posterior["joint"].to_numpy() * np.reshape(likelihood, (-1, 1))
    return on_lattice(forcing[0] - damping[-1], damping[1] - damping[0], diagonal_sums(joint))


def rebuilt_constraints(written: Written, out: Outputs) -> None:
    """As in section 3.6: the mean of the constraints' central feedbacks, with the assessment's wide error.

    A best estimate of ECS becomes a feedback as -F / ECS, with the assessed forcing F.
    """
    sources = [
        written.dataset(name) for name in ("ecs/data/posterior", "ecs/data/inputs", "constraints/data/constraints")
    ]
    posterior, inputs, fits = (
        sources[0],
        rows_of(sources[1], "inputs").set_index("input"),
        rows_of(sources[2], "fits"),
    )
    if SYNTHETIC in sources[2].attrs:
        raise NotAvailable("the models are synthetic, and the assessment is real")
    fits = fits[fits["best"] > 0]
    if not len(fits):
        raise NotAvailable("no constraint could be fitted")
    given, feedback = inputs.loc["emergent_constraints"], posterior["feedback"].to_numpy()
    central = (
        (-inputs.loc["forcing", "median"] / fits["best"]).groupby(fits["ensemble"], sort=False).agg(["mean", "size"])
    )
    cases = {"No constraints": (np.nan, 0), "As assessed": (given["median"], 0)}
    cases |= {f"From {name}": (row["mean"], row["size"]) for name, row in central.iterrows()}
    rows, densities, likelihoods = [], [], []
    for name, (mean, count) in cases.items():
        likelihoods.append(np.exp(-(((feedback - mean) / given["sd"]) ** 2) / 2))
        found = assessed(posterior, np.nan_to_num(likelihoods[-1], nan=1))
        densities.append(found.pdf(posterior["S"].to_numpy()))
        rows.append(
            {"case": name, "constraints": count, "feedback": mean, "feedback_sd": given["sd"], **found.summary()}
        )
    provenance = derived(out.provenance.settings, out.provenance.seed, sources)
    out.table("rebuilt_constraints", pd.DataFrame(rows).assign(extension="ours, in none of the papers"), provenance)
    curves = {"density": (("case", "S"), densities), "likelihood": (("case", "feedback"), likelihoods)}
    stored = xr.Dataset(curves, {"case": list(cases), "S": posterior["S"], "feedback": posterior["feedback"]})
    out.data("rebuilt_constraints", with_rows(stored, cases=rows), provenance)

"""Run each task beside its peer, check that both give the same numbers, and write results/benchmarks.csv.

Names on the command line choose groups; by default all run.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import files
import kernels
import pandas as pd

from climrepro.pipeline.writing import csv_of

IN_MEMORY = (kernels.ranks, kernels.hot_dry, kernels.attribution_sizes, kernels.copulas, kernels.sensitivity)
ON_DISK = (files.further_member, files.global_means, files.whole_job)
RESULTS = Path(__file__).parents[1] / "results"

warnings.simplefilter("ignore")
rows = []
for group in (*IN_MEMORY, *ON_DISK):
    if group.__name__ in sys.argv or len(sys.argv) == 1:
        with tempfile.TemporaryDirectory(dir=RESULTS) as scratch:
            for row in group(Path(scratch)) if group in ON_DISK else group():
                ratio = row.peer_seconds / row.our_seconds
                rows.append({"task": row.task, "peer": row.peer, "ratio": ratio} | row._asdict())
                times = f"{row.our_seconds:.3g} s against {row.peer_seconds:.3g} s"
                print(
                    f"{row.task}: {ratio:.1f}x (target {row.target}x), {times}; differ by "
                    f"{row.difference:.2g}. {row.note}",
                    flush=True,
                )
table = pd.DataFrame(rows)
(RESULTS / "benchmarks.csv").write_bytes(csv_of(table.assign(met=table["ratio"] >= table["target"])))
if len(wrong := table[~(table["difference"] <= table["allowed"])]):
    sys.exit(f"These give other numbers than their peers: {', '.join(wrong['task'])}")

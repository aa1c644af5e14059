"""Write the synthetic archive of the default run."""

from pathlib import Path
from typing import TYPE_CHECKING

from climrepro import manifests
from climrepro.demo.archive import write_archive
from climrepro.jobs import running
from climrepro.paths import write_json

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with running(snakemake.params.job, snakemake.log[0]) as job:
    paths = write_archive(job.results / "synthetic", job.settings["members"], job.seed)
    files = [path.relative_to(job.results).as_posix() for path in paths]
    for name in files:
        manifests.claim(job.results, name)
    manifests.remove_obsolete(job.results, ["synthetic"], files)
    write_json(Path(snakemake.output[0]), {"files": files})

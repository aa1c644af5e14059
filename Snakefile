# climrepro: raw files -> catalogue -> ingest -> cache -> four analyses -> synthesis -> results page.

import time

from climrepro.jobs import failures
from climrepro.paths import WORKFLOW

STARTED = time.time()

# A config given with --configfile stands alone, so that nothing leaks into it from the default one.
if not workflow.overwrite_configfiles:

    configfile: str(WORKFLOW / "config" / "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/ingest.smk"
include: "workflow/rules/ranks.smk"
include: "workflow/rules/constraints.smk"
include: "workflow/rules/compound.smk"
include: "workflow/rules/ecs.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/synthesis.smk"


rule all:
    default_target: True
    input:
        all_batches(*READING_ANALYSES),
        str(RESULTS / "index.html"),


onsuccess:
    if CLOSING_LINES.is_file() and CLOSING_LINES.stat().st_mtime >= STARTED:
        print(CLOSING_LINES.read_text(encoding="utf-8"))


onerror:
    print(failures(RESULTS / "logs", STARTED), file=sys.stderr)

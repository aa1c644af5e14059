# The assessment of climate sensitivity (Sherwood et al. 2020).

from climrepro.ecs.evidence import load_evidence
from climrepro.paths import digest


rule ecs_assess:
    output:
        manifest("ecs", "summary"),
        table("ecs", "posterior"),
    log:
        log_of("ecs", "assess"),
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        job=lambda _: job(
            "ecs/assess.py",
            section("ecs"),
            files=own_files("ecs"),
            evidence=digest([load_evidence(name).tree for name in CONFIG.ecs.sets()]),
        ),
    script:
        "../../scripts/ecs/assess.py"


rule ecs:
    input:
        manifest("ecs", "figures"),

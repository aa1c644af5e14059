# The assessment of climate sensitivity (Sherwood et al. 2020).


@cache
def assessment():
    return step("ecs/summary", section("ecs"), watched=CONFIG.own_files("ecs"))


rule ecs_assess:
    output:
        pack("ecs/summary"),
    log:
        log_of("ecs/summary"),
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(10),
    params:
        job=job_of(assessment),
    script:
        "../../scripts/ecs/summary.py"


rule ecs:
    input:
        lambda _: published("ecs"),
        lambda _: config_file(),

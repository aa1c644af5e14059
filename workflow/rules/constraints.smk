# Emergent constraints (Schlund et al. 2020).


rule constraints_measure:
    input:
        group_inputs("constraints"),
    output:
        manifest("constraints", "ensembles/{group}"),
    log:
        log_of("constraints", "measure/{group}"),
    threads: 1
    resources:
        mem_mb=growing(lambda wildcards: 500 + plan_of("constraints")[wildcards.group]["memory_mb"]),
        runtime=growing(lambda wildcards: 10 + group_bytes("constraints", wildcards.group) / 1e10),
    params:
        job=lambda _: job(
            "constraints/measure.py", section("constraints", only={"own"}), files=own_files("constraints")
        ),
    script:
        "../../scripts/constraints/measure.py"


rule constraints_summary:
    input:
        measured=lambda _: [manifest("constraints", f"ensembles/{group}") for group in groups_of("constraints")],
        observations=lambda _: batches_of("constraints", groups_of("constraints", "observations").values()),
    output:
        manifest("constraints", "summary"),
        table("constraints", "models"),
        table("constraints", "constraints"),
    log:
        log_of("constraints", "summary"),
    threads: 1
    resources:
        mem_mb=growing(4000 if CONFIG.constraints.observations else 700),
        runtime=growing(10),
    params:
        job=lambda _: job("constraints/summary.py", section("constraints"), files=own_files("constraints")),
    script:
        "../../scripts/constraints/summary.py"


rule constraints:
    input:
        all_batches("constraints"),
        manifest("constraints", "figures"),

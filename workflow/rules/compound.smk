# Compound events (Bevacqua et al. 2023).


rule compound_attribution:
    output:
        manifest("compound", "attribution"),
        table("compound", "attribution"),
    log:
        log_of("compound", "attribution"),
    threads: 1
    resources:
        mem_mb=growing(700),
        runtime=growing(5 if CONFIG.compound.attribution.thresholds == "true" else 60),
    params:
        job=lambda _: job("compound/attribution.py", section("compound")["attribution"]),
    script:
        "../../scripts/compound/attribution.py"


rule compound_events:
    input:
        group_inputs("compound"),
    output:
        manifest("compound", "ensembles/{group}"),
    log:
        log_of("compound", "events/{group}"),
    threads: 2
    resources:
        mem_mb=growing(lambda wildcards: 800 + plan_of("compound")[wildcards.group]["memory_mb"]),
        runtime=growing(
            lambda wildcards: 10
            + group_bytes("compound", wildcards.group) / 1e9
            + CONFIG.compound.vine_refits * CONFIG.compound.vine_members / 100
        ),
    params:
        job=lambda _: job(
            "compound/events.py",
            section("compound", without={"ensembles", "global_temperature", "attribution"}),
            files=own_files("compound"),
        ),
    script:
        "../../scripts/compound/events.py"


rule compound_summary:
    input:
        lambda _: [manifest("compound", f"ensembles/{group}") for group in groups_of("compound")],
    output:
        manifest("compound", "summary"),
    log:
        log_of("compound", "summary"),
    threads: 1
    resources:
        mem_mb=growing(lambda _: 700 + sum(group["memory_mb"] for group in groups_of("compound").values()) / 8),
        runtime=growing(10),
    params:
        job=lambda _: job(
            "compound/summary.py", section("compound", without={"attribution"}), files=own_files("compound")
        ),
    script:
        "../../scripts/compound/summary.py"


rule compound:
    input:
        all_batches("compound"),
        manifest("compound", "figures"),

# Rank evaluation (Suarez-Gutierrez et al. 2021).


rule ranks_idealised:
    output:
        manifest("ranks", "idealised"),
    log:
        log_of("ranks", "idealised"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        job=lambda _: job("ranks/idealised.py"),
    script:
        "../../scripts/ranks/idealised.py"


rule ranks_evaluate:
    input:
        group_inputs("ranks"),
    output:
        manifest("ranks", "ensembles/{group}"),
    log:
        log_of("ranks", "evaluate/{group}"),
    threads: 2
    resources:
        mem_mb=growing(lambda wildcards: 700 + plan_of("ranks")[wildcards.group]["memory_mb"]),
        runtime=growing(lambda wildcards: 10 + plan_of("ranks")[wildcards.group]["memory_mb"] / 50),
    params:
        job=lambda _: job(
            "ranks/evaluate.py", section("ranks", without={"ensembles", "example"}), files=own_files("ranks")
        ),
    script:
        "../../scripts/ranks/evaluate.py"


rule ranks_summary:
    input:
        lambda _: [manifest("ranks", f"ensembles/{group}") for group in groups_of("ranks")],
    output:
        manifest("ranks", "summary"),
        table("ranks", "summary"),
    log:
        log_of("ranks", "summary"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        job=lambda _: job("ranks/summary.py", section("ranks")),
    script:
        "../../scripts/ranks/summary.py"


rule ranks:
    input:
        all_batches("ranks"),
        manifest("ranks", "figures"),

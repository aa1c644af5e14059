# Results across the papers, the scorecard and the results page.

CLOSING_LINES = RESULTS / "cache" / "summary.txt"


rule synthesis_summary:
    input:
        [manifest(analysis, "summary") for analysis in ANALYSES],
    output:
        manifest("synthesis", "summary"),
    log:
        log_of("synthesis", "summary"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        job=lambda _: job(
            "synthesis/summary.py",
            {"synthesis": section("synthesis"), "region": section("compound")["storyline_region"]},
        ),
    script:
        "../../scripts/synthesis/summary.py"


rule scorecard:
    input:
        [manifest(analysis, step) for analysis in ANALYSES for step in STEPS[analysis]],
    output:
        str(RESULTS / "scorecard.csv"),
    log:
        log_of("synthesis", "scorecard"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        job=lambda _: job("synthesis/scorecard.py"),
    script:
        "../../scripts/synthesis/scorecard.py"


rule page:
    input:
        figures=[manifest(analysis, "figures") for analysis in FIGURES],
        scorecard=str(RESULTS / "scorecard.csv"),
        audit=str(RESULTS / "audit.csv"),
    output:
        str(RESULTS / "index.html"),
        str(CLOSING_LINES),
    log:
        log_of("synthesis", "page"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(500),
        runtime=growing(5),
    params:
        job=lambda _: job("synthesis/page.py"),
    script:
        "../../scripts/synthesis/page.py"


rule synthesis:
    input:
        manifest("synthesis", "figures"),
        str(RESULTS / "scorecard.csv"),

# Figures, drawn from each analysis's data folder alone.

from climrepro.registry import FIGURES, modules_of

STEPS = {
    "ranks": ("idealised", "summary"),
    "constraints": ("summary",),
    "compound": ("attribution", "summary"),
    "ecs": ("summary",),
    "synthesis": ("summary",),
}


def figure_settings(analysis):
    """Ranks and compound share their ensembles' colours; the constraints have ensembles of another kind."""
    ensembles = [] if analysis in ("constraints", "ecs") else CONFIG.ranks.ensembles + CONFIG.compound.ensembles
    return {"figures": section("figures"), "ensembles": list(dict.fromkeys(ensembles))}


rule draw:
    input:
        lambda wildcards: [manifest(wildcards.analysis, step) for step in STEPS[wildcards.analysis]],
    output:
        manifest("{analysis}", "figures"),
        report(
            directory(RESULTS / "cache" / "report" / "{analysis}"),
            patterns=["{entry}/{name}.png"],
            caption="../report/caption.rst",
            category="{analysis}",
            labels={"figure": "{name}"},
        ),
    log:
        log_of("{analysis}", "figures"),
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(15),
    params:
        job=lambda wildcards: job(
            "figures/draw.py", figure_settings(wildcards.analysis), modules_of(wildcards.analysis)
        ),
        captions=lambda wildcards: {entry.name: entry.caption for entry in FIGURES[wildcards.analysis]},
    script:
        "../../scripts/figures/draw.py"


rule redraw:
    log:
        log_of("figures", "redraw"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=growing(30),
    params:
        job=lambda _: job("figures/redraw.py", {analysis: figure_settings(analysis) for analysis in FIGURES}),
    script:
        "../../scripts/figures/redraw.py"

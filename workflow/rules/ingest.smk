# From raw files to the cache.

from functools import cache

from climrepro.archive.listing import fingerprint

SYNTHETIC_ARCHIVE = manifest("synthetic", "archive")


def plan_of(analysis):
    """The analysis's groups and their batches, known once its catalogue has run."""
    if IS_MAIN:
        checkpoints.catalogue.get(analysis=analysis)
    path = RESULTS / "cache" / "plans" / f"{analysis}.json"
    return read_plan(path, path.stat().st_mtime_ns)


@cache
def read_plan(path, time_stamp):
    return read_json(path)


def groups_of(analysis, kind="ensemble"):
    plan = plan_of(analysis) if CONFIG.datasets_of(analysis) else {}
    return {key: group for key, group in plan.items() if kind in (group["kind"], None)}


def batches_of(analysis, groups):
    return [manifest(analysis, f"ingest/{batch}") for group in groups for batch in group["batches"]]


def all_batches(*analyses):
    """Targets ask for these by name, or a lost cache file would go unnoticed behind finished results."""
    return lambda _: [path for name in analyses for path in batches_of(name, groups_of(name, None).values())]


def group_inputs(analysis):
    """For the job of one ensemble: its batches and those of the observations."""
    return lambda wildcards: batches_of(
        analysis, [plan_of(analysis)[wildcards.group], *groups_of(analysis, "observations").values()]
    )


def group_bytes(analysis, group):
    return sum(batch["bytes"] for batch in plan_of(analysis)[group]["batches"].values())


def batch_of(wildcards):
    return plan_of(wildcards.analysis)[wildcards.batch.rpartition(".")[0]]["batches"][wildcards.batch]


@cache
def listing(name):
    """Names, sizes and time stamps, so that even a file replaced by an older one is noticed."""
    return fingerprint(CONFIG.datasets[name].files) if IS_MAIN and not CONFIG.is_synthetic else ""


def catalogue_job(wildcards):
    analysis = wildcards.analysis
    datasets = CONFIG.datasets_of(analysis)
    settings = {
        "needs": section(analysis, only=getattr(CONFIG, analysis).needed_keys()),
        "datasets": {name: dataset.model_dump(mode="json") for name, dataset in datasets.items()},
        "products": {name: product.model_dump(mode="json") for name, product in CONFIG.products.items()},
    }
    modules = (f"climrepro.{analysis}.needs", "climrepro.archive.ingest")
    return job("ingest/catalogue.py", settings, modules, listing=[listing(name) for name in datasets])


rule synthetic_archive:
    output:
        SYNTHETIC_ARCHIVE,
    log:
        log_of("synthetic", "archive"),
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5 + CONFIG.synthetic.members // 10),
    params:
        job=lambda _: job("ingest/synthetic.py", section("synthetic")),
    script:
        "../../scripts/ingest/synthetic.py"


checkpoint catalogue:
    input:
        [SYNTHETIC_ARCHIVE] if CONFIG.is_synthetic else [],
    output:
        str(RESULTS / "cache" / "plans" / "{analysis}.json"),
    log:
        log_of("{analysis}", "catalogue"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(1500),
        runtime=growing(60),
    params:
        job=catalogue_job,
    script:
        "../../scripts/ingest/catalogue.py"


rule read:
    output:
        manifest("{analysis}", "ingest/{batch}"),
    log:
        log_of("{analysis}", "read/{batch}"),
    threads: 2
    resources:
        mem_mb=growing(1000),
        runtime=growing(lambda wildcards: 10 + batch_of(wildcards)["bytes"] / 1e9),
    params:
        job=lambda wildcards: job("ingest/read.py", batch=batch_of(wildcards)["digest"]),
    script:
        "../../scripts/ingest/read.py"


rule audit:
    input:
        all_batches(*READING_ANALYSES),
    output:
        str(RESULTS / "audit.csv"),
    log:
        log_of("ingest", "audit"),
    localrule: True
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=growing(5),
    params:
        job=lambda _: job("ingest/audit.py"),
    script:
        "../../scripts/ingest/audit.py"


rule ingest:
    input:
        all_batches(*READING_ANALYSES),
        str(RESULTS / "audit.csv"),

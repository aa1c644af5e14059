# Snakemake applies this to every run of the workflow, so that a killed run needs no clean-up by hand.
rerun-incomplete: true
# Snakemake's lock outlives a killed run. The Snakefile takes one that the system releases.
nolock: true
# Most jobs only copy a file, and the default solver takes longer to place them than they take to run.
scheduler: greedy

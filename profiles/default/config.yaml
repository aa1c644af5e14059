# Snakemake applies this to every run of the workflow, so that a killed run needs no clean-up by hand.
rerun-incomplete: true
# Snakemake's lock outlives a killed run. The Snakefile takes one that the system releases.
nolock: true

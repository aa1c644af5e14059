# PBS Professional. For another scheduler, copy this folder and change the two commands.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -j oe -o .snakemake -N climrepro.{rule}
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
  -l walltime=$(({resources.runtime} * 60))
cluster-generic-cancel-cmd: qdel
jobs: 100
local-cores: 2
# Memory and run time double on each retry.
retries: 2
latency-wait: 60
keep-going: true

# Slurm. Copy this folder to add your site's account and partition:
#   default-resources: {slurm_account: my-account, slurm_partition: compute}
executor: slurm
jobs: 100
local-cores: 2
# Memory and run time double on each retry.
retries: 2
latency-wait: 60
keep-going: true
# Short jobs that are ready together share one place in the queue.
group-components: {ranks: 4, figures: 4}

# PBS Professional. For another scheduler, copy this folder and change qsub, qstat and qdel.
executor: cluster-generic
# A job that ends well leaves a mark, which a link ties to its number.
jobscript: jobscript.sh
cluster-generic-submit-cmd: >-
  sh -c 'export CLIMREPRO_FINISHED="$(mktemp -u "$(pwd)/.snakemake/pbs.XXXXXXXX")";
  job=$(qsub "$@") && ln -sf "$CLIMREPRO_FINISHED" ".snakemake/pbs.$job" && echo "$job"' submit
  -V -j oe -o .snakemake -N climrepro.{rule}
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb
  -l walltime=$(({resources.runtime} * 60))
# A job that has left the queue without its mark has failed or was killed. A server that does not answer means: ask again.
cluster-generic-status-cmd: >-
  sh -c 'state=$(qstat -xf "$1" 2>&1 || qstat -f "$1" 2>&1);
  if [ -e ".snakemake/pbs.$1" ] || echo "$state" | grep -qi "exit_status = 0$"; then echo success;
  elif echo "$state" | grep -qiE "job_state = [FCX]|unknown job|has finished|not found"; then echo failed;
  else echo running; fi' status
cluster-generic-cancel-cmd: qdel
jobs: 100
local-cores: 2
# Memory and run time double on each retry.
retries: 2
latency-wait: 60
keep-going: true
# Short jobs that are ready together share one place in the queue.
group-components: {ranks: 4, figures: 4}

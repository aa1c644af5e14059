#!/bin/bash
# Run a command beside a single-node Slurm that lives in FOLDER. Call it as root under `unshare --net`.
# Usage: slurm.sh FOLDER COMMAND...
set -euo pipefail
folder=$1
shift
mkdir -p "$folder"/{state,spool,bin}
ip link set lo up
# Both daemons fail in getaddrinfo without a second loopback address.
ip address add 127.0.0.2/8 dev lo
export SLURM_CONF=$folder/slurm.conf
cat > "$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
JobAcctGatherType=jobacct_gather/none
AccountingStorageType=accounting_storage/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
MinJobAge=43200
ReturnToService=2
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
# Snakemake's job-step plugin unsets SLURM_CONF.
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > "$folder/bin/srun"
chmod +x "$folder/bin/srun"
export PATH=$folder/bin:$PATH
(umask 077 && head -c 128 /dev/urandom > "$folder/munge.key")
trap 'kill $(jobs -p) 2> /dev/null; wait' EXIT
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" &> "$folder/munge.log" &
sleep 1
slurmctld -D &> /dev/null &
slurmd -D &> /dev/null &
for _ in $(seq 60); do
    [[ $(sinfo --noheader --format=%t 2> /dev/null) == idle ]] && break
    sleep 0.5
done
timeout --kill-after=10 400 "$@"

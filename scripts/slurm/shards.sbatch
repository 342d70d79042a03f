#!/usr/bin/env bash
# Runs one shard of an experiment for each task of a job array:
#
#   sbatch --array=1-8 --gres=gpu:1 shards.sbatch reproduce curse-main --model qwen2.5-72b
#   cotlab merge shards/*.db
#
# SQLite's write-ahead log does not work on a network file system, so each shard writes to its node's own disk. A
# consistent copy goes to SHARD_DIR every SAVE_EVERY seconds and at the end, and a later job resumes from that copy.
# To run only some shards again, name them and the whole count: SHARDS=8 sbatch --array=3,5 ...
#SBATCH --job-name=cotlab
#SBATCH --signal=B:TERM@120
set -euo pipefail

cotlab=${COTLAB:-cotlab}
index=${SLURM_ARRAY_TASK_ID:?submit this as a job array, with --array=1-N}
if [[ -z ${SHARDS:-} && ($SLURM_ARRAY_TASK_MIN != 1 || $SLURM_ARRAY_TASK_MAX != "$SLURM_ARRAY_TASK_COUNT") ]]; then
  echo "The array is not 1-N. Set SHARDS to the whole number of shards." >&2
  exit 2
fi
count=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
kept=${SHARD_DIR:-shards}/shard-$index-of-$count.db
work=$(mktemp -d "${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/cotlab.XXXXXX")
mkdir -p "$(dirname "$kept")"
if [[ -e $kept ]]; then cp "$kept" "$work/shard.db"; fi

# `merge` reads one snapshot of a database in use, and the rename means that $kept is never half written.
save() {
  [[ -e $work/shard.db ]] || return 0
  rm -f "$work/copy.db"
  "$cotlab" merge --db "$work/copy.db" "$work/shard.db" >/dev/null && cp "$work/copy.db" "$kept.part" && mv "$kept.part" "$kept"
}

"$cotlab" "$@" --shard "$index/$count" --db "$work/shard.db" ${SLURM_CPUS_PER_TASK:+--threads "$SLURM_CPUS_PER_TASK"} &
run=$!
trap 'kill -TERM "$run" 2>/dev/null || true' TERM INT

saved=$SECONDS
while kill -0 "$run" 2>/dev/null; do
  sleep 1 || true
  if ((SECONDS - saved >= ${SAVE_EVERY:-900})); then
    save || echo "Could not save $kept; will try again." >&2
    saved=$SECONDS
  fi
done
status=0
wait "$run" || status=$?
save || {
  echo "Could not save $kept. The shard is in $work on $(hostname)." >&2
  exit 1
}
rm -rf "$work"
exit "$status"

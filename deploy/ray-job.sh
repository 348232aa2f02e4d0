#!/usr/bin/env bash
# Usage: ray-job.sh FOLDER ARGUMENT...
# Uploads FOLDER to the cluster at RAY_API_SERVER_ADDRESS and runs `neat-cluster ARGUMENT...` in it:
#     deploy/ray-job.sh my-job train job.yaml --out /shared/runs/first --resume
set -euo pipefail
folder=${1:?Usage: ray-job.sh FOLDER ARGUMENT...}
shift

# Data is often listed in .gitignore, and Ray would leave it out of the upload.
export RAY_RUNTIME_ENV_IGNORE_GITIGNORE=1
# By default `ray job stop` leaves 3 s for the checkpoint.
exec ray job submit --working-dir "$folder" \
  --runtime-env-json '{"env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": "30"}}' \
  -- neat-cluster "$@"

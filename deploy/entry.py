"""The script for `ray submit`: runs neat-cluster with the given arguments on the cluster it was sent to.

ray submit deploy/cluster.yaml deploy/entry.py -- train job/job.yaml --out runs/first --resume
"""

import os
import sys

os.environ.setdefault("RAY_ADDRESS", "auto")  # `ray submit` leaves it unset, which would mean an embedded cluster
# -P keeps the home folder off the path, where a jobs.py or cluster.py would hide the package's.
os.execv(sys.executable, [sys.executable, "-P", "-m", "jobs", *sys.argv[1:]])

"""The environment for SLURM's commands, each of which takes options from variables too.

A site's profile sets some of those, and a shell inside `salloc` or OnDemand has those of its own job.
"""

import os

# The beginnings of names.
_READ_BY_COMMANDS = "SLURM_", "SRUN_", "SQUEUE_", "SINFO_", "SCONTROL_"
_REACH_THE_CONTROLLER = "SLURM_CONF", "SLURM_JWT", "SLURM_SACK_"
_DEFAULTS_OF_SBATCH = "SLURM_CLUSTERS", "SLURM_HINT", "SLURM_UMASK"
_DESCRIBE_THE_JOB = (
    *("SLURM_JOB", "SLURM_CLUSTER_NAME", "SLURM_NODE_ALIASES", "SLURM_MEM_PER_"),
    *("SLURM_NETWORK", "SLURM_SPANK_", "SLURM_UMASK"),
)
# No argument can take these back.
DECIDED_BY_OUR_OPTIONS = "SBATCH_ARRAY_INX", "SBATCH_EXCLUSIVE", "SBATCH_WAIT"


def for_submitting() -> dict[str, str]:
    """With the site's defaults, and without an enclosing job's variables, which the new job would inherit."""
    kept = _keeping(_DEFAULTS_OF_SBATCH)
    return {name: value for name, value in kept.items() if name not in DECIDED_BY_OUR_OPTIONS}


def within_job() -> dict[str, str]:
    """Without any that would filter a listing, or relabel, redirect or limit a step."""
    return _keeping(_DESCRIBE_THE_JOB)


def _keeping(wanted: tuple[str, ...]) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_READ_BY_COMMANDS) or name.startswith((*_REACH_THE_CONTROLLER, *wanted))
    }

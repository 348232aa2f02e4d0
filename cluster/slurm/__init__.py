"""Ray under SLURM: `script` is submitted and runs `allocation`, which starts `node` on every node."""

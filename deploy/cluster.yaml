# A cluster of your own machines, for `ray up` and `ray submit`. docs/cluster.md has the steps.
# On every machine, `python` and `ray` in a login shell must be those of an environment with neat-cluster.
cluster_name: neat-cluster

provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: []  # the other machines' addresses

auth:
  ssh_user: USER
  ssh_private_key: ~/.ssh/id_ed25519

# Ray's default commands begin with `ray stop`, which would end all your other Ray clusters on these machines.
# The variables keep the head from sending a usage report, and let shards travel inside their calls.
# The head needs two open files for each actor, and `ray start` would keep the usual limit of 1,024.
head_start_ray_commands:
  - >-
    ulimit -Sn hard;
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/ RAY_max_direct_call_object_size=4194304
    ray start --head --port=6379 --include-dashboard=false --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ulimit -Sn hard; RAY_max_direct_call_object_size=4194304 ray start --address=$RAY_HEAD_IP:6379

# From the repository's root: docker build --file deploy/Dockerfile --tag neat-cluster .
FROM python:3.14-slim

# KubeRay's health probes call wget.
RUN apt-get update && apt-get install --yes --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md /source/
COPY neat_core /source/neat_core
COPY cluster /source/cluster
COPY jobs /source/jobs
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[ray-jobs]'

RUN useradd --create-home --uid 1000 neat
USER 1000
# Kubernetes may run the image as another user, who would have no home.
ENV HOME=/home/neat
WORKDIR /home/neat

# With these, a Ray head sends no usage report and does not ask the cloud metadata addresses where it is.
ENV RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
RUN echo '{}' > ray_bootstrap_config.yaml
# Shards travel inside their calls, not through the object store.
ENV RAY_max_direct_call_object_size=4194304

CMD ["neat-cluster", "--help"]

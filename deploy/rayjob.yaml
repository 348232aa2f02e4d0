# A run on Kubernetes, for KubeRay 1.6 or later. docs/cluster.md has the steps.
# Needs the image of deploy/Dockerfile, a claim `neat-cluster` that holds the job file and its data,
# and a secret `neat-cluster` whose key `auth_token` is a random text.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: neat-cluster
spec:
  entrypoint: neat-cluster train /data/job.yaml --out /data/runs/first --resume
  backoffLimit: 3  # each retry gets a new cluster, and resumes from the newest checkpoint
  shutdownAfterJobFinishes: true
  submitterPodTemplate:
    spec:
      restartPolicy: Never
      containers:
        - name: submitter
          image: &image neat-cluster:latest
          imagePullPolicy: IfNotPresent
  rayClusterSpec:
    rayVersion: 2.61.0
    # The operator gives the token to every pod. Without this it could not ask for the job's state itself.
    authOptions: {mode: token, secretName: neat-cluster}
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"  # the head's cores are the driver's
      template:
        spec:
          securityContext: {fsGroup: 1000}
          containers:
            - name: head
              image: *image
              imagePullPolicy: IfNotPresent
              resources:
                limits: {cpu: "2", memory: 8Gi}
              volumeMounts:
                - {name: data, mountPath: /data}  # only the driver reads the data
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: neat-cluster}
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: *image
                imagePullPolicy: IfNotPresent
                resources:
                  limits: {cpu: "8", memory: 8Gi}

data:
  files:
  - ../recordings
  target:
  - label
cluster:
  address: inline
baselines: 'false'
evolution:
  population: '4'
  generations: '2'
start:
  hidden: '1'
training:
  steps: '3'
  final_steps: '5'
  distillation_rounds: '1'
study:
  folds: '2'

preset: default
seed: 0
data:
  time: null
  time_unit: null
  rate: null
  join: null
  subject: null
  subjects: auto
  encoding: utf-8
  delimiter: null
  decimal: null
  sheet: null
  columns: []
  variables: {}
  drop_bad_lines: false
  skip_rows: []
  missing: []
  not_missing: []
  ignore: []
  annotations: null
  rename_labels: {}
  drop_labels: []
  normalize_probabilities: false
  folds: 1
  test_share: 0.1
  test_subjects: []
  validation_share: 0.2
  balance: weights
  balance_tolerance: 0.01
  balance_max_rounds: 100000
  scaling: robust
  files:
  - ../../../examples/watch-small
  target: label
  features: []
  categorical: []
  exact_labels: false
  windows: null
evolution:
  population: 6
  effort: 1
  generations: 3
  seconds: null
  patience: null
  target_fitness: null
  target_accuracy: null
  fitness: loss
start:
  hidden: 2
  density: 1.0
network:
  activations:
  - relu
  - abs
  - tanh
  - gaussian
  initial_range: 0.3
  weight_limit: 50.0
mutation:
  crossover: 0.2
  perturb_weight: 0.0
  perturb_deviation: 1.0
  reset_weight: 0.0
  reset_all_weights: 0.0
  add_connection: 0.1
  add_node: 0.1
  remove_connection: 0.0
  remove_node: 0.1
species:
  target: 8
  threshold_step: 0.2
  excess_coefficient: 1.0
  disjoint_coefficient: 1.0
  weight_coefficient: 0.4
  stagnation: 20
  survival: 0.25
growth:
  grow_share: 0.15
  prune_share: 0.25
  price: 0.1
  surcharge: 60.0
training:
  steps: 5
  batch_rows: 128
  fitness_rows: 16384
  optimizer: adam
  rate: 0.03
  rate_spread: 8.0
  anneal: true
  weight_decay: 1.0
  final_steps: 20
  distillation_rounds: 25
features:
  rounds: 12
  candidates: 150
  price: 0.0005
model:
  unknown_share: auto
  positive: null
  false_alarm_rate: null
  smoothing: 1
  max_connections: null
  max_features: null
  max_channels: null
  ensemble: 1
task: classification
objective: null
start_from: null
baselines: false
checkpoint:
  seconds: 30.0
study:
  folds: subjects
  repeats: 1
  grid: {}
  targets: []
  concurrent: null
cluster:
  address: inline
  workers: null
  wait_seconds: 300.0

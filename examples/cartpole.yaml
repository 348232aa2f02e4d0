objective:
  function: cartpole:fitness  # `fitness` in cartpole.py, beside this file
  inputs: 4
  outputs: 1
  trials: 30
evolution:
  target_fitness: 500

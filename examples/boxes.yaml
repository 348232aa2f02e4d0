objective:
  function: boxes:fitness
  trials: 0
  substrate:
    inputs: {grid: [11, 11]}
    outputs: {grid: [11, 11]}
evolution: {generations: 100, target_fitness: 0}

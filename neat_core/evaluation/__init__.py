"""How good a model is: scores, intervals, baselines and importance."""

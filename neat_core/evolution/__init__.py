"""NEAT for any problem: the generation loop, ask and tell, species and operators."""

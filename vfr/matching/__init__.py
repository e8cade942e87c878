"""Tracks to names: scores in, assignments and a timeline out. No name is given anywhere else."""

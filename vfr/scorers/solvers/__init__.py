"""The numerical routines that projections and scorers share. Samples are rows throughout."""

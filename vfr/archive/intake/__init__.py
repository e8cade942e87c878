"""Taking footage in: reading files, storing their tracks, and grouping those."""

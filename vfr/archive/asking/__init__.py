"""Asking an index: who each group is, and which appearances answer a search."""

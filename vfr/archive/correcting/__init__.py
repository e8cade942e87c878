"""Correcting an index: what users say of faces, its history, and erasure."""

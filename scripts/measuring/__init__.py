"""The sections of scripts/accuracy.py."""

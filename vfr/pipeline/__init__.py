"""Frames to tracks. It knows no gallery and no names."""

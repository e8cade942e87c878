"""The stages: read → detect → track → crop → describe → score → fuse → decide."""

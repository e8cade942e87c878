"""Real faces and models, kept beside the checkout. Tests that need them skip without them."""

import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("VFR_SHARED", Path(__file__).parents[2] / "shared"))
VIDEO = SHARED / "data" / "video"
IMAGES = SHARED / "data" / "images"
MODELS = SHARED / "models"
ARCFACE = MODELS / "arcface"

needs_shared = pytest.mark.skipif(not VIDEO.is_dir(), reason="needs the real faces of ../shared")

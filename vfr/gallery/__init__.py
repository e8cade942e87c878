"""The enrolled people: one file that holds their crops, and the models derived from those."""

from vfr.gallery.gallery import Gallery
from vfr.gallery.inspection import EnrolledFace

__all__ = ["EnrolledFace", "Gallery"]

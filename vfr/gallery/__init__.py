"""The enrolled people: one file that holds their crops, and the models derived from those."""

from vfr.gallery.gallery import Gallery, GalleryLike

__all__ = ["Gallery", "GalleryLike"]

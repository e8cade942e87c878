"""Decode an archive once, then search it and name its strangers without decoding again."""

from vfr.archive.index import Index
from vfr.archive.results import Erasure, Headway, Indexed, Stranger
from vfr.archive.sheet import write_contact_sheet

__all__ = ["Erasure", "Headway", "Index", "Indexed", "Stranger", "write_contact_sheet"]

"""Decode an archive once, then search it and name its strangers without decoding again."""

from vfr.archive.index import Index
from vfr.report.pages import write_contact_sheet

__all__ = ["Index", "write_contact_sheet"]

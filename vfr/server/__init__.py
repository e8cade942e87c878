"""The pages and the REST API of `vfr serve`: a thin layer over the library."""

from vfr.server.running import Server

__all__ = ["Server"]

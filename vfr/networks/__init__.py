"""Neural networks: a verified file, from the hub or a model folder, and what runs it."""

from vfr.networks.files import Network
from vfr.networks.folder import read_folder

__all__ = ["Network", "read_folder"]

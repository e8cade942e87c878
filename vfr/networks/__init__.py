"""Where neural networks come from: a verified file, from the hub or a model folder."""

from vfr.networks.files import Network
from vfr.networks.folder import read_folder

__all__ = ["Network", "read_folder"]

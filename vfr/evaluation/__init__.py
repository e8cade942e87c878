"""Compare methods on identical splits: data set, protocol, score matrices, figures."""

from vfr.evaluation.data import Dataset, Item
from vfr.evaluation.figures import Evaluation
from vfr.evaluation.loaders import load_dataset
from vfr.evaluation.outputs import save_evaluation
from vfr.evaluation.protocols import Protocol
from vfr.evaluation.run import evaluate

__all__ = [
    "Dataset",
    "Evaluation",
    "Item",
    "Protocol",
    "evaluate",
    "load_dataset",
    "save_evaluation",
]

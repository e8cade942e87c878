"""The rank-1 figures that the papers print, for the data sets and conditions that match ours."""

from fnmatch import fnmatch

from vfr.evaluation.data import Dataset

# The rivals in Sun's paper on heteroscedastic PLDA.
PAPER_SCORERS = ("hplda", "plda", "msm", "sanp")

_SUN = "Published: Sun, on heteroscedastic PLDA."
_WANG = "Published: Wang et al. 2019, with the best dimension chosen on the test images."
_DONG = "Published: Dong et al., on another split and with an image size that they do not give."

# By a data set's numbers of items and labels, which know it in any layout: the source, and
# percentages by condition and scorer.
_FIGURES: dict[tuple[int, int], tuple[str, dict[str, dict[str, float]]]] = {
    (59, 20): (_SUN, {"all frames": {"hplda": 100, "sanp": 100}}),
    (2414, 38): (
        _WANG,
        {
            "train 10": {"wdspp": 91.10},
            "train 15": {"wdspp": 94.14},
            "train 20": {"wdspp": 96.16},
            "train 25": {"wdspp": 98.16},
            "train 32": {"wdspp": 98.33, "wdspp svm": 98.05, "lda": 96.09, "lda svm": 96.08},
        },
    ),
    (309, 6): (
        _DONG,
        {
            "*block 10": {"src": 90.00, "crc": 91.67, "dual-dictionary": 93.34},
            "*block 20": {"src": 89.33, "crc": 90.33, "dual-dictionary": 92.67},
            "*block 30": {"src": 88.67, "crc": 89.33, "dual-dictionary": 91.33},
            "*block 40": {"src": 87.67, "crc": 88.67, "dual-dictionary": 89.67},
        },
    ),
}


def published(dataset: Dataset, condition: str, scorer: str) -> tuple[float, str] | None:
    """The share of probes that a paper got right, and a note on where that stands."""
    source, figures = _FIGURES.get((len(dataset.items), len(dataset.by_label())), ("", {}))
    matching = (own for pattern, own in figures.items() if fnmatch(condition, pattern))
    percent = next(matching, {}).get(scorer)
    return None if percent is None else (percent / 100, source)

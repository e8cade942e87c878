"""Choose how far each cluster's covariance may stray from the shared one."""

from collections.abc import Sequence

import numpy as np

from vfr.plda.em import expect
from vfr.plda.model import Marginal, Plda
from vfr.records import Floats

# In frames. The first leaves G as it is, and is chosen when nothing can be held out.
_CANDIDATES = (1e6, 1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0)


def best_shrinkage(shared: Plda, clusters: Sequence[Floats]) -> float:
    """By how well each cluster's first half in time predicts its second, and back.

    Neighbouring frames are near-copies, so whole stretches are held out. Even those share a
    recording, as no probe will, so this is the most shrinkage that keeps half of the best gain.
    """
    totals = np.zeros(len(_CANDIDATES))
    for centred in (frames - shared.mean for frames in clusters if len(frames) > 1):
        for known in np.array_split(centred, 2):
            moments = expect(shared.marginal, known)
            for place, count in enumerate(_CANDIDATES):
                own = moments.drawn_towards(shared.within, count).best_within(shared.identity)
                model = Marginal(shared, own)
                totals[place] += model.infer(centred).log_likelihood
                totals[place] -= model.infer(known).log_likelihood
    gains = totals - totals[0]
    return _CANDIDATES[np.argmax(gains >= gains.max() / 2)]

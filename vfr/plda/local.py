"""Local models: one Gaussian for each cluster of enrolled frames, and batched matching."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vfr.plda.model import Marginal, Plda, log_det, quadratic_form, rows_of
from vfr.records import Floats

# Frames scored at a time, times clusters: bounds the temporary arrays.
_BLOCK = 20_000


@dataclass(frozen=True, eq=False)
class LocalModels:
    """Clusters under a shared μ, F and Σ. A cluster is its G, its size and its mean."""

    shared: Plda
    within: Floats  # G_c: (C, D, q), or (1, D, q) when all clusters share one
    counts: Floats  # (C,)
    means: Floats  # (C, D)

    @classmethod
    def of(
        cls, shared: Plda, clusters: Sequence[Floats], within: Floats | None = None
    ) -> LocalModels:
        """Enrol clusters of frames. Without their own `within`, this is standard PLDA."""
        counts = np.array([len(cluster) for cluster in clusters], dtype=float)
        means = np.stack([rows_of(cluster).mean(axis=0, dtype=float) for cluster in clusters])
        return cls(shared, shared.within[None] if within is None else within, counts, means)

    def fading(self, share: float) -> LocalModels:
        """These models with one more axis of variation each: towards and away from μ.

        A face seen in worse conditions looks more average. Without this axis, the most average
        cluster wins every blurred probe.
        """
        within = np.broadcast_to(self.within, (len(self.means), *self.within.shape[1:]))
        axes = share * (self.means - self.shared.mean)
        return replace(self, within=np.concatenate([within, axes[..., None]], axis=2))

    def score(self, frames: Floats) -> Floats:
        """log p(frame | cluster's frames), as (frames, clusters)."""
        step = max(_BLOCK // len(self.counts), 1)
        blocks = (frames[start : start + step] for start in range(0, len(frames), step))
        return np.concatenate([self._predictive(block - self.shared.mean) for block in blocks])

    @cached_property
    def _predictive(self) -> Callable[[Floats], Floats]:
        """log p(cluster and frame) − log p(cluster), with all that no frame changes done once."""
        marginal = Marginal(self.shared, self.within)
        sums = self.counts[:, None] * (self.means - self.shared.mean)
        evidence, _ = marginal.project(sums[:, None])
        before, after = marginal.precision(self.counts), marginal.precision(self.counts + 1)
        covariance = np.linalg.inv(after)
        offset = (log_det(before) - log_det(after))[:, None]
        offset -= quadratic_form(evidence, np.linalg.inv(before))

        def score(centred: Floats) -> Floats:
            about_identity, about_within = marginal.project(centred)
            shared = (quadratic_form(evidence + about_identity, covariance) + offset) / 2
            return (marginal.log_density(centred, about_within) + shared).T

        return score

"""The PLDA model, x = μ + F h + G w + ε, and the likelihood of frames that share one h.

Letters follow docs/methods/hplda.md. Nothing here forms a D×D matrix.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vfr.records import Floats


@dataclass(frozen=True, eq=False)
class Plda:
    """Standard PLDA (Prince and Elder, 2007)."""

    mean: Floats  # μ: (D,)
    identity: Floats  # F: (D, p)
    within: Floats  # G: (D, q)
    noise: Floats  # the diagonal of Σ: (D,)

    @cached_property
    def scaled_identity(self) -> Floats:
        """Σ⁻¹F."""
        return self.identity / self.noise[:, None]

    @cached_property
    def identity_gram(self) -> Floats:
        """FᵀΣ⁻¹F."""
        return self.identity.T @ self.scaled_identity

    @cached_property
    def marginal(self) -> Marginal:
        return Marginal(self, self.within)

    @cached_property
    def spectrum(self) -> tuple[Floats, Floats]:
        """The eigenvalues and eigenvectors of A."""
        gains, basis = np.linalg.eigh(self.marginal.gain)
        return gains, basis

    def log_densities(self, frames: Floats) -> Floats:
        """log p of each frame on its own, as anybody's."""
        centred = frames - self.mean
        about_identity, about_within = self.marginal.project(centred)
        shared = self.cohesion(np.ones((1, 1)), about_identity @ self.spectrum[1])
        return self.marginal.log_density(centred, about_within) + shared

    def cohesion(self, counts: Floats, evidence: Floats) -> Floats:
        """f(n, s): the part of a group's log-likelihood that comes from sharing one h."""
        precision = 1 + counts * self.spectrum[0]
        return (evidence**2 / precision - np.log(precision)).sum(axis=-1) / 2

    def log_likelihood(self, frames: Floats) -> float:
        """log p of (n, D) frames that all show one class."""
        return self.marginal.infer(frames - self.mean).log_likelihood


@dataclass(frozen=True, eq=False)
class Posterior:
    """What one class's frames say about the hidden variables."""

    identity: Floats  # E[h]: (p,)
    covariance: Floats  # Cov[h] = P⁻¹: (p, p)
    within: Floats  # E[w_j]: a row for each view of each frame
    log_likelihood: float


class Marginal:
    """A model with w integrated out, for one G of shape (D, q) or a stack of shape (C, D, q)."""

    def __init__(self, model: Plda, within: Floats) -> None:
        self.model = model
        self.scaled_within = within / model.noise[:, None]  # Σ⁻¹G
        precision = np.eye(within.shape[-1]) + within.mT @ self.scaled_within  # M
        overlap = self.scaled_within.mT @ model.identity
        self.within_covariance = np.linalg.inv(precision)  # M⁻¹
        self.coupling = self.within_covariance @ overlap  # B
        self.gain = model.identity_gram - overlap.mT @ self.coupling  # A
        self.log_volume = np.log(2 * np.pi * model.noise).sum() + log_det(precision)

    def project(self, centred: Floats) -> tuple[Floats, Floats]:
        """Each frame's evidence about h and about w: rows Vᵀz and GᵀΣ⁻¹z."""
        about_within = centred @ self.scaled_within
        return centred @ self.model.scaled_identity - about_within @ self.coupling, about_within

    def log_density(self, centred: Floats, about_within: Floats) -> Floats:
        """Each frame's log N(z; 0, GGᵀ + Σ), by the Woodbury identity."""
        distance = centred**2 @ (1 / self.model.noise)
        explained = quadratic_form(about_within, self.within_covariance)
        return -(self.log_volume[..., None] + distance - explained) / 2

    def precision(self, count: float | Floats) -> Floats:
        """P = I + nA: the precision of h after `count` frames."""
        return np.eye(self.gain.shape[-1]) + np.asarray(count)[..., None, None] * self.gain

    def infer(self, centred: Floats) -> Posterior:
        """The posterior of one class, under a single G."""
        rows = rows_of(centred)
        about_identity, about_within = self.project(rows)
        evidence = len(centred) * about_identity.mean(axis=0)
        precision = self.precision(len(centred))
        covariance = np.linalg.inv(precision)
        identity = covariance @ evidence
        within = about_within @ self.within_covariance - self.coupling @ identity
        shared = (evidence @ identity - log_det(precision)) / 2
        total = len(centred) * self.log_density(rows, about_within).mean() + shared
        return Posterior(identity, covariance, within, float(total))


def rows_of(frames: Floats) -> Floats:
    """Frames, or all the views of them, as rows."""
    return frames.reshape(-1, frames.shape[-1])


def log_det(matrices: Floats) -> Floats:
    return np.asarray(np.linalg.slogdet(matrices).logabsdet)


def quadratic_form(rows: Floats, matrices: Floats) -> Floats:
    """rᵀAr for every row r, broadcast over leading axes."""
    return ((rows @ matrices) * rows).sum(axis=-1)

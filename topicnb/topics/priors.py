"""Two distributions over topic mixtures. theta is (..., K)."""

import numpy as np
from scipy.special import gammaln


def dirichlet_log_density(theta: np.ndarray, alpha: float) -> np.ndarray:
    """Eq. 4 of Wang et al. 2020, with the same alpha for every topic."""
    K = theta.shape[-1]
    log_delta = K * gammaln(alpha) - gammaln(K * alpha)
    return (alpha - 1) * np.log(theta).sum(axis=-1) - log_delta


def logistic_normal_log_density(theta: np.ndarray, sigma: float) -> np.ndarray:
    """The density of softmax(z), where each z_k is Normal(0, sigma^2)."""
    K = theta.shape[-1]
    z = np.log(theta)
    z = z - z.mean(axis=-1, keepdims=True)  # softmax forgets the mean of z
    log_gaussian = -(z**2).sum(axis=-1) / (2 * sigma**2)
    log_gaussian -= (K - 1) / 2 * np.log(2 * np.pi * sigma**2)
    log_squeeze = -np.log(theta).sum(axis=-1) - np.log(K) / 2  # the Jacobian
    return log_gaussian + log_squeeze


def matching_sigma(alpha: float, K: int) -> float:
    """The sigma that imitates Dirichlet(alpha): Srivastava, Sutton 2017."""
    return ((1 - 1 / K) / alpha) ** 0.5

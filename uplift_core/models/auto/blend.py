"""How much to believe each part, judged on rows that it did not see."""

import numpy as np
from scipy.optimize import nnls

from uplift_core.arrays import Floats

NEGLIGIBLE = 0.03
# One over the prior variance of a weight.
FIRMNESS = 15.0


def blend_weights(explained: Floats, residual: Floats, weight: Floats, prior: Floats) -> Floats:
    """Non-negative weights for the (rows, parts) columns of `explained`.

    They need not sum to one, so the same fit calibrates the blend: what the parts do not earn
    goes to one uplift for everyone. The best-fitting weights chase noise when effects are faint,
    so they are held toward `prior` until the data says otherwise.
    """
    weighted = explained * weight[:, None]
    gram, pull = weighted.T @ explained, weighted.T @ residual
    misfit = residual - explained @ np.linalg.lstsq(gram, pull, rcond=1e-9)[0]
    noise = ((weighted * misfit[:, None]) ** 2).sum() / max(np.trace(gram), 1e-300) + 1e-300
    root = np.linalg.cholesky(gram / noise + FIRMNESS * np.eye(len(prior)))
    weights = nnls(root.T, np.linalg.solve(root, pull / noise + FIRMNESS * prior))[0]
    return np.where(weights < NEGLIGIBLE, 0, weights)

"""Auto: five CATE learners blended, and calibrated, on out-of-fold predictions."""

import numpy as np
from scipy.optimize import nnls

from uplift_core.arrays import Floats
from uplift_core.economics import over_nothing
from uplift_core.models.auto import parts
from uplift_core.models.auto.residuals import Residuals, Scale
from uplift_core.models.contract import UpliftModel
from uplift_core.models.forest import as_chances
from uplift_core.models.outcome_model import MAX_ROWS, cross_fit_outcomes
from uplift_core.models.sample import Sample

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


# Each part, with the weight that it gets until out-of-fold predictions say otherwise.
PARTS = {
    "shapes": (parts.shapes, 0.75),
    "forest": (parts.forest, 0.1),
    "boosted": (parts.boosted, 0.075),
    "slopes": (parts.slopes, 0.075),
    "outcome gap": (parts.outcome_gap, 0.0),
}
# With fewer rows than this in an arm, only its average can be learned.
MIN_ARM_ROWS = 30
CENTRING_ROWS = 20_000


class AutoUplift(UpliftModel):
    """The default: five CATE learners, blended and calibrated on out-of-fold predictions.

    `weights_` tells what the blend is made of, and docs/methods.md how. `fit` takes X, (rows,
    features); `predict` gives uplift, (rows, offers).

    Parameters
    ----------
    control, n_jobs, random_state : optional
        The control arm (by default 0 or "control"), the threads (every core) and the seed.
    """

    learned = ("outcomes_", "shares_", "scale_", "weights_", "parts_", "average_")

    def _fit(self, sample: Sample, seed: int) -> None:
        sample = sample.at_most(MAX_ROWS)
        outcomes = cross_fit_outcomes(sample, seed, self.n_jobs)
        level = outcomes.out_of_fold @ sample.shares
        self.outcomes_, self.shares_ = outcomes.model, sample.shares
        self.scale_ = Scale.fit(sample, level)
        residuals = Residuals.of(sample, level, self.scale_.at(level))
        self.weights_: dict[str, float] = {}
        self.parts_: dict[str, parts.BlendPart] = {}
        unexplained = residuals.values
        if np.bincount(sample.arm).min() >= MIN_ARM_ROWS:
            training = parts.Training(sample, outcomes, residuals, seed, self.n_jobs)
            unexplained = unexplained - self._blend(training)
        seen = sample.x[np.random.default_rng(seed).permutation(len(sample))[:CENTRING_ROWS]]
        self.average_ = _arm_means(sample, unexplained) - self._variation(seen)[1].mean(axis=0)

    def _blend(self, training: parts.Training) -> Floats:
        """Fit the parts that earn a weight, and return what they explain out of fold."""
        sample, residuals = training.sample, training.residuals
        fits, explained = [], np.empty((len(sample), len(PARTS)))
        for place, (make, _) in enumerate(PARTS.values()):
            candidate = make(training)
            fits.append(candidate.fit)
            variation = candidate.out_of_fold - sample.weights @ candidate.out_of_fold / len(sample)
            explained[:, place] = residuals.explained(variation)
        target = residuals.values - _arm_means(sample, residuals.values)[sample.arm]
        prior = np.array([weight for _, weight in PARTS.values()])
        weights = blend_weights(explained, target, residuals.precision, prior)
        for name, fit, weight in zip(PARTS, fits, weights, strict=True):
            if weight > 0:
                self.weights_[name], self.parts_[name] = float(weight), fit()
        return explained @ weights

    def _variation(self, x: Floats) -> tuple[Floats, Floats]:
        """The mean outcome over the arms, and the blend's uplift up to a constant."""
        outcomes = self.outcomes_.predict(x, self.n_jobs)
        level = outcomes @ self.shares_
        given = parts.Inputs(x, outcomes, self.scale_.at(level), self.n_jobs)
        uplift = np.zeros_like(outcomes)
        for name, part in self.parts_.items():
            uplift += self.weights_[name] * part.predict(given)
        return level, uplift

    def _predict(self, x: Floats) -> Floats:
        level, variation = self._variation(x)
        uplift = over_nothing(variation + self.average_)
        means = uplift + (level - uplift @ self.shares_)[:, None]
        return as_chances(means) if self.scale_.kind == "yes/no" else means


def _arm_means(sample: Sample, values: Floats) -> Floats:
    return np.bincount(sample.arm, sample.weights * values) / np.bincount(
        sample.arm, sample.weights
    )

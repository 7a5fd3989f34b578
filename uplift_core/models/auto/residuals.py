"""The outcome with its predictable part removed, leaving noise and the offers' effects.

y - m(x) = sum over offers k of (1[arm = k] - share_k) uplift_k(x) + noise
"""

from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.models.sample import Sample


@dataclass(frozen=True)
class Scale:
    """How much an outcome varies at a given mean. Real uplift tends to grow the same way."""

    kind: str  # "yes/no", "positive" or "none"
    typical: float

    @classmethod
    def fit(cls, sample: Sample, level: Floats) -> "Scale":
        kind = "yes/no" if sample.is_yes_no else "positive" if sample.y.min() >= 0 else "none"
        return cls(kind, max(float(cls(kind, 1.0).at(level).mean()), 1e-300))

    def at(self, level: Floats) -> Floats:
        """About 1 on average."""
        if self.kind == "none":
            return np.ones(len(level))
        spread = level * (1 - level) if self.kind == "yes/no" else level.clip(0)
        return spread / self.typical


@dataclass(frozen=True, eq=False)
class Residuals:
    """`precision` is the row's weight over its variance; `scale` is `Scale.at` its mean."""

    x: Floats
    categorical: Flags
    arm: Ints
    shares: Floats
    values: Floats
    precision: Floats
    scale: Floats

    @classmethod
    def of(cls, sample: Sample, level: Floats, scale: Floats) -> "Residuals":
        values = sample.y - level
        # Variance as a line in the scale, floored so that no few rows carry the fit.
        centred = scale - scale.mean()
        slope = max(float(centred @ values**2 / (centred @ centred + 1e-12)), 0.0)
        noise = max(float(np.mean(values**2)), 1e-300)
        variance = (1 + centred * min(slope / noise, 1)).clip(0) + 0.15
        precision = sample.weights / variance
        precision /= precision.mean()
        return cls(
            sample.x, sample.categorical, sample.arm, sample.shares, values, precision, scale
        )

    def __len__(self) -> int:
        return len(self.arm)

    @property
    def arms(self) -> int:
        return len(self.shares)

    def take(self, chosen: Flags) -> "Residuals":
        x = self.x.T.compress(chosen, axis=1).T
        rest = self.values[chosen], self.precision[chosen], self.scale[chosen]
        return Residuals(x, self.categorical, self.arm[chosen], self.shares, *rest)

    def explained(self, uplift: Floats) -> Floats:
        """The part of each residual that (rows, arms) uplifts account for."""
        return np.asarray(uplift[np.arange(len(self)), self.arm] - uplift @ self.shares)

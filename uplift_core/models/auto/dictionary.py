"""A coarse list of shapes for every feature, all scored from one pass over the rows."""

from dataclasses import dataclass, replace
from math import lgamma

import numpy as np

from uplift_core.arrays import Flags, Floats, Ints
from uplift_core.compiled import inner_kernel, kernel, summing_kernel
from uplift_core.forest.binning import Binning
from uplift_core.models.auto.shapes import BLANK_FLAG, BUMP, RAMP, SET, SET_BINS, Factor

# A family of shapes: its kind, its prior weight, and where each starts and ends, in sixteenths
# of the feature's bins.
FAMILIES = (
    (RAMP, 0.30, [(0, 16)]),
    (RAMP, 0.30, [(k, k) for k in range(1, 16)]),
    (RAMP, 0.12, [span for k in (3, 6, 8, 10, 13) for span in ((0, k), (k, 16))]),
    (RAMP, 0.18, [(1, 15), (3, 13), (5, 11), (1, 8), (8, 15), (3, 8), (8, 13)]),
    (BUMP, 0.10, [(0, 16), (1, 15), (3, 13), (1, 10), (6, 15)]),
)
SHAPES = sum(len(spans) for _, _, spans in FAMILIES) + 1
# Under the prior, the variance of a real effect's z-score is one of these, with these weights.
SIZES, SIZE_WEIGHTS = (6.0, 40.0, 1_000.0), (0.55, 0.35, 0.1)
# Sums kept for each bin; `Moments` explains them.
PULL, SQUARE, LINEAR, NOISE_SQUARE, NOISE_LINEAR = range(5)
OFFSETS = 3


@inner_kernel
def evidence(sums: tuple[float, ...], totals: tuple[float, float, float]) -> tuple[float, float]:
    """The log Bayes factor of a term against none, and the share of its slope to believe.

    With f the term, d the contrast, w the precision, and r and e the residual without and with
    the term: sums = sum of (w d f r, w d2 f2, w d2 f, (w d e f)2, (w d e)2 f), and
    totals = sum of (w d2, (w d e)2, w d r).
    """
    mean = sums[LINEAR] / totals[0]
    spread = sums[SQUARE] - mean * sums[LINEAR]
    if spread <= 1e-7 * sums[SQUARE] or spread <= 1e-9 * totals[0]:
        return -np.inf, 0.0
    expected_noise = spread * totals[1] / totals[0]
    z2 = (sums[PULL] - mean * totals[2]) ** 2 / expected_noise
    # A few huge outcomes can make a small group look significant; its own noise shows that.
    noise = sums[NOISE_SQUARE] - 2 * mean * sums[NOISE_LINEAR] + mean**2 * totals[1]
    if noise > expected_noise:
        z2 -= min(z2, 40.0) * (1 - expected_noise / noise)
    top = z2 / 2 * SIZES[-1] / (1 + SIZES[-1])
    total = believed = 0.0
    for size, weight in zip(SIZES, SIZE_WEIGHTS):  # noqa: B905 (numba has no `strict`)
        trust = size / (1 + size)
        part = weight / np.sqrt(1 + size) * np.exp(z2 / 2 * trust - top)
        total += part
        believed += part * trust
    return top + np.log(total), believed / total


@dataclass(frozen=True, eq=False)
class Dictionary:
    """values: (features, SHAPES, bins), each shape's value in each bin of its feature."""

    bins: Ints
    categorical: Flags
    factors: list[list[Factor]]
    values: Floats
    log_prior: Floats
    means: Floats
    occupied: Flags  # (features, bins)

    @classmethod
    def build(cls, x: Floats, categorical: Flags) -> "Dictionary":
        binning = Binning.fit(x, categorical, SET_BINS)
        bins, features = binning.transform(x, 1), x.shape[1]
        values = np.zeros((features, SHAPES, SET_BINS), np.float32)
        log_prior, shares = np.full((features, SHAPES), -np.inf), np.zeros((features, SET_BINS))
        factors: list[list[Factor]] = []
        for feature in range(features):
            counts = np.bincount(bins[:, feature], minlength=SET_BINS)
            shares[feature] = counts / len(x)
            factors.append([])
            if categorical[feature] or counts[0] == len(x):
                continue
            centres = np.bincount(bins[:, feature], x[:, feature], SET_BINS) / counts.clip(1)
            priors = _numeric_shapes(feature, x[:, feature], binning.edges[feature], counts[0] > 0)
            for shape, (factor, prior) in enumerate(priors.items()):
                values[feature, shape], log_prior[feature, shape] = 1, np.log(prior)
                factor.multiply(centres.astype(np.float32), values[feature, shape])
            factors[feature] = list(priors)
        means = np.einsum("fsb,fb->fs", values, shares)
        return cls(bins, categorical, factors, values, log_prior, means, shares > 0)

    def range_of(self, feature: int) -> tuple[float, float]:
        line = self.factors[feature][0]
        return line.low, line.high

    def centred_line(self, feature: int) -> Factor | None:
        shapes = self.factors[feature]
        return replace(shapes[0], offset=float(self.means[feature, 0])) if shapes else None

    def draw(
        self, features: Ints, feature_prior: Floats, rows: "ShapeSums", rng: np.random.Generator
    ) -> tuple[Factor, float]:
        """A factor in proportion to its posterior, and the log of all candidates' total."""
        sums = _bin_sums(self.bins.T, features, rows.terms)
        values, log_prior = self.values[features], self.log_prior[features]
        means = self.means[features]
        for slot in np.flatnonzero(self.categorical[features]):
            occupied = self.occupied[features[slot]]
            noise = rng.normal(size=SET_BINS) * (rows.totals[1] / rows.totals[0]) ** 0.5
            _fill_sets(sums[slot], occupied, noise, values[slot], log_prior[slot], means[slot])
        log_prior += np.log(feature_prior)[:, None]
        pick, log_total = _draw_shape(sums, values, means, log_prior, rows.totals, rng.random())
        slot, shape, offset = np.unravel_index(pick, (len(features), SHAPES, OFFSETS))
        feature = int(features[slot])
        if self.categorical[feature] or not self.factors[feature]:
            members = sum(1 << int(bin_) for bin_ in np.flatnonzero(values[slot, shape]))
            factor = Factor(feature, SET, members=members)
        else:
            factor = self.factors[feature][shape]
        return replace(factor, offset=(0.0, 1.0, float(means[slot, shape]))[offset]), log_total


@dataclass(frozen=True, eq=False)
class ShapeSums:
    """terms: (rows, 5), each row's share of the sums that `evidence` takes."""

    terms: Floats
    totals: tuple[float, float, float]


def _numeric_shapes(
    feature: int, column: Floats, edges: Floats, has_blanks: bool
) -> dict[Factor, float]:
    """Each shape's prior weight. The first is the line through the feature's whole range."""
    edges = edges[np.isfinite(edges)]
    blank_flag = {Factor(feature, BLANK_FLAG): 0.3} if has_blanks else {}
    if len(edges) == 0:
        return blank_flag
    priors: dict[Factor, float] = {}
    seen = np.sort(column[:: 1 + len(column) // 20_000])
    seen = seen[: len(seen) - np.isnan(seen).sum()]
    seen = seen if len(seen) else edges
    bottom, fill, top = seen[(np.array([0.005, 0.5, 0.995]) * len(seen)).astype(int)].tolist()
    inner = edges[(np.arange(1, 16) * len(edges)) // 16].tolist()
    knots = [min(bottom, inner[0]), *inner, max(top, inner[-1])]
    for kind, weight, spans in FAMILIES:
        for start, end in spans:
            # A feature with two values has one shape, however it is drawn.
            span = (knots[start], knots[end]) if len(edges) > 1 else (inner[0], inner[0])
            factor = Factor(feature, kind if span[0] < span[1] else RAMP, *span, fill)
            priors[factor] = priors.get(factor, 0) + weight / len(spans)
    return priors | blank_flag


@kernel
def _bin_sums(columns: Ints, features: Ints, terms: Floats) -> Floats:
    sums = np.zeros((len(features), SET_BINS, 5))
    for row in range(len(terms)):
        if terms[row, SQUARE] != 0:
            own = (terms[row, 0], terms[row, 1], terms[row, 2], terms[row, 3], terms[row, 4])
            for slot in range(len(features)):
                bin_ = columns[np.uint32(features[slot]), row]
                for k in range(5):
                    sums[slot, bin_, k] += own[k]
    return sums


@kernel
def _fill_sets(
    sums: Floats, occupied: Flags, noise: Floats, values: Floats, log_prior: Floats, means: Floats
) -> None:
    """Line the categories up by a draw of their effect; each cut of that line is a set."""
    bins = np.flatnonzero(occupied)
    mass = sums[bins, SQUARE] + 0.2 * sums[bins, SQUARE].mean() + 1e-12
    order = bins[np.argsort(sums[bins, PULL] / mass + 0.7 * noise[bins] / np.sqrt(mass))]
    levels = len(order)
    cuts = min(levels - 1, SHAPES)
    for shape in range(cuts):
        size = 1 + shape * (levels - 2) // max(cuts - 1, 1)
        values[shape, order[:size]] = 1
        means[shape] = sums[order[:size], SQUARE].sum() / (sums[:, SQUARE].sum() + 1e-300)
        ways = lgamma(levels + 1) - lgamma(size + 1) - lgamma(levels - size + 1)
        # Each set stands for its near neighbours too, which are never listed.
        log_prior[shape] = -np.log(cuts) - 0.8 * ways


@summing_kernel
def _draw_shape(
    sums: Floats,
    values: Floats,
    means: Floats,
    log_prior: Floats,
    totals: tuple[float, float, float],
    uniform: float,
) -> tuple[int, float]:
    scores = np.full((len(sums), SHAPES, OFFSETS), -np.inf)
    for slot in range(len(sums)):
        whole = [sums[slot, :, kind].sum() for kind in range(5)]
        for shape in range(SHAPES):
            if log_prior[slot, shape] == -np.inf:
                continue
            pull = square = cross = linear = noise_square = noise_cross = noise_linear = 0.0
            for bin_ in range(SET_BINS):
                value = values[slot, shape, bin_]
                pull += value * sums[slot, bin_, PULL]
                square += value * value * sums[slot, bin_, SQUARE]
                cross += value * sums[slot, bin_, SQUARE]
                linear += value * sums[slot, bin_, LINEAR]
                noise_square += value * value * sums[slot, bin_, NOISE_SQUARE]
                noise_cross += value * sums[slot, bin_, NOISE_SQUARE]
                noise_linear += value * sums[slot, bin_, NOISE_LINEAR]
            for option, c in enumerate((0.0, 1.0, means[slot, shape])):
                shifted = (
                    pull - c * whole[PULL],
                    square - 2 * c * cross + c * c * whole[SQUARE],
                    linear - c * whole[LINEAR],
                    noise_square - 2 * c * noise_cross + c * c * whole[NOISE_SQUARE],
                    noise_linear - c * whole[NOISE_LINEAR],
                )
                scores[slot, shape, option] = evidence(shifted, totals)[0] + log_prior[slot, shape]
    top = scores.max()
    if top == -np.inf:
        return 0, top
    running = np.exp(scores.ravel() - top).cumsum()
    pick = np.searchsorted(running, uniform * running[-1], side="right")
    return int(pick), top + np.log(running[-1] / OFFSETS)

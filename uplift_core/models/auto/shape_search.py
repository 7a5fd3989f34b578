"""Explains uplift as a sum of a few shapes, averaged over the explanations that the data allows.

Trees spend many parameters on a slope and many splits on noise. Here a term must earn its place
against a prior that expects few, and a random walk over terms, in the manner of Gibbs sampling,
averages over which they are. The walk is approximate; the blend checks it out of fold.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.compiled import summing_kernel
from uplift_core.models.auto.dictionary import Dictionary, ShapeSums, evidence
from uplift_core.models.auto.residuals import Residuals
from uplift_core.models.auto.shapes import BUMP, RAMP, Factor, ShapeModel, Term

MAX_TERMS, MAX_FACTORS = 24, 3
BURN_IN = 6
# Features looked at, beside those in use, when a term is born and when it is changed.
BIRTH_FEATURES, CHANGE_FEATURES = 40, 8
TERM_ODDS, FACTOR_ODDS = 0.5, 0.4
TYPICAL_SHAPE_PRIOR = 0.02


@dataclass(eq=False)
class ShapeFit:
    term: Term
    column: Floats  # contrast times the centred term
    slope: float
    trust: float
    score: float


def search_shapes(data: Residuals, sweeps: int, seed: int) -> ShapeModel:
    walk = _Walk(data, np.random.default_rng(seed))
    slopes: dict[Term, float] = defaultdict(float)
    for sweep in range(-BURN_IN, sweeps):
        walk.sweep(all_features=sweep == -BURN_IN)
        for fitted in walk.fitted if sweep >= 0 else ():
            slopes[fitted.term] += fitted.slope * walk.unit / sweeps
    loadings = [slope * walk.loadings[term.contrast] for term, slope in slopes.items()]
    return ShapeModel(list(slopes), np.reshape(loadings, (-1, data.arms)))


class _Walk:
    def __init__(self, data: Residuals, rng: np.random.Generator) -> None:
        self.data, self.rng, self.fitted = data, rng, list[ShapeFit]()
        self.dictionary = Dictionary.build(data.x, data.categorical)
        # A term acts on one offer, or on all of them alike.
        loadings = np.eye(data.arms)[1:]
        self.loadings = np.vstack([loadings, loadings.sum(axis=0)]) if data.arms > 2 else loadings
        centred = self.loadings - (self.loadings @ data.shares)[:, None]
        self.contrasts = np.ascontiguousarray(centred[:, data.arm], np.float32)
        self.unit = float(data.values.std()) or 1.0
        self.target = (data.values / self.unit).astype(np.float32)
        self.precision, self.scale = (
            data.precision.astype(np.float32),
            data.scale.astype(np.float32),
        )
        self.can_scale = self.scale.std() > 0.02
        self._refit()

    def sweep(self, all_features: bool) -> None:
        breadth = self.data.x.shape[1] if all_features else BIRTH_FEATURES
        for contrast in range(len(self.contrasts)):
            self._birth(Term(contrast, self._draw_scaled(), ()), breadth)
        # An interaction with no main effect shows only once one of its factors is guessed.
        if guess := self._random_centred_factor():
            contrast = int(self.rng.integers(len(self.contrasts)))
            self._birth(Term(contrast, False, (guess,)), CHANGE_FEATURES, handicap=4.0)
        for fitted in list(self.fitted):
            self._revise(fitted)
        self._refit()

    def _birth(self, stem: Term, breadth: int, handicap: float = 0.0) -> None:
        if len(self.fitted) < MAX_TERMS:
            term = self._redraw(stem, None, self.residual, breadth, handicap)
            self._add(self._fit(term, self.residual) if term else None, self.residual)

    def _revise(self, old: ShapeFit) -> None:
        self.fitted.remove(old)
        without = self.residual + np.float32(old.slope) * old.column
        factors = old.term.factors
        slot = int(self.rng.integers(min(len(factors) + 1, MAX_FACTORS)))
        stem = replace(old.term, factors=factors[:slot] + factors[slot + 1 :])
        current = old.term if slot < len(factors) else None
        # The factors that stay were picked from many, and their term must still pay for that.
        handicap = -sum(self._factor_prior(factor) for factor in stem.factors)
        term = self._redraw(stem, current, without, CHANGE_FEATURES, handicap)
        self._add(self._polish(self._fit(term, without), without) if term else None, without)

    def _add(self, fitted: ShapeFit | None, without: Floats) -> None:
        self.residual = without
        if fitted and fitted.trust > 0:
            self.fitted.append(fitted)
            self.residual = without - np.float32(fitted.slope) * fitted.column

    def _redraw(
        self, stem: Term, current: Term | None, without: Floats, breadth: int, handicap: float
    ) -> Term | None:
        """Draw among no term, `stem` alone, `stem` times any listed factor, and `current`."""
        prior = self._feature_prior()
        features = self._some_features(breadth, current)
        rows = ShapeSums(
            *_moments(stem.values(self.data.x, self.scale), *self._rows(stem, without))
        )
        factor, total = self.dictionary.draw(features, prior[features], rows, self.rng)
        price = np.log(FACTOR_ODDS) if stem.factors else 0.0
        odds = TERM_ODDS * (1 + len(self.fitted)) ** 0.5 / len(self.contrasts) ** 0.5
        options: dict[Term | None, float] = {None: handicap - np.log(odds)}
        options[replace(stem, factors=(*stem.factors, factor))] = total + price
        options[stem] = self._fit(stem, without).score
        if current:
            (dropped,) = set(current.factors) - set(stem.factors) or {current.factors[0]}
            own = np.log(prior[dropped.feature] * TYPICAL_SHAPE_PRIOR) + price
            options[current] = max(
                self._fit(current, without).score + own, options.get(current, -np.inf)
            )
        scores = np.array(list(options.values())) + self.rng.gumbel(size=len(options))
        return list(options)[int(scores.argmax())]

    def _polish(self, fitted: ShapeFit, without: Floats) -> ShapeFit:
        """Metropolis steps off the dictionary's grid; the clearer the effect, the more of them."""
        for _ in range(int(np.clip(2 * np.log2(max(fitted.score, 1) / 4), 2, 16))):
            term = self._nudged(fitted.term)
            if term != fitted.term:
                proposal = self._fit(term, without)
                chance = self._scaled_chance()
                turn = (term.scaled - fitted.term.scaled) * np.log(chance / (1 - chance))
                if proposal.score + turn + self.rng.exponential() > fitted.score:
                    fitted = proposal
        return fitted

    def _nudged(self, term: Term) -> Term:
        move = self.rng.random()
        if move < 0.2 and self.can_scale:
            return replace(term, scaled=not term.scaled)
        if move > 0.8 and len(self.contrasts) > 1:
            return replace(term, contrast=int(self.rng.integers(len(self.contrasts))))
        slots = [k for k, factor in enumerate(term.factors) if factor.kind in (RAMP, BUMP)]
        if not slots:
            return term
        slot = slots[self.rng.integers(len(slots))]
        factor, factors = term.factors[slot], list(term.factors)
        bottom, top = self.dictionary.range_of(factor.feature)
        shift, widen = self.rng.normal(size=2) * (top - bottom) * 10 ** self.rng.uniform(-3.3, -0.8)
        widen *= factor.high > factor.low or self.rng.random() < 0.25
        low = min(max(factor.low + shift - widen, bottom), top)
        high = min(max(factor.high + shift + widen, bottom), top)
        if low > high:
            low = high = (low + high) / 2
        factors[slot] = replace(factor, low=float(low), high=float(high))
        return replace(term, factors=tuple(factors))

    def _rows(self, term: Term, without: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        return self.contrasts[term.contrast], self.precision, without, self.residual

    def _fit(self, term: Term, without: Floats) -> ShapeFit:
        values = term.values(self.data.x, self.scale)
        return ShapeFit(term, values, *_fit_term(values, *self._rows(term, without)))

    def _refit(self) -> None:
        """All slopes at once, beside each offer's average effect."""
        offers = self.data.arms - 1
        columns = np.vstack([self.contrasts[:offers], *(fitted.column for fitted in self.fitted)])
        weighted = columns * self.precision
        gram = (weighted @ columns.T).astype(float)
        trust = np.array([1.0] * offers + [fitted.trust for fitted in self.fitted])
        gram[np.diag_indices_from(gram)] = gram.diagonal() / trust + 1e-9
        slopes = np.linalg.lstsq(gram, weighted @ self.target, rcond=1e-9)[0]
        for fitted, slope in zip(self.fitted, slopes[offers:], strict=True):
            fitted.slope = float(slope)
        self.residual = self.target - slopes.astype(np.float32) @ columns

    def _used_features(self) -> Ints:
        return np.array([f.feature for fitted in self.fitted for f in fitted.term.factors], int)

    def _feature_prior(self) -> Floats:
        """A feature that matters once is likelier to matter again."""
        features = self.data.x.shape[1]
        used = np.bincount(self._used_features(), minlength=features).clip(max=1)
        return np.asarray((1 / features + 0.15 * used) / (1 + 0.15 * used.sum()))

    def _factor_prior(self, factor: Factor) -> float:
        # Less than its full prior, since many like it would have done nearly as well.
        return float(np.log(self._feature_prior()[factor.feature] * FACTOR_ODDS))

    def _some_features(self, count: int, current: Term | None) -> Ints:
        own = [factor.feature for factor in current.factors] if current else []
        drawn = self.rng.permutation(self.data.x.shape[1])[:count]
        return np.array(sorted({*own, *drawn.tolist(), *self._used_features().tolist()}))

    def _scaled_chance(self) -> float:
        return (1 + sum(fitted.term.scaled for fitted in self.fitted)) / (2 + len(self.fitted))

    def _draw_scaled(self) -> bool:
        return bool(self.can_scale and self.rng.random() < self._scaled_chance())

    def _random_centred_factor(self) -> Factor | None:
        prior = self._feature_prior()
        return self.dictionary.centred_line(int(self.rng.choice(len(prior), p=prior)))


@summing_kernel
def _moments(
    stem: Floats, contrast: Floats, precision: Floats, without: Floats, residual: Floats
) -> tuple[Floats, tuple[float, float, float]]:
    terms = np.empty((len(stem), 5), np.float32)
    mass = noise = pull = 0.0
    for row in range(len(stem)):
        f, wd = stem[row], precision[row] * contrast[row]
        own_mass, own_noise, own_pull = (
            wd * contrast[row],
            (wd * residual[row]) ** 2,
            wd * without[row],
        )
        terms[row, 0], terms[row, 1], terms[row, 2] = own_pull * f, own_mass * f * f, own_mass * f
        terms[row, 3], terms[row, 4] = own_noise * f * f, own_noise * f
        mass, noise, pull = mass + own_mass, noise + own_noise, pull + own_pull
    return terms, (mass, max(noise, 1e-12), pull)


@summing_kernel
def _fit_term(
    values: Floats, contrast: Floats, precision: Floats, without: Floats, residual: Floats
) -> tuple[float, float, float]:
    """The slope, trust and score of a term. Its `values` are turned into its column."""
    pull = square = linear = noise_square = noise_linear = mass = noise = all_pull = 0.0
    for row in range(len(values)):
        f, wd = values[row], precision[row] * contrast[row]
        own_mass, own_noise, own_pull = (
            wd * contrast[row],
            (wd * residual[row]) ** 2,
            wd * without[row],
        )
        pull, square, linear = pull + own_pull * f, square + own_mass * f * f, linear + own_mass * f
        noise_square, noise_linear = noise_square + own_noise * f * f, noise_linear + own_noise * f
        mass, noise, all_pull = mass + own_mass, noise + own_noise, all_pull + own_pull
    sums = (pull, square, linear, noise_square, noise_linear)
    score, trust = evidence(sums, (mass, max(noise, 1e-12), all_pull))
    mean = linear / mass
    for row in range(len(values)):
        values[row] = contrast[row] * (values[row] - np.float32(mean))
    return trust * (pull - mean * all_pull) / (square - mean * linear), trust, score

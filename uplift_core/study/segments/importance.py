"""Which features the uplift depends on: how much worse it is predicted with each one shuffled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.economics import over_nothing
from uplift_core.metrics.estimate import Estimate
from uplift_core.models.catalogue import ModelSpec
from uplift_core.parallel import thread_map
from uplift_core.randomness import random_stream
from uplift_core.study.segments.effects import model_to_ask, uplift_scores
from uplift_core.study.study import Scorer, Study

# Predictions to spend on finding the features that the model uses, and then on measuring those.
SCREENING_PREDICTIONS, MEASURING_PREDICTIONS = 30_000, 400_000
MOST_MEASURED = 12
# A feature that moves the predictions by less than this share of the most cannot matter.
NEGLIGIBLE = 0.002


@dataclass(frozen=True)
class Importance:
    """by_feature  the rise in the squared error of predicted uplift, from the largest; features
                that the model hardly uses are left out
    model       None where no trained model predicts outcomes, and the base-rate model stood in
    """

    by_feature: dict[str, Estimate]
    model: ModelSpec | None
    rows: int

    @property
    def relative(self) -> dict[str, Estimate]:
        """The largest is 1. Where all is noise, the widest interval is."""
        rises = self.by_feature.values()
        is_clear = any(rise.low > 0 for rise in rises)
        top = max((rise.value if is_clear else rise.high - rise.low for rise in rises), default=0)
        return {name: rise.times(1 / (top or 1)) for name, rise in self.by_feature.items()}


@dataclass(frozen=True, eq=False)
class FoldModel:
    """A model, with some rows that it never saw in random order."""

    predict: Callable[[Floats], Floats]
    rows: Ints
    x: Floats

    def uplifts(self, features: list[int], rows: int) -> Floats:
        """(1 + features, rows, offers): as they are, then with each feature shuffled in turn."""
        x = self.x[:rows]
        copies = np.tile(x, (1 + len(features), 1, 1))
        for copy, feature in zip(copies[1:], features, strict=True):
            copy[:, feature] = np.roll(x[:, feature], 1)
        outcomes = self.predict(np.asfortranarray(copies.reshape(-1, x.shape[1])))
        return over_nothing(outcomes)[:, 1:].reshape(len(copies), len(x), -1).astype(float)


def uplift_importance(study: Study, scorer_for: Callable[[list[str], int], Scorer]) -> Importance:
    """`scorer_for(models, fold)` gives the models that never saw that fold."""
    spec, names = model_to_ask(study), list(study.eval_rows.features)
    # Wide rows are slower to predict, and take more memory.
    budget = MEASURING_PREDICTIONS // study.folds // (1 + len(names) // 100)
    models = [
        _fold_model(study, spec, scorer_for([spec.name] if spec else [], fold), fold, budget // 2)
        for fold in range(study.folds)
    ]
    features = _most_used(models, len(names))
    each = budget // (1 + len(features))
    uplifts = np.concatenate(thread_map(lambda model: model.uplifts(features, each), models), 1)
    rows = np.concatenate([model.rows[:each] for model in models])
    errors = ((uplift_scores(study, rows) - uplifts) ** 2).mean(axis=2)
    inference = study.inference.take(rows)
    rises = {
        names[feature]: inference.mean(error - errors[0])
        for feature, error in zip(features, errors[1:], strict=True)
    }
    return Importance(dict(sorted(rises.items(), key=lambda rise: -rise[1].value)), spec, len(rows))


def _fold_model(
    study: Study, spec: ModelSpec | None, scorer: Scorer, fold: int, most: int
) -> FoldModel:
    def predict(x: Floats) -> Floats:
        if spec is None:
            return scorer.nuisance_models.predict(x, study.arm_names, 1).outcome
        scorer.models[spec.name].model.n_jobs = 1
        return scorer.models[spec.name].predict(x, study.arm_names)

    assert scorer.nuisance_models.encoding is not None
    rng = random_stream("importance rows", study.plan.seed)
    rows = rng.permutation(np.flatnonzero(study.fold == fold))[:most]
    return FoldModel(
        predict, rows, scorer.nuisance_models.encoding.transform(study.eval_rows.features, rows)
    )


def _most_used(models: list[FoldModel], count: int) -> list[int]:
    """The features that move predictions most. No outcome is looked at, so none is flattered."""
    rows = max(SCREENING_PREDICTIONS // len(models) // count, 10)

    def movement(model: FoldModel) -> Floats:
        uplifts = model.uplifts(list(range(count)), rows)
        return np.asarray(((uplifts[1:] - uplifts[0]) ** 2).mean(axis=(1, 2)))

    moved = np.sum(thread_map(movement, models), axis=0)
    most = np.argsort(-moved, kind="stable")[:MOST_MEASURED]
    return [int(feature) for feature in most if moved[feature] > NEGLIGIBLE * moved.max()]

"""Simulated experiments whose true effects are known.

`TUNING` was looked at while Auto was designed. `HELD_BACK` was written at the same time and
scored only afterwards.
"""

import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from uplift_core.arrays import Floats, Ints

TEST_ROWS = 20_000
Generator = np.random.Generator
# Draws features and each arm's expected outcome, control first.
World = Callable[[Generator, int], tuple[pd.DataFrame, list[Floats]]]


@dataclass(frozen=True)
class Draw:
    features: pd.DataFrame
    arm: Ints
    outcome: Floats
    truth: Floats  # (rows, arms)


@dataclass(frozen=True)
class Case:
    world: World
    rows: int
    shares: tuple[float, ...] = (0.5, 0.5)
    outcome: str = "yes_no"  # or "revenue", or "numeric" with `noise`
    noise: float = 1.0

    @property
    def name(self) -> str:
        return self.world.__name__

    def draw(self, seed: int = 0, rows: int | None = None) -> Draw:
        rows = rows or self.rows
        rng = np.random.default_rng([zlib.crc32(self.name.encode()), seed])
        features, means = self.world(rng, rows)
        truth = np.column_stack(means)
        if self.outcome == "yes_no":
            truth = truth.clip(0, 1)
        arm = rng.choice(len(self.shares), rows, p=self.shares)
        return Draw(features, arm, self._observe(rng, truth[np.arange(rows), arm]), truth)

    def _observe(self, rng: Generator, mean: Floats) -> Floats:
        if self.outcome == "numeric":
            return mean + rng.normal(0, self.noise, len(mean))
        if self.outcome == "revenue":
            order = 60 * rng.lognormal(-(self.noise**2) / 2, self.noise, len(mean))
            return np.where(rng.random(len(mean)) < mean / 60, order, 0)
        return (rng.random(len(mean)) < mean).astype(float)


def normal_features(rng: Generator, rows: int, columns: int) -> tuple[pd.DataFrame, Floats]:
    x = rng.normal(size=(columns, rows))
    return pd.DataFrame({f"x{i}": column for i, column in enumerate(x)}), x


def hillstrom_features(rng: Generator, rows: int) -> pd.DataFrame:
    table = pd.read_csv(Path(os.environ["LIFTBOARD_SHARED"]) / "data" / "hillstrom.csv")
    return table.iloc[rng.integers(len(table), size=rows), :8].reset_index(drop=True)


def sharp_segment(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 12)
    base = expit(-1.6 + 0.6 * x[0] - 0.4 * x[3])
    return frame, [base, base + 0.15 * ((x[1] > 0.4) & (x[2] < 0.5))]


def smooth_waves(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 10)
    base = 2 * np.sin(x[0]) + x[1] * x[2] + 0.5 * x[3] ** 2
    return frame, [base, base + np.sin(1.5 * x[0]) + 0.5 * np.tanh(x[4]) * x[1]]


def linear_small(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 20)
    base = x[0] + 0.7 * x[1] - 0.5 * x[5] + 0.3 * x[6]
    return frame, [base, base + 0.3 + 0.3 * x[0] - 0.2 * x[2] + 0.15 * x[3] + 0.1 * x[4]]


def crossover(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 8)
    base = expit(-0.8 + 0.5 * x[1] + 0.3 * x[2] * x[3])
    return frame, [base, base + 0.06 * np.sign(x[0]), base - 0.05 * np.sign(x[0]) + 0.02]


def constant(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 15)
    base = expit(-1.5 + 0.8 * x[0] + 0.5 * np.abs(x[1]) - 0.4 * x[2])
    return frame, [base, base + 0.03]


def rare(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 12)
    odds = -4.8 + 0.8 * x[0] + 0.5 * (x[1] > 0) - 0.3 * x[2]
    return frame, [expit(odds), expit(odds + 0.25 + 0.3 * x[3] + 0.3 * (x[4] > 0.5))]


def revenue(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 10)
    odds = -2.8 + 0.6 * x[0] + 0.3 * x[1]
    lifts = [0 * x[0], 0.2 + 0.35 * np.tanh(x[2]), 0.35 + 0.5 * np.tanh(x[2]) - 0.3 * (x[3] > 1)]
    return frame, [60 * expit(odds + lift) for lift in lifts]


def low_noise_steps(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 8)
    base = x[0] + np.maximum(x[1], 0)
    return frame, [base, base + 2.0 * (x[2] > 0.3) - 1.5 * ((x[0] < -0.5) & (x[3] > 0))]


def five_arms(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 10)
    odds = -1.8 + 0.7 * x[0] - 0.4 * x[1]
    lifts = [0 * x[0], 0.2 + 0.3 * x[2], 0.5 * (x[3] > 0), 0.3 - 0.25 * x[2] ** 2, 0.1 + 0 * x[0]]
    return frame, [expit(odds + lift) for lift in lifts]


def small_control(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 15)
    base = expit(-2 + 0.7 * x[0] + 0.4 * x[1] - 0.3 * x[2] ** 2)
    return frame, [base, base + 0.08 * expit(2 * x[3]) + 0.03 * (x[0] > 0)]


def messy(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 25)
    region, tier = rng.integers(20, size=rows), rng.integers(4, size=rows)
    blank = rng.random(rows) < 0.25
    frame = frame.assign(
        region=[f"r{code}" for code in region],
        tier=[f"t{code}" for code in tier],
        x0=np.where(blank, np.nan, x[0]),
    )
    seen = np.where(blank, 0, x[0])
    base = expit(-1.3 + 0.5 * seen + 0.4 * np.sin(region) + 0.3 * x[1])
    effect = 0.07 * (region % 3 == 0) + 0.06 * blank - 0.05 * (tier == 2) + 0.02 * seen
    return frame, [base, base + effect]


def real_covariates(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame = hillstrom_features(rng, rows)
    spent, recency = np.log(frame["history"].to_numpy()) - 5, frame["recency"].to_numpy()
    odds = -1.9 - 0.07 * recency + 0.25 * spent - 0.5 * frame["newbie"].to_numpy()
    first = 0.3 + 0.4 * frame["mens"].to_numpy() - 0.15 * spent
    second = 0.6 * frame["womens"].to_numpy() * (recency < 7)
    return frame, [expit(odds), expit(odds + first), expit(odds + second)]


def bump(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 10)
    base = expit(-1 + 0.5 * x[2] - 0.5 * np.abs(x[0]))
    return frame, [base, base + 0.2 * np.exp(-(x[0] ** 2 + (x[1] - 0.5) ** 2) / 1.5) - 0.03]


def friedman(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    x = rng.random((12, rows))
    base = np.sin(np.pi * x[0] * x[1]) + 2 * (x[2] - 0.5) ** 2 + x[3] + 0.5 * x[4]
    effect = (1 + expit(20 * (x[0] - 1 / 3))) * (1 + expit(20 * (x[1] - 1 / 3))) / 2
    return pd.DataFrame(x.T).add_prefix("x"), [base, base + effect]


def dense_weak(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 30)
    x[1:] = 0.8 * x[1:] + 0.6 * x[0]
    odds = -1.5 + 0.15 * x[:10].sum(axis=0)
    lift = 0.2 + 0.08 * (x[5:12].sum(axis=0) - x[12:18].sum(axis=0))
    return pd.DataFrame(x.T, columns=frame.columns), [expit(odds), expit(odds + lift)]


def checkerboard(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 6)
    base = 3 * np.tanh(x[2]) + x[0]
    return frame, [base, base + np.sign(x[0] * x[1]), base + 0.5 * np.abs(x[3])]


def skewed_revenue(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame = hillstrom_features(rng, rows)
    base = 1.2 * frame["history"].to_numpy() ** 0.35 * np.exp(-0.08 * frame["recency"].to_numpy())
    web, lapsed = (frame["channel"] == "Web").to_numpy(), frame["recency"].to_numpy() > 8
    return frame, [base, base * (1.05 + 0.35 * web + 0.5 * lapsed)]


def tiny(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    frame, x = normal_features(rng, rows, 8)
    odds = -1 + 0.8 * x[0]
    return frame, [expit(odds), expit(odds + 0.3 + 0.4 * x[1]), expit(odds + 0.5 * (x[2] > 0))]


def criteo_shaped(rng: Generator, rows: int) -> tuple[pd.DataFrame, list[Floats]]:
    """A rare outcome, and half the features at one value for nineteen rows in twenty."""
    x = rng.normal(size=(12, rows))
    x[6:] *= rng.random((6, rows)) < 0.05
    odds = -3.9 + 0.9 * x[0] - 0.5 * x[1] + 0.4 * x[2] * (x[3] > 0) + 0.8 * np.abs(x[6])
    lift = 0.1 + 0.4 * (x[0] > 0.5) + 0.2 * np.tanh(x[4]) - 0.5 * (x[7] > 0)
    return pd.DataFrame(x.T).add_prefix("f"), [expit(odds), expit(odds + lift)]


THIRDS = (1 / 3,) * 3
CRITEO = Case(criteo_shaped, 1_000_000, (0.15, 0.85))
TUNING = (
    Case(sharp_segment, 30_000),
    Case(smooth_waves, 10_000, outcome="numeric"),
    Case(linear_small, 5_000, outcome="numeric"),
    Case(crossover, 30_000, THIRDS),
    Case(constant, 20_000),
    Case(rare, 200_000),
    Case(revenue, 60_000, THIRDS, "revenue", 0.8),
    Case(low_noise_steps, 10_000, outcome="numeric", noise=0.2),
    Case(five_arms, 50_000, (0.2,) * 5),
    Case(small_control, 50_000, (0.1, 0.9)),
    Case(messy, 30_000),
    Case(real_covariates, 40_000, THIRDS),
)
HELD_BACK = (
    Case(bump, 25_000),
    Case(friedman, 8_000, outcome="numeric", noise=0.3),
    Case(dense_weak, 30_000),
    Case(checkerboard, 12_000, THIRDS, "numeric"),
    Case(skewed_revenue, 60_000, (0.2, 0.8), "revenue", 1.0),
    Case(tiny, 5_000, THIRDS),
)

"""Whether the arms are as large as someone would have planned them. If not, rows were lost."""

import math
import shlex
from collections.abc import Iterator

import numpy as np

from uplift_core.arrays import Floats, Ints
from uplift_core.data.checks.balance import STRAY_ARM_ROWS, chi_squared_tail
from uplift_core.data.summary import Check
from uplift_core.errors import InputError
from uplift_core.reading.names import require
from uplift_core.reading.notes import listed, quoted
from uplift_core.reading.questions import Answer, Question

FALSE_ALARMS = 0.001
# 45/55 is not here: it is seldom planned, and it is what a fifth lost from one half leaves.
SMALLER_SHARES = (
    *(percent / 100 for percent in (0.5, 1, 2, 2.5, 3, 4, 5, 6, 7, 7.5, 8, 10, 12, 12.5, 15)),
    *(1 / 6, 0.2, 0.25, 0.3, 1 / 3, 0.35, 0.4, 0.5),
)
ROUND_SHARE, ROUND_ROWS = 0.05, 500
# Without a plan to go by, an arm may be short by this share of its rows.
LEEWAY = 0.02
UNEQUAL = 1.25
LOST = (
    "Customers were probably lost from an arm, such as bounced e-mails or those who did not buy, "
    "which biases the result."
)

Plan = tuple[tuple[str, float], ...]


def is_likely(rows: Ints) -> bool:
    """Whether these arms, the control first, fit a split that people choose."""
    counts = rows[(rows > 0) & (rows >= min(STRAY_ARM_ROWS, rows.sum() / 100))].astype(float)
    if len(counts) < 2:
        return False
    has_fixed_size = counts[0] % ROUND_ROWS == 0 or (counts[1:] % ROUND_ROWS == 0).all()
    return bool(has_fixed_size) or any(
        _fits(counts, shares) or np.ptp(np.log(counts / shares)) <= LEEWAY
        for shares in _likely_shares(counts)
    )


def _likely_shares(counts: Floats) -> Iterator[Floats]:
    offers = len(counts) - 1
    in_proportion = (1 / (offers + 1), 2 / (offers + 2), 1 / (2 * offers + 1))
    rounded = np.round(counts / counts.sum() / ROUND_SHARE) * ROUND_SHARE
    for control in (*SMALLER_SHARES, *(1 - share for share in SMALLER_SHARES), *in_proportion):
        yield np.array([control, *[(1 - control) / offers] * offers])
    # Offers that are meant to differ in size differ by much.
    if counts[1:].max() > UNEQUAL * counts[1:].min() and rounded.all():
        yield rounded


def _fits(counts: Floats, shares: Floats) -> bool:
    expected = counts.sum() * shares / shares.sum()
    statistic = float(((counts - expected) ** 2 / expected).sum())
    return chi_squared_tail(statistic, len(counts) - 1) >= FALSE_ALARMS


def check_split(rows: dict[str, int], planned: Plan, is_explained: bool) -> Check:
    """`is_explained` where no round split is to be expected, as when the chances vary."""
    counts = np.array(list(rows.values()))
    actual = f"The split is {_in_words(rows, counts)}"
    if planned:
        shares = _planned_shares(rows, planned)
        if _fits(counts.astype(float), shares):
            return Check("Split", "ok", f"{actual}, as planned within chance.")
        message = (
            f"{actual}, but the plan was {_in_words(rows, shares)}, and chance cannot explain the "
            f"gap. {LOST} Export everyone who was assigned, or correct the planned split."
        )
        return Check("Split", "stop", message)
    if is_explained or is_likely(counts):
        return Check("Split", "ok", f"{actual}. Give the planned one to check it.")
    control = next(iter(rows))
    text = (
        f"{actual}, which is not a split that tests are usually given. {LOST} We recommend "
        "exporting everyone who was assigned. If the split was meant to be so, what share was "
        f"planned for {quoted(control)}?"
    )
    # No button accepts the split as it is: the plan has to come from outside the file.
    answer = Answer("", flags=f"--planned-split {shlex.quote(f'{control}=PERCENT')}")
    return Check.asking("Split", [Question.of("planned_split", text, answer, column=control)])


def _planned_shares(rows: dict[str, int], planned: Plan) -> Floats:
    """Arms that the plan leaves out share the rest as they do in the file."""
    given = {require(name, rows, "arm"): share for name, share in planned}
    total, others = sum(given.values()), sum(n for name, n in rows.items() if name not in given)
    whole = 1 if total < 1 else 100
    if not all(0 < share < math.inf for share in given.values()) or (others and total >= whole):
        raise InputError(f"The planned split needs a share above zero for each of {listed(rows)}.")
    return np.array([given.get(name) or (whole - total) * n / others for name, n in rows.items()])


def _in_words(rows: dict[str, int], sizes: Floats | Ints) -> str:
    shares = zip(rows, sizes / sizes.sum(), strict=True)
    return ", ".join(f"{quoted(name)} {share:.1%}" for name, share in shares)

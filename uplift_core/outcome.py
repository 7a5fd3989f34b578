"""What a test tries to improve. Its direction is turned here, and nowhere else.

Models, curves and money all take more to be better. So where less is, a yes/no outcome Y is held as
1 - Y, and an amount as -Y: in each case, `offset + sign * Y`.
"""

from dataclasses import dataclass
from typing import Literal

from uplift_core.arrays import Floats


@dataclass(frozen=True)
class Outcome:
    """If not `is_yes_no`, it is an amount."""

    name: str
    is_yes_no: bool = False
    lower_is_better: bool = False

    @classmethod
    def of(cls, name: str, values: Floats, lower_is_better: bool = False) -> "Outcome":
        return cls(name, is_yes_no(values), lower_is_better)

    @property
    def better(self) -> Literal["higher", "lower"]:
        return "lower" if self.lower_is_better else "higher"

    @property
    def sign(self) -> int:
        """Turns a difference, such as an uplift, to the file's direction or from it."""
        return -1 if self.lower_is_better else 1

    @property
    def offset(self) -> int:
        return int(self.lower_is_better and self.is_yes_no)

    @property
    def amount_sign(self) -> int:
        """Of the turned value on a row where a conversion cost is paid."""
        return 1 if self.is_yes_no else self.sign

    def turned(self, values: Floats) -> Floats:
        """From the file's direction to that in which more is better, or back."""
        return self.offset - values if self.lower_is_better else values

    def purchases(self, y: Floats) -> Floats:
        """1 where a turned value bears a conversion cost: an order, or a customer who stayed."""
        return (y < 0 if self.amount_sign < 0 else y > 0).astype(float)


# An outcome that is taken as it comes, as the Python learners take theirs.
PLAIN = Outcome("y")


def is_yes_no(values: Floats) -> bool:
    return bool(((values == 0) | (values == 1)).all())

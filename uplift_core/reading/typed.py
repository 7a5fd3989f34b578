"""One number that somebody typed, read as a file's numbers are."""

import math

import numpy as np
import pyarrow as pa

from uplift_core.errors import InputError
from uplift_core.reading.notes import quoted
from uplift_core.reading.numbers import parse_numbers


def typed_number(text: str, *, whole: bool = False, percent: bool = False) -> float:
    """The value, with either decimal mark, or an InputError that says what to type instead.

    whole     a count: 100.000 and 100,000 are both a hundred thousand, and 2.5 is refused
    percent   the field is in percent, so 10% is 10 as 10 is; elsewhere the sign is refused
    """
    figure = text.strip().removesuffix("%") if percent else text
    readings = _readings(figure)
    if not readings:
        raise InputError(f"{quoted(text)} is not a number. Type one such as 1500 or 0.15.")
    if any(sign in figure for sign in "%％﹪"):
        raise InputError(f"{quoted(text)} is a percentage. Type a plain number here.")
    if whole:
        # Nobody gives a count three decimals, so the mark is one of thousands.
        value = max(readings, key=abs)
        if not value.is_integer():
            raise InputError(f"{quoted(text)} is not a whole number.")
        return value
    if len(readings) > 1:
        small, large = (typeable(value) for value in sorted(readings, key=abs))
        raise InputError(
            f"{quoted(text)} can be read two ways, since countries differ on the decimal mark. "
            f"Type {large} or {small}."
        )
    return readings.pop()


def typeable(value: float) -> str:
    """Text that `typed_number` reads back as `value`: 1.125 is 1.1250, which has one meaning."""
    text = np.format_float_positional(float(value) + 0.0, trim="-")
    return f"{text}0" if len(_readings(text)) > 1 else text


def _readings(text: str) -> set[float]:
    if not any(letter.isdigit() for letter in text):  # A ledger's dash for zero is not typed.
        return set()
    cell = pa.array([text.encode(errors="replace").decode()])
    values = (parse_numbers(cell, "point")[0], parse_numbers(cell, "comma")[0])
    return {float(value) + 0.0 for value in values if not math.isnan(value)}

"""The rules as a CASE expression in standard SQL. Users' text appears only in quotes."""

import math

import numpy as np

from uplift_core.data.reading.words import NO, YES
from uplift_core.report.segment_words import threshold_text
from uplift_core.study.segments.conditions import Among, Between, Condition, Feature
from uplift_core.study.segments.summary import Segmentation

USUAL_YES, USUAL_NO = ("1", "t", "true", "y", "yes"), ("0", "f", "false", "n", "no")
# Up to here single precision holds every whole number.
EXACT_WHOLE = 2**24


def case_expression(found: Segmentation) -> str:
    """Gives each row its arm's name, as the segments policy does."""
    lines = ["CASE"]
    for segment in found.segments:
        test = "\n   AND ".join(map(_condition, segment.rule)) or "1 = 1"
        lines += [f"  WHEN {test}", f"    THEN {_literal(segment.offer)}"]
    return "\n".join([*lines, "END"])


def _condition(condition: Condition) -> str:
    feature = condition.feature
    if isinstance(condition, Among):
        return _listed(feature, condition.levels, condition.inside)
    if feature.kind == "yes_no" and not all(_is_figure(text) for text in feature.examples):
        return _yes_or_no_in_words(condition)
    return _range(condition)


def _range(condition: Between) -> str:
    feature, column = condition.feature, _column(condition.feature)
    if condition.only_blanks:
        return f"{column} IS NULL"
    ends = ((">=", condition.low), ("<", condition.high))
    tests = [f"{column} {sign} {_bound(feature, end)}" for sign, end in ends if math.isfinite(end)]
    inside = " AND ".join(tests) or f"{column} IS NOT NULL"
    return f"({inside} OR {column} IS NULL)" if condition.blank else inside


def _bound(feature: Feature, threshold: float) -> str:
    """For a fraction, the least number that rounds up to the threshold in single precision.

    That is how customers are scored, and a database's 0.45 may be 0.449999988 or 0.44999999999.
    """
    if feature.kind == "date":
        return _literal(threshold_text(feature, threshold))
    if feature.kind != "number" and abs(threshold) <= EXACT_WHOLE:
        return str(int(threshold))
    if threshold == 0:
        return "0"
    single = np.float32(threshold)
    least = (float(single) + float(np.nextafter(single, np.float32(-np.inf)))) / 2
    if np.float32(least) < single:
        least = math.nextafter(least, math.inf)
    # The exponent makes an engine compare in double precision, whatever the column's type.
    return repr(least) if "e" in repr(least) else f"{least!r}e0"


def _yes_or_no_in_words(condition: Between) -> str:
    spelled = {text.strip().lower() for text in condition.feature.examples}
    wanted, unwanted = set[str](), set[str]()
    for value, words in ((1, {*USUAL_YES, *spelled & YES}), (0, {*USUAL_NO, *spelled & NO})):
        (wanted if condition.low <= value < condition.high else unwanted).update(words)
    words = unwanted if condition.blank else wanted
    return _listed(condition.feature, tuple(sorted(words)), inside=not condition.blank)


def _listed(feature: Feature, levels: tuple[str, ...], inside: bool) -> str:
    """Case and outer spaces are set aside, as they are when a file is read."""
    text = f"LOWER(TRIM(CAST({_column(feature)} AS VARCHAR)))"
    # Engines differ in which other letters they lower, so each lowers both sides its own way.
    listed = ", ".join(
        _literal(level.lower()) if level.isascii() else f"LOWER({_literal(level)})"
        for level in map(str.strip, levels)
    )
    return f"{text} IN ({listed})" if inside else f"COALESCE({text}, '') NOT IN ({listed})"


def _is_figure(text: str) -> bool:
    return text.strip()[:1].isdigit()


def _column(feature: Feature) -> str:
    return '"' + feature.name.replace('"', '""') + '"'


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"

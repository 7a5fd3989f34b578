"""Messages name the flags that answer them. In Python they must name the keywords instead."""

import csv
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from uplift_core.errors import InputError
from uplift_core.memory import TooLarge

# A keyword is spelt as its flag. These say what it takes, where that is not one plain value.
TAKES_COLUMNS = {"features", "exclude", "before_send", "after_send", "own_scores", "strata"}
TAKES_LIST = {"drop_arm", "cancelled", "counted", "as_is", "suppress_column"}
TAKES_DICT = {"kind", "decimal", "date_order", "encoding", "rescale", "planned_split", "merge_arm"}
SWITCHES = {"allow_no_match", "skip_odd_ids"}

_QUOTED = r"""(?:'[^']*'(?:"'"'[^']*')*)"""
# A bare value ends before the full stop of its sentence.
_BARE = r"[\w@%+=:,./-]+?(?=\.(?:$|\s[A-Z]|\s\(\d+\))|[,;)]?(?:\s|$))"
_FLAG = rf"--[a-z]+(?:-[a-z]+)*(?: (?!--|or\b)(?:{_QUOTED}|{_BARE}))?"
# The user's own names stand in double quotes, and are passed over.
FLAGS = re.compile(rf'(?<![^\s(])(?:"[^"]*"|(?P<flags>{_FLAG}(?: {_FLAG})*))')


@contextmanager
def naming_keywords() -> Iterator[None]:
    """Also a decorator. The error keeps its type, and so any questions that it holds."""
    try:
        yield
    except InputError as error:
        advice = f" Add sample={error.sample or 'SHARE'!r}." if isinstance(error, TooLarge) else ""
        error.args = (with_keywords(str(error)) + advice,)
        raise


def with_keywords(message: str) -> str:
    return FLAGS.sub(lambda found: _as_keywords(found[0]) if found["flags"] else found[0], message)


def _as_keywords(flags: str) -> str:
    given: dict[str, list[str]] = {}
    for each in re.findall(_FLAG, flags):
        flag, *values = shlex.split(each)
        given.setdefault(flag.removeprefix("--").replace("-", "_"), []).extend(values)
    return ", ".join(f"{keyword}={_written(keyword, values)}" for keyword, values in given.items())


def _written(keyword: str, values: list[str]) -> str:
    if keyword in SWITCHES:
        return "True"
    if not values:
        return "..."
    if keyword in TAKES_COLUMNS:
        return repr([name for value in values for name in next(csv.reader([value]), [])])
    if keyword in TAKES_LIST:
        return repr(values)
    if keyword in TAKES_DICT:
        pairs = (value.rpartition("=") for value in values)
        return "{" + ", ".join(f"{key!r}: {_plain(keyword, end)}" for key, _, end in pairs) + "}"
    return repr(values[-1])


def _plain(keyword: str, value: str) -> str:
    """A factor such as 1/100 is Python as it stands."""
    return value if keyword in ("rescale", "planned_split") else repr(value)

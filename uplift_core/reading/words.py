"""The words for yes, for no and for nothing."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uplift_core.arrays import Flags, Floats
from uplift_core.reading.grid import flags
from uplift_core.reading.names import vocabulary

YES = vocabulary(
    "1 1.0 1,0 1.00 1,00 yes y true t x ja j wahr waar oui o vrai sí si sì s sim verdadero"
    " verdadeiro vero tak prawda ano igen evet kyllä да истина 是 はい 예 ✓ ✔"
)
NO = vocabulary(
    "0 0.0 0,0 0.00 0,00 no n false f nein falsch nee onwaar non faux não nao falso nie fałsz ne"
    " nej nei nem hayır ei нет ложь 否 いいえ 아니오 ✗ ✘"
)

BLANKS = {""} | vocabulary(
    r"null n/a #n/a nan <na> \n (null) #value! #div/0! #ref! #num! #name? #nv"
)
# These can be real categories, such as the region NA, but they cannot be numbers or dates.
BLANKS_AMONG_VALUES = BLANKS | vocabulary("na n.a. none nil nat missing - -- – — . ? 0000-00-00")


def simplified(text: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    return pc.utf8_lower(pc.utf8_trim_whitespace(text))


def is_among(text: pa.Array, known: Collection[str]) -> Flags:
    return flags(pc.is_in(simplified(text), pa.array(list(known))))


def parse_yes_no(text: pa.Array) -> Floats:
    """1, 0, or NaN for anything else."""
    return np.where(is_among(text, YES), 1.0, np.where(is_among(text, NO), 0.0, np.nan))

"""Users' text in places that render Markdown: labels, options, alerts, metrics, tabs and help."""

import re
import string

# Links, emoji, icons and arrows are found after escapes are undone; only a code span stops them.
FOUND_AFTER_ESCAPES = re.compile(r"@|www\.|:[^\d]|:.*:|<-|->|--|[<>~]=", re.IGNORECASE)
# A screen reader says a label's escapes aloud, so common marks that do nothing are left alone.
ACTIVE_MARK = re.compile(rf"(?![%,;?/]|(?<=[^\W_])-)[{re.escape(string.punctuation)}]")


def plain(text: object) -> str:
    """Markdown that shows `text` as it is, on one line. Amounts with a $ need it too."""
    return " ".join(_plain_word(word) for word in str(text).split())


def code(text: object) -> str:
    """`text` as a code span, for the name of a column or a file."""
    line = " ".join(str(text).split())
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"


def spoken(text: object) -> str:
    """For a collapsed label, whose Markdown a screen reader says as it is, backslashes and all."""
    return str(text) if plain(text) == str(text) else code(text)


def _plain_word(word: str) -> str:
    return code(word) if FOUND_AFTER_ESCAPES.search(word) else ACTIVE_MARK.sub(r"\\\g<0>", word)

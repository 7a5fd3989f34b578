"""The one error that users are meant to read."""

OUT_OF_MEMORY = (
    "The machine ran out of memory. Earlier results are unchanged. "
    "Close other programs or use a sample, and try again."
)


class InputError(ValueError):
    """Something the user gave cannot be used. The text says what, and what to do about it."""

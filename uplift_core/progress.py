"""How long work says where it is: the share that is done, and a few words on the present step."""

from collections.abc import Callable

Progress = Callable[[float, str], None]

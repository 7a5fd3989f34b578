"""What the user has said about rows that are orders. Light to import, and fit to store."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal

Amounts = Literal["total", "line", "unit"]
NO_COLUMN = ""


@dataclass(frozen=True)
class OrderRules:
    """None is still to be worked out, and NO_COLUMN says that the file has no such column.

    amounts    whether an amount is its order's total, its own line's, or the price of one unit
    cancelled  statuses whose orders add nothing; `counted` are those whose orders stand
    """

    order_id: str | None = None
    order_status: str | None = None
    amounts: Amounts | None = None
    cancelled: tuple[str, ...] = ()
    counted: tuple[str, ...] = ()

    def answering(self, setting: str, choice: str, about: str | None) -> "OrderRules":
        """`setting` is one of ORDER_SETTINGS. `about` is the status that STANDS asks about."""
        change: dict[str, Any] = {setting: choice}
        if setting == STANDS:
            change = {choice: (*getattr(self, choice), about)}
        return replace(self, **change)


STANDS = "order_stands"
ORDER_SETTINGS = (STANDS, *(field.name for field in fields(OrderRules)))
